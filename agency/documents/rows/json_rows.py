"""The records of a JSON Lines file or a JSON array."""

import json
import re
from collections.abc import Iterator
from typing import Any

from agency.documents import limits
from agency.documents.decoding import clean
from agency.documents.document import Row, Unreadable

# Numbers stay as they were written: 1.10 is not 1.1.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)
_INK = re.compile(r"\S")
_NO_RECORD = re.compile(r"\s*(?:(?:#|//).*)?")
"""A blank line, or a comment."""
_SPREAD_OVER_LINES = re.compile(r"\s*(?:\[\s*\{.*[^\]\s]|[\[{])[ \t]*\n")
_ENVELOPES = ("data", "records", "results", "rows")
"""Beside a list of such a name, other fields only tell of the export."""
_MOST_SHARED_CHARACTERS = 2000

Records = dict[int, object]
"""Each record, or why it cannot be read, by its line or its place in an array."""


def json_rows(text: str, may_wrap: bool) -> Iterator[Row]:
    """`may_wrap` says whether a lone object may be a wrapper, as in `{"data": [...]}`."""
    for number, record in _records(text, may_wrap).items():
        if isinstance(record, Unreadable):
            yield Row(str(number), "", record)
            continue
        try:
            if fields := "\n\n".join(_fields(record, "", depth=0)):
                yield Row(str(number), clean(fields))
        except Unreadable as error:
            yield Row(str(number), "", error)


def _records(text: str, may_wrap: bool) -> Records:
    try:
        records = _values(text)
    except (json.JSONDecodeError, RecursionError) as error:
        lines = enumerate(text.split("\n"), 1)
        records = {number: _line(line) for number, line in lines if not _NO_RECORD.fullmatch(line)}
        all_bad = all(isinstance(record, Unreadable) for record in records.values())
        if all_bad or _SPREAD_OVER_LINES.match(text):
            raise _refusal(error, in_file=True) from None
    if len(records) != 1:
        return records
    [whole] = records.values()
    if may_wrap and isinstance(whole, dict):
        whole = _unwrapped(whole)
    return dict(enumerate(whole, 1)) if isinstance(whole, list) else records


def _unwrapped(whole: dict[str, Any]) -> object:
    """Its one list of records. Other fields, such as an invoice's number, go with each."""
    lists = [key for key, each in whole.items() if isinstance(each, list) and _is_nested(each)]
    if len(lists) != 1:
        return whole
    [key] = lists
    if len(whole) == 1 or key.lower() in _ENVELOPES:
        return whole[key]
    if len(json.dumps(whole | {key: None}, ensure_ascii=False)) > _MOST_SHARED_CHARACTERS:
        return whole  # To repeat them would cost more than the records do.
    return [whole | {key: each} for each in whole[key]]


def _values(text: str) -> Records:
    """Values that each start on a line of their own, though they may take several."""
    values: Records = {}
    line, start, end = 1, 0, 0
    while ink := _INK.search(text, end):
        line, start = line + text.count("\n", start, ink.start()), ink.start()
        if line in values:
            raise json.JSONDecodeError("Extra data", text, start)
        values[line], end = _DECODER.raw_decode(text, start)
    return values


def _line(line: str) -> object:
    try:
        return _DECODER.decode(line.rstrip().removesuffix(","))
    except (json.JSONDecodeError, RecursionError) as error:
        return _refusal(error, in_file=False)


def _refusal(error: json.JSONDecodeError | RecursionError, in_file: bool) -> Unreadable:
    if isinstance(error, RecursionError):
        return limits.too_deep(limits.JSON_DEPTH, "JSON values")
    place = f"line {error.lineno}, column {error.colno}" if in_file else f"column {error.colno}"
    cause = error.msg.removesuffix(" at")
    if error.doc[: error.pos].rstrip().endswith(",") and error.doc.startswith(
        ("}", "]"), error.pos
    ):
        cause = "a comma before the closing bracket"
    return Unreadable("corrupt", f"This is not valid JSON ({cause} at {place}). Correct it.")


def _fields(value: object, path: str, depth: int) -> Iterator[str]:
    limits.check_depth(depth, limits.JSON_DEPTH, "JSON values")
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _fields(inner, f"{path}.{key}" if path else key, depth + 1)
    elif isinstance(value, list) and _is_nested(value):
        for place, inner in enumerate(value, 1):
            yield from _fields(inner, f"{path}[{place}]", depth + 1)
    elif shown := "; ".join(
        filter(None, map(_shown, value if isinstance(value, list) else [value]))
    ):
        yield f"{path}: {shown}" if path else shown


def _is_nested(values: list[object]) -> bool:
    return any(isinstance(value, dict | list) for value in values)


def _shown(value: object) -> str:
    return value.strip() if isinstance(value, str) else "" if value is None else json.dumps(value)
