"""Alerts: what a person should know soon. Each is raised once."""

from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Connection,
    Identity,
    Index,
    Table,
    Text,
    text,
)

from agency.store.database import column, execute, query, to_json
from agency.store.operations import outbox
from agency.store.tables import Moment, metadata, now, required

alerts = Table(
    "alerts",
    metadata,
    Column("id", BigInteger, Identity(), primary_key=True),
    required("key", Text, unique=True),
    *(required(name, Text) for name in ("kind", "message")),
    required("facts", JSON),
    now("at"),
    Column("dismissed_at", Moment),
    required("logged", Boolean, server_default="false"),
    Index("standing_alerts", "id", postgresql_where=text("dismissed_at IS NULL")),
    Index("unlogged_alerts", "id", postgresql_where=text("NOT logged")),
)


class Alert(NamedTuple):
    id: int
    kind: str
    message: str
    facts: dict[str, Any]
    at: datetime


def raise_once(db: Connection, /, kind: str, key: str, message: str, **facts: object) -> bool:
    """False if an alert of this kind and key was raised before. It must hold no document text."""
    raised = column(
        db,
        "INSERT INTO alerts (key, kind, message, facts) SELECT :key, :kind, :message, :facts "
        "WHERE NOT EXISTS (SELECT FROM alerts WHERE key = :key) "  # A repeat uses up no id.
        "ON CONFLICT DO NOTHING RETURNING id",
        key=f"{kind} {key}",
        kind=kind,
        message=message,
        facts=to_json(facts),
    )
    if raised:
        outbox.add(db, "alert", message, facts | {"alert": raised[0], "kind": kind})
    return bool(raised)


def take_unlogged(db: Connection) -> list[Alert]:
    rows = query(
        db,
        """
        UPDATE alerts SET logged = true
        WHERE id = ANY(ARRAY(SELECT id FROM alerts WHERE NOT logged FOR UPDATE SKIP LOCKED))
        RETURNING id, kind, message, facts, at
        """,
    )
    return sorted(map(Alert._make, rows))


def standing(db: Connection) -> list[Alert]:
    rows = query(
        db, "SELECT id, kind, message, facts, at FROM alerts WHERE dismissed_at IS NULL ORDER BY id"
    )
    return list(map(Alert._make, rows))


def dismiss(db: Connection, ids: list[int]) -> None:
    execute(db, "UPDATE alerts SET dismissed_at = now() WHERE id = ANY(:ids)", ids=ids)
