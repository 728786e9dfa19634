"""An extraction's table, sorted and filtered over the whole job."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from fastapi import BackgroundTasks
from sqlalchemy import Connection

from agency.jobs.output.extracted import Extracted, Leaf
from agency.jobs.system import System
from agency.store import cards, inputs
from agency.store.inputs import Input
from agency.store.jobs import Job
from agency.store.web import cells
from agency.store.web.cells import Cell, Filter, Mark, Order
from agency.teams.field_tree import Field, Sort, field_tree
from agency.web.console import wording
from agency.web.console.paging import ROWS, Paging

NAME = 0
"""The column of the input's name. The fields follow it."""
BATCH = 200
_COMPARISON = re.compile(r"\s*([<>]=?|=)\s*(\S.*)")
_NUMBERS = (Sort.NUMBER, Sort.INTEGER)

Row = tuple[Input, list[list[Leaf]]]
"""An input, with each column's leaves: several where the field is in a list."""


@dataclass(frozen=True)
class Table:
    columns: list[tuple[str, Field]]
    rows: list[Row]
    more: bool
    order: Order
    typed: dict[int, str]
    """The filters, by column."""
    is_complete: bool


def load(
    system: System, job: Job, paging: Paging, asked: Mapping[str, str], later: BackgroundTasks
) -> Table:
    """`asked` may hold `sort`, a column's number with a minus to descend, and `f1`, `f2`..."""
    root = field_tree(job.setup.team.output or {})
    columns = list(root.leaves())
    numbered = list(enumerate(columns, NAME + 1))
    typed = {n: asked.get(f"f{n}", "").strip() for n, _ in numbered}
    single = set(map(id, _outside_lists(root)))
    filters = [
        Filter(n, test, value, in_a_list=id(field) not in single)
        for n, (_, field) in numbered
        for test, value in _tests(field, typed[n])
    ]
    known = {str(n): n for n in range(len(columns) + 1)}
    sort = asked.get("sort", "")
    order = Order(known.get(sort.removeprefix("-")), sort.startswith("-"))

    rest = None
    if filters or order.field is not None:
        if rest := system.do(make_cells, job, None):
            later.add_task(make_all_cells, system, job, rest)
        found = system.do(cells.positions, job.id, paging.wanted, filters, order, *paging.window)
        listed, more = system.do(inputs.at, job.id, found[:ROWS]), len(found) > ROWS
    else:
        listed, more = system.do(paging.inputs, job.id)
    return Table(columns, system.do(_rows, root, listed), more, order, typed, not rest)


def _outside_lists(field: Field) -> Iterator[Field]:
    yield field
    for each in field.fields.values():
        yield from _outside_lists(each)


def _tests(field: Field, typed: str) -> Iterator[tuple[Any, str | float]]:
    """Words to look for, or comparisons such as `>= 100; < 200`."""
    for part in filter(None, map(str.strip, typed.casefold().split(";"))):
        compared = _COMPARISON.fullmatch(part)
        test, value = compared.groups() if compared else ("has", part)
        if field.sort in _NUMBERS and re.fullmatch(r"-?\d[\d,]*(\.\d+)?", value):
            yield test if compared else "=", float(value.replace(",", ""))
        else:
            yield "has" if field.sort in _NUMBERS else test, value


def _rows(db: Connection, root: Field, listed: Sequence[Input]) -> list[Row]:
    ended = [each.id for each in listed if each.status in ("done", "needs_human")]
    finals = cards.of_inputs(db, ended, notable_only=True)
    notes = {card.input_id: card.result for card in finals if card.is_delivered}
    return [
        (each, Extracted(root, note).columns() if (note := notes.get(each.id)) else [])
        for each in listed
    ]


def make_cells(db: Connection, job: Job, since: Mark | None) -> Mark | None:
    """One batch, of the inputs that ended next. Returns where to go on, if more are left."""
    if not (made_upto := cells.take_turn(db, job.id)):
        return None if since else cells.START  # Whoever has the turn goes on to the end.
    ended = inputs.ended_since(db, job.id, max(made_upto, since or made_upto), BATCH)
    if not ended:
        return None
    root = field_tree(job.setup.team.output or {})
    width = len(list(root.leaves()))
    rows = _rows(db, root, [each for _, each in ended])
    upto = ended[-1][0], ended[-1][1].id
    cells.write(db, job.id, [cell for row in rows for cell in _cells(row, width)], upto)
    return upto if len(ended) == BATCH else None


def make_all_cells(system: System, job: Job, since: Mark | None) -> None:
    while since := system.do(make_cells, job, since):
        pass


def _cells(row: Row, width: int) -> Iterator[Cell]:
    listed, columns = row
    yield Cell(NAME, listed.position, 0, None, listed.name.casefold())
    for column, leaves in enumerate(columns or [[]] * width, NAME + 1):
        values = [leaf.value for leaf in leaves if leaf.value is not None]
        for item, value in enumerate(values):
            number = value if type(value) in (int, float) else None
            yield Cell(column, listed.position, item, number, wording.value(value).casefold())
        if not values:
            yield Cell(column, listed.position, 0, None, None)
