"""Daily counts by team, version, role, model and prompt. They outlive the jobs that they count.

A change appends its counts to `tallies` within a statement that it makes anyway, so workers
neither wait for each other nor pay for another query. A trigger does the same for calls.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from datetime import date
from typing import Any, NamedTuple

from sqlalchemy import JSON, BigInteger, Column, Connection, Date, Identity, Integer, Table, Text
from sqlalchemy import text as sql

from agency.store.database import column, execute, query, take_lock, to_json
from agency.store.tables import Dollars, metadata, required

APPEND = (
    "INSERT INTO tallies (counts) "
    "SELECT counts FROM CAST(:tallies AS json) counts WHERE json_array_length(counts) > 0"
)
PAGE = 2000


class Key(NamedTuple):
    team: str
    version: str
    role: str
    """Empty for what is counted by input."""
    model: str
    prompt: int = 0
    """Which of a reviewer's prompts, from 1. It is 0 for all but reviews and probes."""


@dataclass(slots=True)
class Tally:
    key: Key
    counts: Counter[str] = field(default_factory=Counter)
    verdicts: list[bool] = field(default_factory=list)
    """Whether each review passed the work, in order."""


@dataclass(frozen=True, kw_only=True)
class Counts:
    done: int
    needs_human: int
    failed: int
    """These three count inputs, each time that one ends."""
    cards: int
    """Results that a model wrote and that came to the end of their rounds."""
    reworked: int
    rounds: int
    handoffs: int
    reviews: int
    passes: int
    probes: int
    caught: int
    rechecked: int
    refuted: int
    audited: int
    wrong: int
    calls: int
    unpriced_calls: int
    tokens: int
    watch_tokens: int
    """Those of the tokens that probes and the sceptic used."""
    cost: float | None
    watch_cost: float | None


MEASURES = [each.name for each in fields(Counts)]
_MONEY = ("cost", "watch_cost")

tallies = Table(
    "tallies",
    metadata,
    Column("id", BigInteger, Identity(), primary_key=True),
    required("day", Date, server_default=sql("CURRENT_DATE")),
    required("counts", JSON),
)

daily_counts = Table(
    "daily_counts",
    metadata,
    Column("day", Date, primary_key=True),
    *(Column(name, Text, primary_key=True) for name in ("team", "version", "role", "model")),
    Column("prompt", Integer, primary_key=True),
    *(required(name, Dollars if name in _MONEY else BigInteger) for name in MEASURES),
)


def append(db: Connection, tally: Tally, day: date | None = None) -> None:
    execute(
        db,
        "INSERT INTO tallies (day, counts) VALUES (coalesce(:day, CURRENT_DATE), :counts)",
        day=day,
        counts=to_json([tally]),
    )


def take(db: Connection) -> list[tuple[date, Tally]]:
    """Remove the oldest tallies, for the caller alone to add up."""
    take_lock(db, "agency.tallies")
    rows = query(
        db,
        """
        WITH taken AS (
            DELETE FROM tallies
            WHERE id = ANY(ARRAY(SELECT id FROM tallies ORDER BY id LIMIT :most)) RETURNING *
        )
        SELECT day, counts FROM taken ORDER BY id
        """,
        most=PAGE,
    )
    return [
        (day, Tally(Key(*each["key"]), Counter(each["counts"]), each.get("verdicts", [])))
        for day, counted in rows
        for each in counted
    ]


def add(db: Connection, counted: Sequence[tuple[date, Tally]]) -> None:
    sums = defaultdict[tuple[date, Key], Counter[str]](Counter)
    for day, tally in counted:
        sums[day, tally.key].update(tally.counts)
        sums[day, tally.key].update(reviews=len(tally.verdicts), passes=sum(tally.verdicts))
    rows = [
        {"day": day, **key._asdict(), **{name: counts[name] for name in MEASURES}}
        for (day, key), counts in sums.items()
    ]
    execute(
        db,
        f"""
        INSERT INTO daily_counts AS d
        SELECT * FROM json_populate_recordset(NULL::daily_counts, :rows)
        ON CONFLICT (day, {", ".join(Key._fields)}) DO UPDATE
        SET {", ".join(f"{name} = d.{name} + excluded.{name}" for name in MEASURES)}
        """,
        rows=to_json(rows),
    )


@dataclass(frozen=True, kw_only=True)
class Filter:
    team: str | None = None
    version: str | None = None
    """Or its first characters."""
    role: str | None = None
    model: str | None = None
    since: date | None = None
    until: date | None = None
    """The last day, in UTC."""


MATCHES = """
    team = coalesce(:team, team) AND starts_with(version, coalesce(:version, ''))
    AND role = coalesce(:role, role) AND model = coalesce(:model, model)
    AND day BETWEEN coalesce(CAST(:since AS date), '-infinity')
        AND coalesce(CAST(:until AS date), 'infinity')
"""


def regressed_teams(db: Connection) -> list[str]:
    return column(db, "SELECT DISTINCT team FROM regression_runs ORDER BY team")


def sums(
    db: Connection, only: Filter, by: Sequence[str] = (), period: str | None = None
) -> list[Mapping[Any, Any]]:
    """By the start of a period and by some fields of Key, which are None where left out."""
    groups = [name if name in by else "NULL::text" for name in Key._fields]
    totals = (f"sum({n})::{'float' if n in _MONEY else 'bigint'} AS {n}" for n in MEASURES)
    rows = query(
        db,
        f"""
        SELECT date_trunc(CAST(:period AS text), day::timestamp)::date AS start,
            {", ".join(map("{} AS {}".format, groups, Key._fields))}, {", ".join(totals)}
        FROM daily_counts WHERE {MATCHES} GROUP BY 1, 2, 3, 4, 5, 6 ORDER BY 1, 2, 3, 4, 5, 6
        """,
        period=period,
        **vars(only),
    )
    return [row._asdict() for row in rows]
