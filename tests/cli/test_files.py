"""Files as people and spreadsheets save them give the same items as clean ones, or name the line and the fix."""

from uuid import UUID

import pytest

from memoranda_cli.client.failures import Failure
from memoranda_cli.files.reading import Source
from memoranda_cli.transfer.items import Items

CLEAN = 'content,userId,confidence,occurredAt,tags\n"Café, no sugar",ana,0.85,2026-03-25,"food,drink"\n'


@pytest.fixture
def read(saved):
    def items(content, name="a.csv", *, user=None, encoding="utf-8-sig", order=None, columns=None, shared=False):
        source = Source(saved(name, content), encoding, order, columns or {})
        scope = {"userId": user, "agentId": None, "applicationId": None}
        return [item for _, item in Items(source, scope, UUID(int=1), shared)]

    return items


def test_a_clean_file(read):
    (item,) = read(CLEAN)
    expected = {"content": "Café, no sugar", "userId": "ana", "confidence": 0.85, "tags": ["food", "drink"]}
    assert item == expected | {"occurredAt": "2026-03-25T00:00:00+00:00", "metadata": {}, "id": item["id"]}


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "Customer memory, March\n,,,,\n" + CLEAN + ",,,,\n\n",
        "sep=;\nContent;User ID;Confidence;Occurred at;TAGS;\nCafé, no sugar;ana;0,85;25.03.2026;food, drink;\n",
        " content \tuser_id\tconfidence\toccurred_at\ttags\nCafé, no sugar\t ana \t85%\t3/25/2026\tfood;drink",
        CLEAN.replace("2026-03-25", '"March 25, 2026 1:00 AM GMT+1"'),
        CLEAN.replace("2026-03-25", "1774396800"),
    ],
)
def test_other_spellings_of_a_table(read, content):
    assert read(content) == read(CLEAN)


def test_json_gives_the_same_item_as_a_table(read):
    row = '{"content": "Café, no sugar", "user": "ana", "confidence": 0.85, "date": "2026-03-25", "tag": "food,drink"}'
    for content in (f"\ufeff{row}\r\n\r\n", f"[\n{row}\n]", f'{{"count": 1, "results": [{row}]}}'):
        assert read(content, "a.json") == read(CLEAN)


def test_options_settle_what_is_ambiguous(read):
    assert read(CLEAN.encode("cp1252"), encoding="cp1252") == read(CLEAN)
    assert read(CLEAN.replace("userId", "Customer"), columns={"customer": "userId"}) == read(CLEAN)
    assert read("content,date\nx,01/02/2026", order="dmy")[0]["occurredAt"].startswith("2026-02-01")
    assert read("content,date\nx,01/02/2026", order="mdy")[0]["occurredAt"].startswith("2026-01-02")
    assert [item["userId"] for item in read("content,user\nx,\ny,ana", user="ana")] == ["ana", "ana"]
    assert [item.get("userId") for item in read("content,user\nx,\ny,ana", shared=True)] == [None, "ana"]


def test_no_column_is_lost(read):
    assert read("id,content,user,Shop\n7,x,ana,Porto")[0]["metadata"] == {"sourceId": "7", "Shop": "Porto"}
    assert read("content\nred, green")[0]["content"] == "red, green"
    assert read("id,content\n1,x")[0]["id"] != read("id,content\n1,y")[0]["id"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", 'content,user\n"two\nlines",ana\ny,', "line 4: this row has no user"),
        ("a.csv", "content,Customer\nx,ana", "line 2: the column 'Customer' is unknown. Pass --map"),
        ("a.csv", "content,user,visibilty\nx,ana,private", "--map 'visibilty'=visibility"),
        ("a.csv", "content,user,user_id\nx,ana,ben", "line 2: two columns give userId"),
        ("a.csv", "content,user,user\nx,ana,ben", "line 1: two columns are named 'user'"),
        ("a.csv", "content,user\nred, green,ana", "line 2: 'ana' is in column 3"),
        ("a.csv", "content,user\nx,1.23457E+15", "rounded by a spreadsheet"),
        ("a.csv", 'content,user\nx,ana\n"open,ana\ny,ben', "line 3: unexpected end of data"),
        ("a.csv", "content,date\nx,01/02/2026", "line 2: date '01/02/2026' could be 2026-01-02 or 2026-02-01"),
        ("a.csv", "content,date\nx,March 2026", "lacks a day"),
        ("a.csv", "content,date\nx,46106", "is a number, not a date"),
        ("a.csv", "content,date\nx,2026-03-01 10:00 CST", "Write an offset"),
        ("a.csv", "content,confidence\nx,85", "line 2: confidence must be from 0 to 1"),
        ("a.csv", "content,visibility\nx,user", "needs a userId"),
        ("a.csv", "content,validFrom,validTo\nx,2026-02-01,2026-01-01", "validTo is before validFrom"),
        ("a.csv", "x,ana\ny,ben", "no header with a `content` column"),
        ("a.csv", CLEAN.encode("cp1252"), "--encoding"),
        ("a.jsonl", '{"content": "x"}\n\n{"content": "y"\n', "line 3, column 16: this is not valid JSON"),
        ("a.jsonl", '{"content": "x"}\n{"content": "y", "userId": "ana"}', "line 1: this row has no user"),
        ("a.jsonl", '{"content": "x", "userId": ""}', "userId must not be empty"),
        ("a.jsonl", '{"content": "x", "metadata": {"user_id": "ana"}}', "only its metadata names a user"),
        ("a.jsonl", '{"content": "a\\u0000b"}', "content must not contain a NUL"),
        ("a.jsonl", "\n".join(f'{{"id": "{UUID(int=2)}", "content": "{c}"}}' for c in "xy"), "line 2: an earlier"),
        ("a.json", {"count": 2, "results": [{"memory": "x"}, {"memory": " "}]}, "line 7, item 2: content is required"),
        ("a.json", {"user_id": "ana", "memories": [{"memory": "x"}]}, "'user_id' stands outside the rows"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_what_cannot_be_read_safely_is_named(read, name, content, message):
    with pytest.raises(Failure) as failure:
        read(content, name)
    assert message in failure.value.message
