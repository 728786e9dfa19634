"""Schedules: what each runs, and when it is next due."""

from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import JSON, Column, Connection, ForeignKey, Table, Text

from agency.errors import AgencyError
from agency.store.database import column, execute, query
from agency.store.tables import Moment, metadata, required

schedules = Table(
    "schedules",
    metadata,
    Column("name", Text, primary_key=True),
    required("plan", JSON),
    Column("next_at", Moment),
)


def of_schedule() -> Column[str]:
    owner = ForeignKey("schedules.name", ondelete="CASCADE")
    return Column("schedule", Text, owner, primary_key=True)


class Schedule(NamedTuple):
    name: str
    plan: dict[str, Any]
    next_at: datetime | None
    """None while it is paused."""


def add(db: Connection, name: str, plan: str, next_at: datetime) -> bool:
    """False if the name is taken."""
    adding = (
        "INSERT INTO schedules VALUES (:name, :plan, :at) ON CONFLICT DO NOTHING RETURNING name"
    )
    return bool(column(db, adding, name=name, plan=plan, at=next_at))


def replan(db: Connection, name: str, plan: str) -> None:
    execute(db, "UPDATE schedules SET plan = :plan WHERE name = :name", name=name, plan=plan)


def lock(db: Connection, name: str) -> Schedule:
    rows = query(db, "SELECT * FROM schedules WHERE name = :name FOR NO KEY UPDATE", name=name)
    if not rows:
        raise AgencyError(f"There is no schedule {name!r}. `agency schedule list` shows them.")
    return Schedule._make(rows[0])


def every(db: Connection) -> list[Schedule]:
    return list(map(Schedule._make, query(db, "SELECT * FROM schedules ORDER BY name")))


def due(db: Connection, moment: datetime) -> list[Schedule]:
    rows = query(db, "SELECT * FROM schedules WHERE next_at <= :at ORDER BY name", at=moment)
    return list(map(Schedule._make, rows))


def set_next(db: Connection, name: str, next_at: datetime | None) -> None:
    execute(db, "UPDATE schedules SET next_at = :at WHERE name = :name", name=name, at=next_at)


def remove(db: Connection, name: str) -> None:
    execute(db, "DELETE FROM schedules WHERE name = :name", name=name)
