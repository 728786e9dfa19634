"""The rows of a CSV, XLSX or JSON Lines file, each as a text of its own."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain

from agency.documents import limits
from agency.documents.decoding import clean, decode
from agency.documents.document import Extraction, Row, Unreadable
from agency.documents.formats.sniffing import format_of, suffix_of
from agency.documents.formats.tables import Rows
from agency.documents.formats.text import find_separator, records
from agency.documents.rows.header import find_header
from agency.documents.rows.json_rows import json_rows

__all__ = ["Row", "read_rows"]

_JSON_SUFFIXES = ("json", "jsonl", "ndjson")
_KEPT_AS_TEXT = re.compile(r'="([^"]*)"')
"""How exports keep Excel from dropping leading zeros."""
_END = "\0"
"""No clean text holds it, so it is a last record of its own unless a quote was left open."""


def read_rows(name: str, content: bytes) -> Iterator[Row]:
    """Raises `Unreadable` at once, never while the rows are being taken."""
    limits.check_file_size(len(content))
    rows = _rows(name, content)
    if first := next(rows, None):
        return chain([first], rows)
    raise Unreadable("empty", "The file holds no rows, or only a header. Check that it was saved.")


def _rows(name: str, content: bytes) -> Iterator[Row]:
    match format_of(name, content):
        case "csv":
            return _table_rows({"": _csv_cells(*find_separator(_text(content)))})
        case "text":
            text, suffix = _text(content), suffix_of(name)
            if suffix in _JSON_SUFFIXES or text.lstrip()[:1] in ("{", "[", ""):
                return json_rows(text, may_wrap=suffix == "json")
            text, separator = find_separator(text)
            if separator == "\t" and "\t" in text:  # Excel saves these as .txt.
                return _table_rows({"": _csv_cells(text, separator)})
        case "zip":
            from agency.documents.formats.office import read_workbook

            if (sheets := read_workbook(content)) is not None:
                return _table_rows({sheet.name: _trimmed(sheet.rows) for sheet in sheets})
        case "locked":
            raise Unreadable.locked()
        case "damaged":
            raise Unreadable.corrupt("its content is not what its suffix says")
    raise Unreadable(
        "unsupported_format",
        "Rows cannot be read from this file. Save it as .csv, .xlsx or .jsonl.",
    )


def _text(content: bytes) -> str:
    return clean(decode(content, Extraction()))


def _csv_cells(text: str, separator: str) -> Rows:
    rows = {
        number: {column: _unwrapped(cell) for column, cell in enumerate(record, 1)}
        for number, record in enumerate(records(f"{text}\n{_END}", separator), 1)
    }
    last, cells = rows.popitem()
    if cells != {1: _END}:
        raise Unreadable(
            "corrupt", f'A quote (") in row {last} is never closed. Close or remove it.'
        )
    return _trimmed(rows)


def _unwrapped(cell: str) -> str:
    kept = _KEPT_AS_TEXT.fullmatch(cell)
    return kept[1] if kept else cell


def _trimmed(rows: Rows) -> Rows:
    return {
        number: filled
        for number, cells in rows.items()
        if (filled := {column: text for column in cells if (text := cells[column].strip())})
    }


def _table_rows(sheets: dict[str, Rows]) -> Iterator[Row]:
    headers = {name: find_header(rows) for name, rows in sheets.items() if len(rows) > 1}
    if headers and not any(headers.values()):
        raise _no_header()
    headers = {name: header for name, header in headers.items() if header != max(sheets[name])}
    for name, header in headers.items():
        prefix, rows = f"{clean(name)}!" if len(headers) > 1 else "", sheets[name]
        if header is None:
            yield Row(f"{prefix}{min(rows)}", "", _no_header())
            continue
        names = _column_names(rows, header)
        for number, cells in rows.items():
            if number > header and cells != rows[header]:  # Long exports repeat their header.
                text = "\n\n".join(f"{names[column]}: {cell}" for column, cell in cells.items())
                yield Row(f"{prefix}{number}", clean(text))


def _column_names(rows: Rows, header: int) -> dict[int, str]:
    """A column with no name, or with another's, is known by its letter."""
    given = {column: " ".join(cell.split()).rstrip(":：") for column, cell in rows[header].items()}
    uses = Counter(given.values())
    names = {column: f"Column {_letters(column)}" for column in set().union(*rows.values())}
    for column, name in given.items():
        names[column] = name if uses[name] == 1 else f"{name} (column {_letters(column)})"
    return names


def _letters(column: int) -> str:
    before, last = divmod(column - 1, 26)
    return (_letters(before) if before > 0 else "") + chr(ord("A") + last)


def _no_header() -> Unreadable:
    return Unreadable(
        "no_header", "The table starts with values, not names. Add a row that names the columns."
    )
