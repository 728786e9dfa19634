"""The beats that are alive. A beat's hold on a run lasts as long as its row."""

from typing import Any

from sqlalchemy import JSON, Column, Connection, Table, Text

from agency.store.database import execute, query, to_json
from agency.store.tables import Moment, metadata, required

beats = Table(
    "beats",
    metadata,
    Column("id", Text, primary_key=True),
    required("models", JSON),
    required("alive_until", Moment),
)


def renew(db: Connection, beat: str, models: object, seconds: float) -> None:
    execute(
        db,
        """
        INSERT INTO beats VALUES (:id, :models, now() + :seconds * interval '1 second')
        ON CONFLICT (id) DO UPDATE SET alive_until = excluded.alive_until
        """,
        id=beat,
        models=to_json(models),
        seconds=seconds,
    )


def leave(db: Connection, beat: str) -> None:
    execute(
        db, "DELETE FROM beats WHERE id = :id OR alive_until < now() - interval '1 day'", id=beat
    )


def alive(db: Connection) -> dict[str, Any]:
    """Each one's models, by its id."""
    rows = query(db, "SELECT id, models FROM beats WHERE alive_until > now() ORDER BY id")
    return {row.id: row.models for row in rows}
