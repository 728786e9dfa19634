"""What became of each time that a schedule was due."""

from datetime import datetime
from typing import Any, Literal, NamedTuple

from sqlalchemy import JSON, Column, Connection, Index, Table, Text, text

from agency.flow.budget import Ceiling
from agency.store.database import execute, query
from agency.store.scheduling.schedules import of_schedule
from agency.store.tables import Moment, metadata, now, required

State = Literal[
    "starting",
    "carrying",  # Its budget goes first to an earlier job, which had stopped at its own.
    "running",
    "paused",
    "finished",
    "cancelled",
    "carried",
    "nothing_new",
    "skipped",
    "missed",
    "failed",
    "baseline",
    "passed",
    "regression",
    "could_not_run",
]
_OPEN = "state IN ('starting', 'carrying', 'running', 'paused')"

schedule_runs = Table(
    "schedule_runs",
    metadata,
    of_schedule(),
    Column("due_at", Moment, primary_key=True),
    required("id", Text, unique=True),
    required("state", Text),
    *(Column(name, Text) for name in ("note", "carries", "holder")),
    Column("carried_to", JSON),
    now("not_before"),
    Index("open_schedule_runs", "schedule", postgresql_where=text(_OPEN)),
)


class Run(NamedTuple):
    schedule: str
    due_at: datetime
    id: str
    """Of its job or its regression run. It is chosen first, so that no crash can make two."""
    state: State
    note: str | None
    carries: str | None
    carried_to: dict[str, Any] | None
    """The new ceiling of the job that it carries."""

    @property
    def is_named(self) -> bool:
        """Whether anything was started under its id."""
        return self.state not in (
            "carrying",
            "carried",
            "nothing_new",
            "skipped",
            "missed",
            "failed",
        )


_COLUMNS = ", ".join(f"r.{name}" for name in Run._fields)
_JOB_STATE = "(SELECT state FROM jobs WHERE id = r.id)"
_FREE = """not_before <= now()
    AND NOT EXISTS (SELECT FROM beats WHERE id = holder AND id <> :beat AND alive_until > now())"""


def add(
    db: Connection, schedule: str, due_at: datetime, id: str, state: State, note: str | None
) -> None:
    execute(
        db,
        "INSERT INTO schedule_runs (schedule, due_at, id, state, note) "
        "VALUES (:schedule, :due_at, :id, :state, :note) ON CONFLICT (schedule, due_at) DO NOTHING",
        schedule=schedule,
        due_at=due_at,
        id=id,
        state=state,
        note=note,
    )


def move(db: Connection, id: str, state: State, note: str | None = None) -> None:
    moving = "UPDATE schedule_runs SET state = :state, note = :note WHERE id = :id"
    execute(db, moving, id=id, state=state, note=note)


def carry(db: Connection, id: str, job: str, ceiling: Ceiling) -> None:
    saving = "UPDATE schedule_runs SET carries = :job, carried_to = :ceiling WHERE id = :id"
    execute(db, saving, id=id, job=job, ceiling=ceiling.model_dump_json())


def unfinished(db: Connection, schedule: str) -> list[Run]:
    return _runs(db, f"schedule = :schedule AND {_OPEN} ORDER BY due_at", schedule=schedule)


def under_way(db: Connection, schedule: str) -> list[Run]:
    """Not those whose job is paused, or has ended."""
    return _runs(
        db,
        f"schedule = :schedule AND {_OPEN} "
        f"AND coalesce({_JOB_STATE}, state) IN ('starting', 'carrying', 'running')",
        schedule=schedule,
    )


def latest(db: Connection, schedule: str, most: int) -> list[Run]:
    newest = "schedule = :schedule ORDER BY due_at DESC LIMIT :most"
    return _runs(db, newest, schedule=schedule, most=most)


def wanting_attention(db: Connection, beat: str) -> list[Run]:
    """Those that no other beat holds, unless their jobs are as they were last seen."""
    changed = f"{_OPEN} AND {_JOB_STATE} IS DISTINCT FROM state AND {_FREE} ORDER BY not_before"
    return _runs(db, changed, beat=beat)


def take(db: Connection, id: str, beat: str) -> Run | None:
    # The lock comes first, so that the test sees a holder who has only just committed.
    execute(db, "SELECT FROM schedule_runs WHERE id = :id FOR NO KEY UPDATE", id=id)
    rows = query(
        db,
        f"UPDATE schedule_runs r SET holder = :beat WHERE id = :id AND {_OPEN} AND {_FREE} "
        f"RETURNING {_COLUMNS}",
        id=id,
        beat=beat,
    )
    return Run._make(rows[0]) if rows else None


def release(db: Connection, id: str, beat: str, seconds: float) -> None:
    execute(
        db,
        "UPDATE schedule_runs SET holder = NULL, not_before = now() + :seconds * interval '1 s' "
        "WHERE id = :id AND holder = :beat",
        id=id,
        beat=beat,
        seconds=seconds,
    )


def abandoned(db: Connection) -> list[Run]:
    """Those that were never started, or not fully, and that no beat is working on."""
    held = "EXISTS (SELECT FROM beats WHERE id = holder AND alive_until > now())"
    return _runs(db, f"{_OPEN} AND state = 'starting' AND NOT {held}")


def prune(db: Connection, days: float) -> None:
    old = "due_at < now() - :days * interval '1 day'"
    execute(db, f"DELETE FROM schedule_runs WHERE {old} AND NOT {_OPEN}", days=days)


def _runs(db: Connection, condition: str, **values: object) -> list[Run]:
    rows = query(db, f"SELECT {_COLUMNS} FROM schedule_runs r WHERE {condition}", **values)
    return list(map(Run._make, rows))
