"""The rows of a CSV, XLSX or JSON Lines file, each as a text of its own."""

import re
from collections import Counter
from collections.abc import Container, Iterator
from itertools import chain

from agency.documents import limits
from agency.documents.decoding import clean, decode
from agency.documents.document import Extraction, Row, Unreadable
from agency.documents.formats.sniffing import format_of, suffix_of
from agency.documents.formats.tables import Rows
from agency.documents.formats.text import find_separator, records, row_with_stray_quote
from agency.documents.rows.header import find_header
from agency.documents.rows.json_rows import json_rows
from agency.documents.rows.not_records import is_totals, is_units
from agency.text import unfenced

__all__ = ["Row", "read_rows"]

_JSON_SUFFIXES = ("json", "jsonl", "ndjson")
_KEPT_AS_TEXT = re.compile(r'="([^"]*)"')
"""How exports keep Excel from dropping leading zeros."""
_NO_BREAK_SPACE = re.compile(r"\xa0(?:(?!\d)|(?<!\d\xa0))")
"""Except between digits, where it shows that they are one number."""


def read_rows(name: str, content: bytes) -> Iterator[Row]:
    """Raises `Unreadable` at once, never while the rows are being taken."""
    limits.check_file_size(len(content))
    rows = map(_with_plain_spaces, _rows(name, content))
    if first := next(rows, None):
        return chain([first], rows)
    raise Unreadable("empty", "The file holds no rows, or only a header. Check that it was saved.")


def _rows(name: str, content: bytes) -> Iterator[Row]:
    match kind := format_of(name, content):
        case "csv" | "text":
            decoding = Extraction()
            rows = _text_rows(clean(decode(content, decoding)), kind == "csv", suffix_of(name))
            return map(_unless_garbled, rows) if decoding.warnings else rows
        case "zip":
            from agency.documents.formats.office import read_workbook

            if (sheets := read_workbook(content)) is not None:
                uncalculated = {(sheet.name, n) for sheet in sheets for n in sheet.uncalculated}
                return _table_rows(
                    {each.name: _trimmed(each.rows) for each in sheets}, uncalculated
                )
        case "locked":
            raise Unreadable.locked()
        case "damaged":
            raise Unreadable.corrupt("its content is not what its suffix says")
    raise _no_rows()


def _text_rows(text: str, is_csv: bool, suffix: str) -> Iterator[Row]:
    text = unfenced(text, keep_line_numbers=True)
    if not is_csv and (suffix in _JSON_SUFFIXES or text.lstrip()[:1] in ("{", "[", "")):
        return json_rows(text, may_wrap=suffix == "json")
    text, separator = find_separator(text)
    if is_csv or (separator == "\t" and "\t" in text):  # Excel saves those as .txt.
        return _table_rows({"": _csv_cells(text, separator)})
    raise _no_rows()


def _with_plain_spaces(row: Row) -> Row:
    return row._replace(text=_NO_BREAK_SPACE.sub(" ", row.text)) if "\xa0" in row.text else row


def _unless_garbled(row: Row) -> Row:
    """A row has no warnings, so the lost character would reach its result unnoticed."""
    if "\ufffd" not in row.text:
        return row
    message = "A character in this row is in another encoding than the rest. Type it again."
    return Row(row.label, "", Unreadable("corrupt", message))


def _csv_cells(text: str, separator: str) -> Rows:
    if stray := row_with_stray_quote(text, separator):
        raise Unreadable(
            "corrupt", f'A quote (") in row {stray} is never closed. Close or remove it.'
        )
    rows = {
        number: {column: _unwrapped(cell) for column, cell in enumerate(record, 1)}
        for number, record in enumerate(records(text, separator), 1)
    }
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


def _table_rows(
    sheets: dict[str, Rows], uncalculated: Container[tuple[str, int]] = ()
) -> Iterator[Row]:
    headers = {name: find_header(rows) for name, rows in sheets.items() if len(rows) > 1}
    if headers and not any(headers.values()):
        raise _no_header()
    headers = {name: header for name, header in headers.items() if header != max(sheets[name])}
    for name, header in headers.items():
        prefix, rows = f"{clean(name)}!" if len(headers) > 1 else "", sheets[name]
        if header is None:
            yield Row(f"{prefix}{min(rows)}", "", _no_header())
            continue
        for number, text in _texts(rows, header):
            if (name, number) in uncalculated:
                yield Row(f"{prefix}{number}", "", _uncalculated())
            else:
                yield Row(f"{prefix}{number}", clean(text))


def _texts(rows: Rows, header: int) -> Iterator[tuple[int, str]]:
    names = _column_names(rows, header)
    # Long exports repeat their header.
    body = {n: cells for n, cells in rows.items() if n > header and cells != rows[header]}
    if header + 1 in body and is_units(body[header + 1], list(body.values())[1:]):
        for column, unit in body.pop(header + 1).items():
            names[column] += f" ({unit.strip('()[]（）')})"
    if body and is_totals(body[max(body)], list(body.values())[:-1]):
        body.popitem()
    for number, cells in body.items():
        yield number, "\n\n".join(f"{names[column]}: {cell}" for column, cell in cells.items())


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


def _no_rows() -> Unreadable:
    return Unreadable(
        "unsupported_format",
        "Rows cannot be read from this file. Save it as .csv, .xlsx or .jsonl.",
    )


def _uncalculated() -> Unreadable:
    return Unreadable(
        "uncalculated",
        "A formula in this row has no saved value. Open and save the file in Excel or the like.",
    )
