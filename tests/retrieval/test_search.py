"""Search through REST: relevance, filters and order."""

import pytest

FILLER = [
    {"content": f"Invoice {number} for {goods} was paid", "tags": ["filler"]}
    for number in range(30)
    for goods in ("gravel", "timber", "cement", "copper pipe", "roof tiles")
]


def message(content, speaker="Ana", run="chat", **fields):
    return {"type": "message", "content": content, "speaker": speaker, "runId": run, **fields}


def test_search_finds_by_meaning_or_by_word_and_otherwise_abstains(ana):
    dog, code = ana.add("My puppy needs a walk twice a day"), ana.add("The door code is zx81")
    assert ana.search("dog exercise") == [dog]
    assert ana.search("what is ZX81?") == [code]
    assert ana.search("what is the boiling point of nitrogen?") == ana.search("?!") == []


def test_one_stray_word_is_a_find_among_few_memories_and_not_among_many(ana):
    remark = ana.add("That was a good point, thanks for telling me about your sister's wedding on the 17th floor")
    stray = "what is the boiling point of liquid nitrogen?"
    assert ana.search(stray) == [remark]
    people, plans = ("mum", "dad", "my aunt", "a friend", "my cousin", "our neighbour"), ("sing", "dance", "paint")
    days = ("today", "tomorrow", "on Sunday")
    ana.add_batch({"content": f"Hooray, {who} will {what} {day}"} for who in people for what in plans for day in days)
    assert ana.search(stray) == []
    assert ana.search("17th element, a halogen gas") == [remark]
    billing = ana.add("We use Postgres for billing")
    assert ana.search("which database should the new service use") == [billing]


def test_the_workspace_sets_the_similarity_floor(admin, ana):
    dog = ana.add("My puppy needs a walk twice a day")
    admin.unscoped().put(f"/v1/workspaces/{admin.scope['workspaceId']}/policy", relevanceFloor=0.95)
    assert ana.search("dog exercise") == []
    assert ana.search("who feeds the puppy at weekends?") == [dog]


def test_keywords_work_in_any_script(ana):
    texts = {
        "会议室": "会议室在三楼东侧",
        "钥匙": "备用钥匙放在花盆下面",
        "ひこうき": "あしたのひこうきはくじです",
        "ประชุม": "ห้องประชุมอยู่ชั้นสาม",
        "переговорную": "Переговорная находится на третьем этаже",
        "ключи": "Запасной ключ лежит под горшком",
        "TOPLANTI": "Toplantı odası üçüncü katta",
        "اجتماعات": "غرفة الاجتماعات في الطابق الثالث",
    }
    ids = ana.add_batch({"content": text} for text in texts.values())
    assert [ana.search(query)[0] for query in texts] == ids


def test_special_tokens_are_ordinary_text(ana):
    note = ana.add("Split the corpus at [SEP] and at <|endoftext|>")
    assert ana.search("[SEP]") == ana.search("<|endoftext|>") == [note]


def test_the_end_of_a_long_text_is_found(ana):
    ana.add_batch([{"content": "The key of the song is D minor"}, {"content": "There is a spare tyre in the boot"}])
    long = ana.add("lorem ipsum dolor " * 1000 + "the spare key is under the blue pot")
    found = ana.search("spare key")
    assert found[0] == long and found.count(long) == 1


def test_the_exact_text_comes_first(ana):
    items = [
        message("Did you go?"),
        message("I went to Lisbon with Rui yesterday, did you go too? We loved it", "Ben"),
        message("Yes"),
        {"content": "tea", "confidence": 0.1},
        {"content": "Tea, tea and more tea"},
    ]
    ids = ana.add_batch(items)
    assert [ana.search(item["content"])[0] for item in items] == ids


def test_an_answer_is_found_through_its_question(ana, ben):
    ana.add_batch(FILLER)
    question = "Where is the invoice for the theodolite?"
    asked, answer, _, _ = ana.add_batch(message(text) for text in (question, "Ask Rui", "Haha", "Night night"))
    ben.add_batch([message("Hello"), message("Green one")])
    assert ana.search("theodolite invoice")[:2] in ([asked, answer], [answer, asked])
    assert answer not in ana.search("theodolite invoice", tags=["filler"])


def test_relevance_reaches_one_entry_each_way_and_goes_with_an_erased_entry(ana):
    ids = ana.add_batch(message(text) for text in ("Hi", "Hello", "Bring the theodolite", "Will do", "Bye"))
    assert set(ana.search("theodolite")) == set(ids[1:4])
    ana.erase(ids[2])
    assert ana.search("theodolite") == []


def test_a_named_speaker_and_a_named_date_decide_between_equals(ana):
    said = [("Rui", "2024-03-05"), ("Eva", "2024-03-05"), ("Rui", "2024-08-20"), ("Eva", "2024-08-20")]
    ids = ana.add_batch(message("I cooked a curry", who, f"{who}{day}", occurredAt=day) for who, day in said)
    assert ana.search("What did Rui cook in March 2024?")[0] == ids[0]
    assert ana.search("What did Eva cook on 5 March?")[0] == ids[1]
    assert ana.search("What did Rui cook on 2024-08-20?")[0] == ids[2]


def test_a_fact_competes_with_messages(ana):
    ana.add_batch(message(text) for text in ("Any plans for lunch?", "I had a big salad in Porto", "Nice, I love food"))
    fact = ana.add("Ana is allergic to peanuts")
    assert ana.search("Which food is Ana allergic to?")[0] == fact


def test_doubt_decides_between_equals_but_does_not_outweigh_relevance(ana):
    sure = ana.add("The wifi router is in the attic")
    unsure = ana.add("The wifi router is in the attic", confidence=0)
    other = ana.add("The attic is dusty")
    assert ana.search("wifi router in the attic") == [sure, unsure, other]


def test_of_equals_the_newer_comes_first(ana):
    ids = ana.add_batch({"content": "Water the fern", "occurredAt": f"2024-01-0{day}"} for day in (2, 3, 1))
    assert ana.search("fern") == [ids[1], ids[0], ids[2]]


@pytest.fixture(scope="module")
def crowded(stack):
    """A user whose 150 fillers all match "invoice paid" better than what the tests look for."""
    user = stack.new_workspace().within(userId="ana")
    user.add_batch(FILLER)
    return user


@pytest.mark.parametrize(
    ("fields", "near_miss", "filters"),
    [
        ({"type": "decision"}, {"type": "preference"}, {"types": ["decision", "convention"]}),
        ({"tags": ["a", "b"]}, {"tags": ["a"]}, {"tags": ["b", "a"]}),
        ({"metadata": {"n": 7}}, {"metadata": {"n": "7"}}, {"metadata": {"n": 7.0}}),
        ({"metadata": {"n": True}}, {"metadata": {"n": 1}}, {"metadata": {"n": True}}),
        ({"metadata": {"n": None}}, {"metadata": {}}, {"metadata": {"n": None}}),
        ({"metadata": {"n": 10**30}}, {"metadata": {"n": 10**30 + 1}}, {"metadata": {"n": 10**30}}),
        (
            {"metadata": {"o": {"a": 1, "b": [2]}}},
            {"metadata": {"o": {"a": 1}}},
            {"metadata": {"o": {"b": [2], "a": 1}}},
        ),
        ({"runId": "a%"}, {"runId": "ab"}, {"runId": "a%"}),
        ({"occurredAt": "2020-01-01"}, {"occurredAt": "2020-01-02"}, {"since": "2020-01-01", "until": "2020-01-02"}),
        (
            {"occurredAt": "2021-01-01T00:00:00.000001Z"},
            {"occurredAt": "2021-01-01T00:00:00Z"},
            {"since": "2021-01-01T00:00:00.000001Z", "until": "2021-01-02"},
        ),
        (
            {"validFrom": "2001-01-01", "validTo": "2003-01-01"},
            {"validFrom": "2000-01-01", "validTo": "2001-01-01"},
            {"asOf": "2001-01-01"},
        ),
        ({"content": "Send an invoice to Acme Corp"}, {}, {"entity": "acme corp"}),
    ],
)
def test_filters_apply_before_the_cut(crowded, fields, near_miss, filters):
    wanted, _ = crowded.add_batch(
        {"content": "Somebody lost an invoice on the train"} | each for each in (fields, near_miss)
    )
    assert crowded.search("invoice paid", **filters) == [wanted]


def test_the_limit_is_filled(crowded):
    assert [len(set(crowded.search("invoice", limit=limit))) for limit in (1, 60, 100)] == [1, 60, 100]


def test_what_is_superseded_or_over_shows_only_on_request(ana):
    old = ana.add("The office is in Porto")
    new = ana.add("The office is in Braga", supersedes=old, validFrom="2999-01-01")
    over = ana.add("The office is in Faro", validFrom="2001-01-01", validTo="2002-01-01")
    assert ana.search("office") == [new]
    assert set(ana.search("office", includeSuperseded=True)) == {old, new, over}


def test_postgres_overrules_the_index_and_the_list_is_refilled(stack, ana):
    ids = ana.add_batch({"content": f"Invoice {number} was paid"} for number in range(130))
    kept = ana.add("Somebody lost an invoice on the train")
    changes = ["state = 'rejected'", "audience = gen_random_uuid()", "valid_to = valid_from", "content = 'Gone'"]
    with stack.database() as database:
        database.execute("set session_replication_role = replica")  # no trigger tells the index
        for first, change in enumerate(changes):
            database.execute(f"update memory.memories set {change} where id = any(%s)", [ids[first :: len(changes)]])
    assert ana.search("invoice paid") == [kept]
