"""Events that wait for the webhook. A trigger adds the end of each listed job."""

from datetime import datetime, timedelta
from typing import Any, NamedTuple
from uuid import UUID

from sqlalchemy import JSON, Boolean, Column, Connection, Index, Integer, Table, Text, Uuid, func

from agency.store import clock
from agency.store.database import column, execute, query, to_json
from agency.store.tables import Moment, metadata, now, required

# Events are kept only while some process has a webhook, so a new one gets no flood of old ones.
webhook = Table(
    "webhook", metadata, Column("id", Boolean, primary_key=True), required("wanted_until", Moment)
)
outbox = Table(
    "outbox",
    metadata,
    Column("id", Uuid, primary_key=True, server_default=func.gen_random_uuid()),
    *(required(name, Text) for name in ("event", "message")),
    required("facts", JSON),
    now("at"),
    now("due_at"),
    required("attempts", Integer, server_default="0"),
    required("sending", Boolean, server_default="false"),
    Index("due_events", "due_at"),
)


class Event(NamedTuple):
    id: UUID
    event: str
    message: str
    facts: dict[str, Any]
    at: datetime
    attempts: int


def subscribe(db: Connection) -> datetime:
    """Keep events for an hour from now, which it returns. It writes at most once a minute."""
    execute(
        db,
        """
        INSERT INTO webhook SELECT true, now() + interval '1 hour'
        WHERE NOT EXISTS (SELECT FROM webhook WHERE id AND wanted_until > now() + interval '59 min')
        ON CONFLICT (id) DO UPDATE SET wanted_until = excluded.wanted_until
        """,
    )
    return clock.read(db)


def add(db: Connection, event: str, message: str, facts: dict[str, object]) -> None:
    execute(
        db,
        "INSERT INTO outbox (event, message, facts) "
        "SELECT :event, :message, :facts FROM webhook WHERE id AND wanted_until > now()",
        event=event,
        message=message,
        facts=to_json(facts),
    )


def claim(db: Connection, lease: timedelta) -> Event | None:
    """The event that has been due longest. No one else takes it until the lease is over."""
    rows = query(
        db,
        f"""
        UPDATE outbox SET due_at = now() + :lease, attempts = attempts + 1, sending = true
        WHERE id = (
            SELECT id FROM outbox WHERE due_at <= now()
            ORDER BY due_at LIMIT 1 FOR UPDATE SKIP LOCKED
        )
        RETURNING {", ".join(Event._fields)}
        """,
        lease=lease,
    )
    return Event._make(rows[0]) if rows else None


def remove(db: Connection, event: Event) -> None:
    execute(db, "DELETE FROM outbox WHERE id = :id", id=event.id)


def postpone(db: Connection, event: Event, wait: timedelta) -> None:
    execute(
        db,
        "UPDATE outbox SET due_at = now() + :wait, sending = false "
        "WHERE id = :id AND attempts = :attempts",
        id=event.id,
        attempts=event.attempts,
        wait=wait,
    )


def hurry(db: Connection, since: datetime, most_attempts: int) -> bool:
    """Make recent events due now. False if none has an attempt left, or one under way."""
    return bool(
        column(
            db,
            """
            UPDATE outbox SET due_at = CASE WHEN sending THEN due_at ELSE now() END
            WHERE at >= :since AND (sending OR attempts < :most) RETURNING id
            """,
            since=since,
            most=most_attempts,
        )
    )


def waiting(db: Connection, since: datetime) -> int:
    """How many recent events have not been delivered."""
    return int(column(db, "SELECT count(*) FROM outbox WHERE at >= :since", since=since)[0])
