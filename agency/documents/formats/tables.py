"""The one way that tables are written out, whatever their source."""

from collections.abc import Iterable


def table_row(cells: Iterable[str]) -> str:
    """One line, or an empty string for a row with nothing in it."""
    values = [" ".join(cell.split()).replace("|", "\\|") for cell in cells]
    while values and not values[-1]:
        values.pop()
    return f"| {' | '.join(values)} |" if values else ""


def table(rows: Iterable[Iterable[str]]) -> str:
    return "\n".join(filter(None, map(table_row, rows)))
