"""The codec by itself, over every message that a route uses."""

from contextlib import suppress
from datetime import UTC, timedelta, timezone

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memoranda.v1.feed_pb2 import Change
from memoranda.v1.transfer_pb2 import ExportedMemory
from memoranda_common import json_objects
from memoranda_common.errors import ApiError
from memoranda_gateway.codec.members import members_of
from memoranda_gateway.codec.reading import Reader, parse
from memoranda_gateway.codec.writing import encode, writer_of
from memoranda_gateway.rest.routes import Router, all_routes

quick = settings(derandomize=True, deadline=None, database=None, max_examples=60)
json_objects_of_any_shape = st.dictionaries(
    st.text(max_size=5),
    st.recursive(
        st.none() | st.booleans() | st.integers(-(10**40), 10**40) | st.floats(-1e300, 1e300) | st.text(),
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
        max_leaves=8,
    ),
    max_size=4,
)
ODD_VALUES = [None, True, 0, -1, 2**31, 10**400, 0.5, 1e308, "", "x", "\ud83d", "0001-01-01T00:00:00+23:59", [], {}]


def read(kind, values):
    return kind(**Reader(members_of(kind.DESCRIPTOR)).read(values, {}))


def written(message):
    return encode(writer_of(message.DESCRIPTOR)(message))


def round_trip(kind, **values):
    return parse(written(read(kind, values)))


@pytest.mark.parametrize(
    ("sent", "shown"),
    [
        ("2026-03-01", "2026-03-01T00:00:00Z"),
        ("2026-03-01T09:30:00", "2026-03-01T09:30:00Z"),
        ("2026-03-01t09:30:00.000z", "2026-03-01T09:30:00Z"),
        ("2026-03-01T01:00:00.25+02:00", "2026-02-28T23:00:00.250000Z"),
        ("9999-12-31T23:59:59.999999999Z", "9999-12-31T23:59:59.999999Z"),
        ("0001-01-01T00:00:00Z", "0001-01-01T00:00:00Z"),
        ("2016-12-31T23:59:60Z", "2016-12-31T23:59:59.999999Z"),
        ("2017-01-01T05:29:60.5+05:30", "2016-12-31T23:59:59.999999Z"),
        ("1970-01-01T00:00:00Z", "1970-01-01T00:00:00Z"),
        ("1969-12-31T23:59:59.5Z", "1969-12-31T23:59:59.500000Z"),
    ],
)
def test_times_come_back_in_utc(sent, shown):
    assert round_trip(ExportedMemory, occurredAt=sent)["occurredAt"] == shown


@pytest.mark.parametrize("sent", ["2016-12-31T12:00:60Z", "2016-12-31T23:59:60+01:00", "2016-12-31T23:60:00Z"])
def test_a_leap_second_comes_only_at_the_end_of_a_day(sent):
    with pytest.raises(ApiError, match="is not a time that exists"):
        read(ExportedMemory, {"occurredAt": sent})


@quick
@given(st.datetimes().filter(lambda time: 1 < time.year < 9999), st.integers(-1439, 1439))
def test_any_instant_keeps_its_microsecond(local, offset):
    time = local.replace(tzinfo=timezone(timedelta(minutes=offset)))
    shown = round_trip(ExportedMemory, validTo=time.isoformat())["validTo"]
    assert shown == time.astimezone(UTC).isoformat().replace("+00:00", "Z")


@quick
@given(json_objects_of_any_shape, st.text())
def test_text_and_json_objects_come_back_the_same(metadata, content):
    back = round_trip(ExportedMemory, metadata=metadata, content=content)
    assert (json_objects.render(back["metadata"]), back["content"]) == (json_objects.render(metadata), content)


def test_unset_fields_are_null_or_empty():
    shown = round_trip(ExportedMemory, type="DeCiSion", version=7, userId=None)
    expected = {"type": "decision", "version": 7, "userId": None, "reviewState": None, "validTo": None}
    assert shown | expected | {"tags": [], "metadata": {}, "history": []} == shown


def test_maps_are_objects():
    shown = round_trip(Change, newValues={"b": "1", "a": "2"})
    assert (shown["oldValues"], list(shown["newValues"].items())) == ({}, [("a", "2"), ("b", "1")])


def test_indented_metadata_from_a_grpc_caller_stays_on_one_line():
    line = written(ExportedMemory(memory={"metadata": '{\r\n  "note": "a\\nb"\n}'}))
    assert len(line.splitlines()) == 1
    assert parse(line)["metadata"] == {"note": "a\nb"}


def test_any_value_in_any_field_is_converted_or_refused():
    values = [*ODD_VALUES, *([value] for value in ODD_VALUES), *({"content": value} for value in ODD_VALUES)]
    converted = 0
    for route in all_routes():
        for reader in (route.body, route.query):
            for name in reader.members:
                for value in values:
                    with suppress(ApiError):
                        route.rpc.request(reader.read({name: value}, {})).SerializeToString()
                        converted += 1
    assert converted


def test_no_route_hides_another():
    router = Router()
    for route in all_routes():
        path = route.template.format_map(dict.fromkeys(route.path.members, "x"))
        assert router.find(route.verb, path.encode())[0] is route


def test_no_two_fields_share_a_name_in_rest():
    for route in all_routes():
        for message in (route.rpc.method.input_type, route.rpc.method.output_type):
            names = [member.name for member in members_of(message)]
            assert len(names) == len(set(names)), message.name
