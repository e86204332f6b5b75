"""One reader for imports and evaluation cases: from a file's rows to the fields of an API message."""

import codecs
import difflib
import functools
import io
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import click
from google.protobuf.message import Message

from memoranda_cli.client.api import Json
from memoranda_cli.client.connection import Command
from memoranda_cli.client.failures import Exit, Failure, using_file
from memoranda_cli.client.output import note
from memoranda_cli.files.documents import json_rows
from memoranda_cli.files.rows import BadRow, Row, plain, shown
from memoranda_cli.files.tables import table_rows
from memoranda_cli.files.values import respelled
from memoranda_common.rpc.validation import validate
from memoranda_gateway.codec.members import members_of
from memoranda_gateway.codec.reading import Reader

SKIP = "skip"


@dataclass(frozen=True)
class Source:
    """A file, and what the user said of it."""

    path: Path
    encoding: str
    date_order: str | None
    columns: Mapping[str, str]


class Shape:
    """An API message's fields, and the gateway's and the services' own checks of them."""

    def __init__(self, message: type[Message], validator: Callable[[Any], None] = validate) -> None:
        self._message, self._validate = message, validator
        self._reader = Reader(members_of(message.DESCRIPTOR))
        self.members = self._reader.members

    def check(self, fields: Mapping[str, Any]) -> None:
        self._validate(self._message(**self._reader.read(fields, {})))


class FileReader:
    def __init__(
        self, source: Source, shape: Shape, required: str, aliases: Mapping[str, str], list_names: Collection[str]
    ) -> None:
        self._source, self._shape, self._required, self._list_names = source, shape, required, list_names
        own = {plain(name): name for name in shape.members}
        self._fields = own | {plain(alias): field for alias, field in aliases.items()}
        for column, field in source.columns.items():
            if (target := (own | {SKIP: SKIP}).get(plain(field))) is None:
                raise Failure(f"--map: {field!r} is not one of {', '.join(own.values())} or {SKIP}.", Exit.BAD_INPUT)
            self._fields[plain(column)] = target
        self.field_of = functools.cache(lambda column: self._fields.get(plain(column)))
        self.note_once: Callable[[str], None] = functools.cache(note)

    def rows(self) -> Iterator[Row]:
        path, encoding = self._source.path, self._source.encoding
        with using_file(path), click.open_file(path, "rb") as binary:
            lines = io.TextIOWrapper(binary, encoding)
            try:
                yield from self._rows_in(lines)
            except UnicodeError:
                fix = "Save it as UTF-8, or name its encoding, as in --encoding cp1252 or --encoding utf-16"
                raise BadRow(str(path), f"it is not {encoding.removesuffix('-sig')} text. {fix}") from None

    def _rows_in(self, lines: Iterator[str]) -> Iterator[Row]:
        opening = []
        for line in lines:
            opening.append(line)
            if line.strip():
                break
        else:
            return
        is_table = self._source.path.suffix.lower() in (".csv", ".tsv") or line.lstrip()[0] not in "[{"
        if is_table and self._source.path.suffix.lower() not in (".json", ".jsonl", ".ndjson"):
            yield from table_rows(chain(opening, lines), self._fields, self._required)
        else:
            yield from json_rows(chain(opening, lines), self._list_names)

    def fields(self, row: Row) -> tuple[Json, Json]:
        """A row's known fields in the API's spelling, and its other columns as they are."""
        known: Json = {}
        others: Json = {}
        for column, value in row.values.items():
            if value is None:
                continue
            field = self.field_of(column)
            if field == SKIP:
                self.note_once(f"The column {shown(column)} is not read.")
            elif field is None or (field == "metadata" and plain(column) != field):
                others[column] = value
            else:
                try:
                    respelt = respelled(value, self._shape.members[field], self._source.date_order)
                except ValueError as error:
                    raise ValueError(f"{column} {shown(value)} {error}") from None
                if known.setdefault(field, respelt) != respelt:
                    raise ValueError(f"two columns give {field}. Leave one out, as in --map {shown(column)}={SKIP}")
        return known, others

    def resembled_field(self, column: str) -> str | None:
        names = [name for name, field in self._fields.items() if field not in (SKIP, "metadata")]
        similar = difflib.get_close_matches(plain(column), names, n=1, cutoff=0.8)
        return self._fields[similar[0]] if similar else None


def _encoding(name: str) -> str:
    try:
        io.TextIOWrapper(io.BytesIO(), name)
    except LookupError:
        raise ValueError(f"{name!r} is not a text encoding.") from None
    return "utf-8-sig" if codecs.lookup(name).name == "utf-8" else name


def _column_and_field(text: str) -> tuple[str, str]:
    column, _, field = text.rpartition("=")
    if not column:
        raise ValueError("Write it as COLUMN=FIELD.")
    return column, field


def reads_file(command: Command) -> Command:
    """Passes a `Source` as `source`."""

    @click.argument("file", type=click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path))
    @click.option("--encoding", type=_encoding, default="utf-8", metavar="NAME", help="Such as cp1252 or utf-16.")
    @click.option(
        "--map",
        "columns",
        type=_column_and_field,
        multiple=True,
        metavar="COLUMN=FIELD",
        help=f"Read a column as this field, or `{SKIP}` it. Can be repeated.",
    )
    @functools.wraps(command)
    def run(file: Path, encoding: str, columns: list[tuple[str, str]], **arguments: Any) -> None:
        command(source=Source(file, encoding, arguments.pop("date_order", None), dict(columns)), **arguments)

    return run
