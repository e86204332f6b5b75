from memoranda_memory.runs.summarise import MAX_SENTENCES, summarise


def summary(entries, goal=None):
    return [entries[entry][start:end] for entry, start, end in summarise(entries, goal)]


def test_small_talk_gives_way_to_what_the_run_was_about():
    telling = ["The table is booked for 8 people at Trattoria Sole.", "Two guests are vegetarian, so the menu changes."]
    chatter = ["Hi!", "Thanks.", "Okay.", "Sure.", "Great.", "Bye.", "Right."]
    chosen = summary([*chatter[:3], f"Hello. {telling[0]}", *chatter[3:], telling[1]], "Book a table")
    assert len(chosen) == MAX_SENTENCES and [sentence for sentence in chosen if sentence in telling] == telling


def test_a_repeated_sentence_is_taken_once():
    assert summary(["The build is green.", "The build is green."]) == ["The build is green."]


def test_any_entry_gives_a_summary():
    assert summary(["It is."]) == ["It is."] and summary([]) == []
