"""What went wrong with cards and calls. Triggers note it, and the sweep reports and counts it."""

from collections import defaultdict
from enum import StrEnum
from typing import NamedTuple

from sqlalchemy import BigInteger, Column, Connection, Identity, Numeric, Table, Text

from agency.store.database import query
from agency.store.tables import metadata, required

MOST_AT_ONCE = 2000

# Only ever added to by workers' transactions, so that none waits for a counter's lock.
incidents = Table(
    "incidents",
    metadata,
    Column("id", BigInteger, Identity(), primary_key=True),
    *(required(name, Text) for name in ("event", "subject", "cause", "job")),
    required("card", BigInteger),
    required("amount", Numeric, server_default="1"),
)

incident_totals = Table(
    "incident_totals",
    metadata,
    *(Column(name, Text, primary_key=True) for name in ("event", "subject", "cause")),
    required("amount", Numeric),
)


class Event(StrEnum):
    CARD_FAILED = "card_failed"
    CARD_PARKED = "card_parked"
    LEASE_EXPIRED = "lease_expired"
    CALL_FAILED = "call_failed"


class Incident(NamedTuple):
    event: str
    subject: str
    """A card's kind of role, or a call's model."""
    cause: str
    job: str
    card: int


class Total(NamedTuple):
    event: str
    subject: str
    cause: str
    amount: float


class Spent(NamedTuple):
    calls: int
    tokens: float
    cost: float
    in_flight: int


def collect(db: Connection) -> list[Incident]:
    """Move incidents into the totals. Each is returned to one caller only."""
    rows = query(
        db,
        """
        WITH taken AS (
            DELETE FROM incidents WHERE id = ANY(ARRAY(
                SELECT id FROM incidents ORDER BY id LIMIT :most FOR UPDATE SKIP LOCKED
            )) RETURNING *
        ), counted AS (
            INSERT INTO incident_totals AS t (event, subject, cause, amount)
            SELECT event, subject, cause, sum(amount) FROM taken GROUP BY 1, 2, 3 ORDER BY 1, 2, 3
            ON CONFLICT (event, subject, cause) DO UPDATE SET amount = t.amount + excluded.amount
        )
        SELECT event, subject, cause, job, card FROM taken WHERE event <> 'corrected' ORDER BY id
        """,
        most=MOST_AT_ONCE,
    )
    return list(map(Incident._make, rows))


_ALL = """(
    SELECT event, subject, cause, amount FROM incident_totals
    UNION ALL SELECT event, subject, cause, amount FROM incidents
) noted"""


def totals(db: Connection) -> list[Total]:
    rows = query(db, f"SELECT event, subject, cause, sum(amount)::float FROM {_ALL} GROUP BY 1,2,3")
    return list(map(Total._make, rows))


def by_subject(found: list[Total], event: Event) -> dict[str, float]:
    sums = defaultdict[str, float](float)
    for each in found:
        if each.event == event:
            sums[each.subject] += each.amount
    return dict(sums)


def spent(db: Connection) -> Spent:
    """No total ever falls: a lost call stays at its worst case, though the ledger is corrected."""
    corrected = f"SELECT coalesce(sum(amount), 0) FROM {_ALL} WHERE event = 'corrected' AND subject"
    [row] = query(
        db,
        f"""
        SELECT coalesce(sum(calls), 0)::bigint,
            (coalesce(sum(tokens), 0) + ({corrected} = 'tokens'))::float,
            (coalesce(sum(cost), 0) + ({corrected} = 'cost'))::float,
            coalesce(sum(held_calls), 0)::bigint
        FROM spending
        """,
    )
    return Spent._make(row)
