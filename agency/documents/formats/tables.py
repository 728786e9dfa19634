"""The one way that tables are written out, whatever their source."""

from collections.abc import Iterable

_LONGEST_LABEL = 100

Rows = dict[int, dict[int, str]]
"""The cells that hold something, by row and then by column. Both count from 1."""


def table_row(cells: Iterable[str]) -> str:
    """One line, or an empty string for a row with nothing in it."""
    values = [" ".join(cell.split()).replace("|", "\\|") for cell in cells]
    while values and not values[-1]:
        values.pop()
    return f"| {' | '.join(values)} |" if values else ""


def is_label(cell: str) -> bool:
    """Whether a cell that is merged down several rows is repeated in each.

    A cited row then says what it is about. A repeated figure would be counted twice.
    """
    return len(cell) <= _LONGEST_LABEL and cell[:1].isalpha()


def table(rows: Iterable[Iterable[str]]) -> str:
    return "\n".join(filter(None, map(table_row, rows)))
