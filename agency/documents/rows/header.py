"""Which row of a table names its columns."""

import re
from collections import Counter
from itertools import islice
from statistics import median_high

from agency.documents.formats.tables import Rows

_SAMPLE_ROWS = 200
_ROWS_COMPARED = 30
_KINDS = {
    "period": re.compile(r"(?:19|20)\d\d(?:[-/.]\d\d?\b[\W\dTZ]*)?|\d\d?[-/.]\d\d?[-/.]\d[\W\d]+"),
    "figure": re.compile(r"\W*\d[\W\d]*"),
    "address": re.compile(r"https?://\S+|[^@\s]+@[\w-]+\.[\w.-]+"),
    "prose": re.compile(r".{20,}[.!]|.{6,}[。！]|.{100,}[^?？:：]", re.S),
}
"""What values look like and names seldom do."""


def find_header(rows: Rows) -> int | None:
    """The header's number. Rows above it are left out, so in doubt the earlier row is chosen."""
    sample = dict(islice(rows.items(), _SAMPLE_ROWS))
    width = _width(sample)
    wide = {number: cells for number, cells in sample.items() if len(cells) > width / 2}
    header = next(iter(wide))
    for rival in list(wide)[1:-1][:_ROWS_COMPARED]:
        if _ends_notes(wide, header, rival, apart=rival - 1 not in sample):
            header = rival
    unlike, alike = _compare(wide, header)
    return header if unlike > alike or not alike else None


def _width(sample: Rows) -> int:
    """How many cells a row of the table fills, whatever the notes around it."""
    counts = [len(cells) for cells in sample.values()]
    first = next((place for place, count in enumerate(counts) if count > 1), None)
    # One column whose values hold a separator here and there is still one column.
    if first is None or (first and median_high(counts[first:]) == 1):
        return 1
    return median_high(count for count in counts if count > 1)


def _ends_notes(rows: Rows, first: int, rival: int, apart: bool) -> bool:
    """Whether the rows from `first` on are notes, such as `Account, 123`, above `rival`."""
    above = [cells for number, cells in rows.items() if first <= number < rival]
    wider = len(rows[rival]) > max(map(len, above))
    if not wider and not apart:
        return False
    unlike, alike = _compare(rows, rival)
    if alike:
        return False
    if all(next(iter(cells.values())).endswith((":", "：")) for cells in above):
        return not next(iter(rows[rival].values())).endswith((":", "："))
    if len(above) == 1 and len(rows[rival]) >= 2 * len(rows[first]):
        return True
    # Below a header and its values, a wider row is a second table, and the first must stay.
    first_unlike, first_alike = _compare({n: rows[n] for n in rows if n < rival}, first)
    if not unlike or first_unlike - first_alike > (0 if len(above) > 2 else 1):
        return False
    return wider or _compare(rows, first)[1] > 0


def _compare(rows: Rows, number: int) -> tuple[int, int]:
    """How many of a row's cells are unlike the kind of value below them, and how many alike."""
    below = [cells for each, cells in rows.items() if each > number][:_ROWS_COMPARED]
    unlike = alike = 0
    for column, cell in rows[number].items():
        kinds = Counter(_kind(cells[column]) for cells in below if column in cells)
        if usual := max(kinds, key=kinds.__getitem__, default=None):
            same = _kind(cell) == usual
            unlike, alike = unlike + (not same), alike + same
    return unlike, alike


def _kind(cell: str) -> str | None:
    return next((kind for kind, form in _KINDS.items() if form.fullmatch(cell[-200:])), None)
