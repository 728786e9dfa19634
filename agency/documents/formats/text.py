"""Plain text, Markdown and reStructuredText, which stay as written, and CSV."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator

from agency.documents import limits
from agency.documents.decoding import clean, decode
from agency.documents.document import Extraction, Part
from agency.documents.formats.tables import table

_SEPARATORS = "\t;,|"
"""In order of preference: commas also occur in the values of files that use another."""
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[\t;,| ]*\n', re.I)
_QUOTED = re.compile(rf'(?<![^{_SEPARATORS}\n ])"(?:[^"]|"")*+(?:"|$)')
"""What a quoted cell holds says nothing of the separator."""
_PADDING = re.compile(rf'" +(?=[{_SEPARATORS}\n]|$)')
_SAMPLE_CHARACTERS = 50_000

csv.field_size_limit(limits.FILE_BYTES)


def read_text(content: bytes) -> Extraction:
    extraction = Extraction()
    extraction.parts.append(Part(decode(content, extraction)))
    return extraction


def read_csv(content: bytes) -> Extraction:
    extraction = Extraction(may_open_with_title=False)
    text, separator = find_separator(clean(decode(content, extraction)))
    extraction.parts.append(Part(table(records(text, separator)), markup=False))
    if number := row_with_stray_quote(text, separator):
        extraction.left_unread(f'a quote (") in row {number} is not closed, and joins later rows')
    return extraction


def find_separator(text: str) -> tuple[str, str]:
    """The text without Excel's `sep=` line, and its separator."""
    if hint := _EXCEL_HINT.match(text):
        return text[hint.end() :], hint[1]
    sample = _QUOTED.sub("x", text[:_SAMPLE_CHARACTERS])
    return text, max(_SEPARATORS, key=lambda each: _fit(sample, each))


def _fit(sample: str, separator: str) -> int:
    """How many rows agree on a width. Unlike `csv.Sniffer`, a title or a footer does no harm."""
    widths = Counter(len(row) for row in records(sample, separator) if len(row) > 1)
    return max(widths.values(), default=0)


def records(text: str, separator: str, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict)


def row_with_stray_quote(text: str, separator: str) -> int | None:
    """The first whose quote swallows later lines, up to the file's end or an inch mark."""
    lines = io.StringIO(text).readlines() if '"' in text else []
    reader, start = csv.reader(lines, delimiter=separator, skipinitialspace=True), 0
    for number, _ in enumerate(reader, 1):
        if reader.line_num > start + 1:
            row = "".join(lines[start : reader.line_num])
            try:
                list(records(_PADDING.sub('"', row), separator, strict=True))
            except csv.Error:
                return number
        start = reader.line_num
    return None
