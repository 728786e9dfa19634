"""A job's extracted values, one to a row, so that an index can sort its table.

They are a copy of what the cards hold, made when someone first sorts or filters the table.
"""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

from sqlalchemy import (
    BigInteger,
    Column,
    Connection,
    Double,
    Index,
    Integer,
    Table,
    Text,
    text,
)

from agency.store.database import column, execute, query, to_json, try_lock
from agency.store.tables import Moment, metadata, of_job, required
from agency.store.web.browsing import Wanted

Mark = tuple[datetime, int]
"""An input's end and its id."""
START: Mark = datetime.fromtimestamp(0, UTC), 0
FEW = 2000
"""Up to this many matches are found first and then sorted. More turn up soon in any order."""

_KEY = ("number", "left(words, 100)", "position")


cells = Table(
    "cells",
    metadata,
    of_job(),
    *(Column(name, Integer, primary_key=True) for name in ("field", "position", "item")),
    Column("number", Double),
    Column("words", Text(collation="C")),
    Index(
        "cells_in_order",
        "job",
        "field",
        text("(words IS NULL)"),
        *map(text, _KEY),
        postgresql_where=text("item = 0"),
    ),
)
cells_made = Table(
    "cells_made", metadata, of_job(), required("ended_at", Moment), required("input_id", BigInteger)
)


class Cell(NamedTuple):
    field: int
    position: int
    item: int
    number: float | None
    words: str | None
    """Case-folded. None where there is no value."""


class Filter(NamedTuple):
    field: int
    test: Literal["has", "=", "<", "<=", ">", ">="]
    value: str | float
    in_a_list: bool
    """If so, any of the list's items may pass."""

    def condition(self, parameter: str) -> str:
        if self.test == "has":
            return f"strpos(words, :{parameter}) > 0"
        return f"{'words' if isinstance(self.value, str) else 'number'} {self.test} :{parameter}"


def take_turn(db: Connection, job_id: str) -> Mark | None:
    """How far the job's cells are made, or None if another transaction is making more."""
    free = try_lock(db, f"cells {job_id}")
    rows = query(db, "SELECT ended_at, input_id FROM cells_made WHERE job = :job", job=job_id)
    return ((rows[0].ended_at, rows[0].input_id) if rows else START) if free else None


def write(db: Connection, job_id: str, made: Sequence[Cell], upto: Mark) -> None:
    """Inputs may commit out of order, so the last ten seconds' are made again the next time."""
    execute(
        db,
        "DELETE FROM cells WHERE job = :job AND field = ANY(:fields) AND position = ANY(:inputs)",
        job=job_id,
        fields=list({cell.field for cell in made}),
        inputs=list({cell.position for cell in made}),
    )
    execute(
        db,
        """
        WITH marked AS (
            INSERT INTO cells_made VALUES (:job, least(:at, now() - interval '10 s'), :input)
            ON CONFLICT (job) DO UPDATE
            SET ended_at = excluded.ended_at, input_id = excluded.input_id
        )
        INSERT INTO cells
        SELECT :job, (c->>0)::int, (c->>1)::int, (c->>2)::int, (c->>3)::float, c->>4
        FROM json_array_elements(:cells) c
        """,
        job=job_id,
        at=upto[0],
        input=upto[1],
        cells=to_json(sorted(made, key=lambda cell: cell[:3])),
    )


class Order(NamedTuple):
    field: int | None
    """None keeps the inputs' order."""
    descending: bool


def positions(
    db: Connection,
    job_id: str,
    wanted: Wanted,
    filters: Sequence[Filter],
    order: Order,
    skip: int,
    most: int,
) -> list[int]:
    """Of the inputs that pass every filter. Those with no value to sort by come last."""
    values: dict[str, Any] = {"job": job_id, **wanted._asdict()}
    sources = {f"inputs i WHERE job = :job AND {wanted.condition}"} if any(wanted) else set()
    tests = []
    for n, each in enumerate(filters):
        values |= {f"field{n}": each.field, f"value{n}": each.value}
        sources.add(
            f"cells WHERE job = :job AND field = :field{n} AND {each.condition(f'value{n}')}"
        )
        if each.field == order.field and not each.in_a_list:  # The index can skip to the matches.
            tests.append(each.condition(f"value{n}"))
    # OFFSET 0 keeps each test a look-up for one row, whatever the statistics say.
    tests += [f"EXISTS (SELECT FROM {each} AND position = s.position OFFSET 0)" for each in sources]
    rows = "cells s WHERE job = :job AND field = :by AND item = 0"
    for source in sorted(sources):
        few = column(db, f"SELECT position FROM {source} LIMIT {FEW + 1}", **values)
        if len(few) <= FEW:
            values["few"] = few
            rows = f"(SELECT * FROM {rows} AND position = ANY(:few) OFFSET 0) s WHERE true"
            break

    rows = " AND ".join([rows, *sorted(tests)])
    statement = f"SELECT position FROM {rows} ORDER BY position"
    if order.field is not None:
        key = ", ".join(part + " DESC" * order.descending for part in _KEY)
        statement = " UNION ALL ".join(
            f"(SELECT position FROM {rows} AND (words IS NULL) = {empty} "
            f"ORDER BY (words IS NULL){' DESC' * order.descending}, {key} LIMIT :skip + :most)"
            for empty in ("false", "true")
        )
    return column(
        db,
        f"{statement} OFFSET :skip LIMIT :most",
        by=order.field or 0,
        skip=skip,
        most=most,
        **values,
    )
