import random

import pytest

from memoranda_memory.erasure.quotes import Quotes


@pytest.mark.parametrize(
    ("erased", "message", "left"),
    [
        ("My code is 4471.", "Hello. My code is 4471. Bye.", "Hello. [erased] Bye."),
        ("My code is 4471.", "You said: MY  code\nis 4471, right?", "You said: [erased], right?"),
        ("I moved. My code is 4471", "my code is 4471! And I moved. I moved.", "[erased] And I moved. [erased]"),
        ("My code is 447", "My code is 4471.", "My code is 4471."),
        ("Yes.", "Yes. Yes, we can.", "[erased] Yes, we can."),
        ("会议室在三楼东侧。", "他说会议室在三楼东侧，对吗？", "他说[erased]，对吗？"),
        ("Мой код 4471", "Итак, МОЙ КОД 4471 сегодня", "Итак, [erased] сегодня"),
        ("Straße Nummer fünf", "In der Straße Nummer fünf", "In der [erased]"),
        ("🔑🏠", "Look.\n🔑🏠", "Look.\n[erased]"),
        ("100% of a_b", "100 of a b; not 100 of ab", "[erased]; not 100 of ab"),
        ("[erased]", "It was erased. [erased]", "It was erased. [erased]"),
    ],
)
def test_only_the_same_sentence_goes(erased, message, left):
    assert Quotes([erased]).removed_from(message) == left


def test_a_quote_is_always_found_by_the_patterns_and_removed():
    rng = random.Random(6)
    words = ["tea", "Straße", "İzmir", "ﬁne", "код", "三", "x1", "café", "K", "it's", "a_b", "50%"]
    for _ in range(500):
        sentence = " ".join(rng.choices(words, k=rng.randint(3, 6)))
        message = f"before {sentence} after"
        quotes = Quotes([sentence])
        lowered = message.encode().lower().decode()
        assert any(pattern.strip("%") in lowered for pattern in quotes.like_patterns()), sentence
        assert quotes.removed_from(message).rstrip("% after") == "before [erased]", sentence
