"""The rows of a CSV file, as spreadsheets save it."""

import csv
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice

from memoranda_cli.client.output import note
from memoranda_cli.files.rows import BadRow, Row, plain, shown

_HEADER_WITHIN = 30  # lines
_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\x1f"  # with one column, a spreadsheet quotes only its own locale's delimiter


def table_rows(lines: Iterator[str], fields: Mapping[str, str], required: str) -> Iterator[Row]:
    """`fields` maps plain column names to the fields that they fill. The header is where most of them stand."""
    opening = list(islice(lines, _HEADER_WITHIN))
    start, delimiter = _find_header(opening, fields, required)
    for number, line in enumerate(opening[:start], 1):
        if line.strip(f'{_DELIMITERS} "\n'):
            note(f"Line {number} stands above the header, and is not read.")
    reader = csv.reader(chain(opening[start:], lines), delimiter=delimiter, skipinitialspace=True, strict=True)
    header: list[str] = []
    where = f"line {start + 1}"
    try:
        for record in reader:
            cells = [cell.strip() for cell in record]
            if not header:
                header = _distinct(cells, where)
            elif any(cells) and (cells != header or len(header) == 1):
                yield Row(where, _named(header, cells, where), is_tabular=True)
            where = f"line {start + reader.line_num + 1}"
    except csv.Error as error:
        raise BadRow(where, f'{error}. Put a cell in quotes, and write a quote inside it as ""') from None


def _find_header(lines: Sequence[str], fields: Mapping[str, str], required: str) -> tuple[int, str]:
    best, most = None, 0
    for index, line in enumerate(lines):
        for delimiter in _DELIMITERS:
            cells = line.split(delimiter)
            known = {fields.get(plain(cell.replace('"', ""))) for cell in cells} - {None}
            if required in known and (len(known) > most or (len(cells) > 1 and best == (index, _NO_DELIMITER))):
                best, most = (index, delimiter if len(cells) > 1 else _NO_DELIMITER), len(known)
    if best is None:
        raise BadRow(
            "line 1",
            f"no header with a `{required}` column was found; the file starts with {shown(lines[0].strip())}. "
            f"Add a header, or name the column with --map COLUMN={required}",
        )
    return best


def _distinct(header: list[str], where: str) -> list[str]:
    for index, name in enumerate(header):
        if name and name in header[:index]:
            raise BadRow(where, f"two columns are named {shown(name)}. Rename or remove one")
    return header


def _named(header: Sequence[str], cells: Sequence[str], where: str) -> dict[str, str | None]:
    values: dict[str, str | None] = dict.fromkeys(filter(None, header))
    for index, cell in enumerate(cells):
        if not cell:
            continue
        if index >= len(header) or not header[index]:
            fix = "Name the column, or put quotes around a cell that holds the delimiter"
            raise BadRow(where, f"{shown(cell)} is in column {index + 1}, which has no name. {fix}")
        values[header[index]] = cell
    return values
