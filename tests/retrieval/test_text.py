import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memoranda_memory.text.sentences import sentence_spans, sentences
from memoranda_memory.text.terms import terms


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("Kim's cats were sleeping", "cat"),
        ("We met at the Café", "cafe"),
        ("Ｔｏｋｙｏ office", "tokyo"),
        ("会议室在三楼东侧", "会议室"),
        ("我有一只猫", "猫"),
        ("Bart在圣诞节跳舞", "bart"),
        ("会議室は三階の東側にあります", "会議室"),
        ("회의실은 삼층에 있습니다", "회의실"),
        ("ห้องประชุมอยู่ชั้นสาม", "ประชุม"),
        ("Переговорная находится на третьем этаже", "этаж"),
        ("Kitapları masaya koydum", "kitap"),
        ("Toplantı odası üçüncü katta", "TOPLANTI"),
        ("İstanbul'da yaşıyor", "istanbul"),
        ("غرفة الاجتماعات في الطابق الثالث", "طابق"),
        ("बैठक कक्ष तीसरी मंजिल पर है", "बैठक"),
    ],
)
def test_a_query_shares_all_its_terms_with_a_text_that_holds_its_words(text, query):
    assert terms(query)
    assert set(terms(query)) <= set(terms(text))


@pytest.mark.parametrize("text", ["What is it that they don’t have?", "где это", "这是什么", "?! … ❤️"])
def test_stop_words_and_symbols_give_no_terms(text):
    assert terms(text) == []


@pytest.mark.parametrize(
    "expected",
    [
        ["Dr. Lee paid 3.50 at example.org.", "Was it fair?!", 'She said "yes."', "Good"],
        ["会议室在三楼。", "你来吗？"],
    ],
)
def test_sentences(expected):
    assert sentences(" ".join(expected)) == sentences("\n".join(expected)) == expected


@settings(derandomize=True, deadline=None)
@given(st.text(st.sampled_from('aA .!?。\n"\t')) | st.text())
def test_sentences_lose_nothing_but_white_space(text):
    assert "".join("".join(text[start:end] for start, end in sentence_spans(text)).split()) == "".join(text.split())
    assert all(terms(text))
