"""Workers' signs of life: which queues they take, and their part of their machine's slots."""

from typing import NamedTuple

from sqlalchemy import ARRAY, Boolean, Column, Connection, ForeignKey, Integer, Table, Text

from agency.store.database import column, execute, query, try_lock
from agency.store.tables import metadata, required

worker_details = Table(
    "worker_details",
    metadata,
    Column("worker", Text, ForeignKey("workers.id", ondelete="CASCADE"), primary_key=True),
    required("machine", Text),
    required("queues", ARRAY(Text)),
    required("deployed", Boolean),
    *(required(name, Integer) for name in ("taken_slots", "free_slots")),
)

_LIVE = "workers JOIN worker_details ON worker = id WHERE alive_until > now()"


class Worker(NamedTuple):
    id: str
    machine: str
    queues: list[str]
    limit: int
    """The calls in flight that its machine may have."""
    deployed: bool
    """False for one of a local stack, which may stop with its command."""


class Staff(NamedTuple):
    """The live workers of one queue."""

    workers: int = 0
    slots: int = 0
    smallest: int = 0
    free_slots: int = 0


def report_alive(db: Connection, worker: Worker, taken: int, free: int, lease: float) -> int:
    """Returns the slots that it may have: its share, as far as its neighbours have let go of it."""
    # Never waited for: a frozen neighbour would cost this worker its leases.
    may_grow = try_lock(db, worker.machine)
    neighbours = query(
        db,
        f"SELECT id, taken_slots FROM {_LIVE} AND machine = :machine AND id <> :id",
        machine=worker.machine,
        id=worker.id,
    )
    limit = max(worker.limit, len(neighbours) + 1)  # One with no slot would hold cards for ever.
    even, extra = divmod(limit, len(neighbours) + 1)
    share = even + (sum(other.id < worker.id for other in neighbours) < extra)
    room = limit - sum(other.taken_slots for other in neighbours) if may_grow else taken
    granted = max(min(share, room), 0)
    execute(
        db,
        """
        WITH alive AS (
            INSERT INTO workers VALUES (:id, :share, now() + :lease * interval '1 s')
            ON CONFLICT (id) DO UPDATE SET (slots, alive_until) = (:share, excluded.alive_until)
        )
        INSERT INTO worker_details VALUES (:id, :machine, :queues, :deployed, :taken, :free)
        ON CONFLICT (worker) DO UPDATE SET (taken_slots, free_slots) = (:taken, :free)
        """,
        id=worker.id,
        machine=worker.machine,
        queues=worker.queues,
        deployed=worker.deployed,
        share=share,
        taken=max(taken, granted),
        free=free,
        lease=lease,
    )
    return granted


def forget(db: Connection, worker: str) -> None:
    """Remove this worker's row, and those of workers long dead."""
    execute(
        db, "DELETE FROM workers WHERE id = :id OR alive_until < now() - interval '1 h'", id=worker
    )


def live(db: Connection) -> list[str]:
    """It reads only what every schema has, because `migrate` asks."""
    return column(db, "SELECT id FROM workers WHERE alive_until > now() ORDER BY id")


def any_deployed(db: Connection) -> bool:
    return bool(query(db, f"SELECT FROM {_LIVE} AND deployed"))


def staff(db: Connection) -> dict[str, Staff]:
    rows = query(
        db,
        "SELECT queue, count(*), sum(slots), min(slots), sum(free_slots) "
        f"FROM (SELECT slots, free_slots, unnest(queues) AS queue FROM {_LIVE}) live GROUP BY 1",
    )
    return {row[0]: Staff._make(row[1:]) for row in rows}
