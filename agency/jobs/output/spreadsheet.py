"""Results as rows, one for each input: first the values, and then the evidence for each."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import date
from pathlib import Path

from agency.flow.notes import in_order
from agency.jobs.output.extracted import Leaf
from agency.jobs.output.results import Result
from agency.jobs.output.table import Cell, csv_table, xlsx_table
from agency.roles.fields.record import candidates, shown
from agency.teams.field_tree import Field, Sort

_ASPECTS = ("status", "page", "quote", "original")
_OWN_COLUMNS = ("input", "status", "warnings", "error")


@contextmanager
def spreadsheets(root: Field, paths: Sequence[Path]) -> Iterator[Callable[[Result], None]]:
    """Gives a function that adds a result to both files: the CSV's path is first."""
    columns = list(root.leaves())
    values = [f"{name} (value)" if name in _OWN_COLUMNS else name for name, _ in columns]
    evidence = [f"{name} ({aspect})" for name, _ in columns for aspect in _ASPECTS]
    header = ["input", "status", *values, "warnings", "error", *evidence]
    with csv_table(paths[0], header) as to_csv, xlsx_table(paths[1], header) as to_xlsx:

        def add(result: Result) -> None:
            row = _row(len(columns), result)
            to_csv(row)
            to_xlsx(row)

        yield add


def _row(columns: int, result: Result) -> list[Cell]:
    values: list[Cell] = []
    evidence: list[Cell] = []
    for leaves in result.extracted.columns() if result.extracted else [[]] * columns:
        lines = [_cells(leaf, result) for leaf in leaves] or [
            [None, result.status, None, None, None]
        ]
        value, *aspects = map(_stacked, zip(*lines, strict=True))
        values.append(value)
        evidence += aspects
    error = result.error and f"{result.error['code']}: {result.error['message']}"
    warnings = "\n".join(result.warnings)
    return [result.input.name, result.status, *values, warnings, error or None, *evidence]


def _cells(leaf: Leaf, result: Result) -> list[Cell]:
    if not leaf.point:
        return [None, leaf.status.value, None, None, None]
    value, status = leaf.value, leaf.status.value
    if value and leaf.field.sort == Sort.DATE:
        with suppress(ValueError):
            value = date.fromisoformat(value)
    if leaf.candidates:
        status += f": {' or '.join(shown(each['value']) for each in leaf.candidates)}"
    found = candidates(leaf.point)
    cites = in_order([*leaf.point.spans, *(span for each in found for span in each["spans"])])
    passages = list(map(result.passage, cites))
    pages = list(dict.fromkeys(passage.page for passage in passages if passage.page))
    return [
        value,
        status,
        pages[0] if len(pages) == 1 else ", ".join(map(str, pages)),
        " … ".join(" ".join(passage.text.split()) for passage in passages),
        " … ".join(each["original"] for each in found if each["original"]),
    ]


def _stacked(cells: Sequence[Cell]) -> Cell:
    """A list's items take a line each, in every one of its columns."""
    if len(cells) == 1:
        return cells[0]
    lines = "\n".join("" if cell is None else str(cell) for cell in cells)
    return lines if lines.strip() else None
