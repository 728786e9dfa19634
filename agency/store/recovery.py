"""What the sweep reads and writes: the slots there are, and cards that nobody is moving."""

from collections.abc import Collection
from enum import StrEnum
from typing import NamedTuple

from sqlalchemy import Connection

from agency.store.cards import Ready, as_ready
from agency.store.database import column, execute, query, try_lock
from agency.store.provider_batches import batch_lanes
from agency.store.reruns.twins import TWIN

_NOT_HELD_BACK = f"(code IS DISTINCT FROM '{TWIN}' OR due_at <= now())"
"""A card that waits for its twin neither keeps a job going nor is woken by `resume`."""


class Situation(StrEnum):
    ABANDONED = "abandoned"
    """Its lease has run out."""
    OUT = "out"
    """Held by a worker, or on its way to one."""
    OVERDUE = "overdue"
    UNSENT = "unsent"
    UNCLAIMED = "unclaimed"
    """Sent more than a lease ago."""
    LATER = "later"


class Sighting(NamedTuple):
    id: int
    job: str
    situation: Situation
    crashes: int
    version: int


def total_slots(db: Connection) -> int:
    return sum(_slots(db))


def worker_size(db: Connection) -> int:
    """The slots of the smallest worker, or 0 if none is alive."""
    return min(_slots(db), default=0)


def _slots(db: Connection) -> list[int]:
    return column(db, "SELECT slots FROM workers WHERE alive_until > now()")


def take_turn(db: Connection) -> bool:
    """Only one sweep runs at a time."""
    return try_lock(db, "agency.sweep")


def look(
    db: Connection, job_ids: Collection[str], lease: float, resend: Collection[str]
) -> list[Sighting]:
    """These jobs' cards that need attention, and all that have outlived a crash.

    Only cards of the kinds in `resend` count as unclaimed. Others may simply be queued.
    """
    rows = query(
        db,
        """
        SELECT * FROM (
            SELECT c.id, j.id AS job, CASE
                WHEN lease_until < now() THEN 'abandoned'
                WHEN lease_until IS NOT NULL THEN 'out'
                WHEN deadline <= now() THEN 'overdue'
                WHEN due_at > now() THEN 'later'
                WHEN sent_at IS NULL THEN 'unsent'
                WHEN sent_at >= now() - :lease * interval '1 s' THEN 'out'
                WHEN kind = ANY(:resend) THEN 'unclaimed'
                ELSE 'later' END AS situation, crashes, version
            FROM jobs j JOIN inputs i ON i.job = j.id JOIN cards c ON c.input_id = i.id
            WHERE j.id = ANY(:jobs) AND j.state = 'running' AND i.status = 'running'
                AND due_at IS NOT NULL AND NOT starved
        ) live WHERE situation NOT IN ('out', 'later') OR crashes > 0 ORDER BY id
        """,
        jobs=list(job_ids),
        lease=lease,
        resend=list(resend),
    )
    return [Sighting(id, job, Situation(found), *counts) for id, job, found, *counts in rows]


def take_back(db: Connection, ids: Collection[int]) -> None:
    """End leases that ran out. The version stays, so a late holder's reply can still be used."""
    execute(
        db,
        """
        WITH taken AS (
            UPDATE cards SET lease_until = NULL, sent_at = NULL, crashes = crashes + 1
            WHERE id = ANY(ARRAY(
                SELECT id FROM cards WHERE id = ANY(:ids) AND lease_until < now()
                FOR NO KEY UPDATE SKIP LOCKED
            ))
            RETURNING id, state
        )
        INSERT INTO decisions (card, before, after, reason)
        SELECT id, state, state, 'Its worker stopped answering, so it was taken back.' FROM taken
        """,
        ids=list(ids),
    )


def stamp(db: Connection, ids: Collection[int]) -> list[Ready]:
    rows = query(
        db,
        """
        UPDATE cards SET sent_at = now() WHERE id = ANY(ARRAY(
            SELECT id FROM cards WHERE id = ANY(:ids) AND lease_until IS NULL AND due_at <= now()
            FOR NO KEY UPDATE SKIP LOCKED
        ))
        RETURNING id, kind, input_id, priority
        """,
        ids=list(ids),
    )
    return as_ready(rows)


def starved_for(db: Connection, job_id: str) -> str | None:
    """The reason, if every card of the job that could run waits for a higher ceiling."""
    due = f"""
        FROM inputs i JOIN cards c ON c.input_id = i.id
        WHERE i.job = :job AND i.status = 'running' AND due_at IS NOT NULL AND {_NOT_HELD_BACK}
    """
    [reason] = column(
        db,
        f"SELECT CASE WHEN NOT EXISTS (SELECT {due} AND NOT starved) "
        f"THEN (SELECT min(reason) {due}) END",
        job=job_id,
    )
    return reason  # type: ignore[no-any-return]


def waits_at_gates(db: Connection, job_id: str) -> bool:
    """Whether only a human can move the job on. If so, the job's row is locked."""
    only_gated = """
        SELECT FROM jobs WHERE id = :job
            AND EXISTS (SELECT FROM inputs WHERE job = :job AND status = 'gated')
            AND NOT EXISTS (SELECT FROM inputs WHERE job = :job AND status = 'running')
            AND NOT EXISTS (SELECT FROM inputs WHERE job = :job AND status = 'pending')
        FOR NO KEY UPDATE
    """
    # Twice, because the first look cannot see an answer that it had to wait for.
    return all(query(db, only_gated, job=job_id) for _ in range(2))


def wake(db: Connection, job_id: str) -> None:
    """Let a resumed job's cards run at once, with their deadlines counted afresh."""
    execute(
        db,
        f"""
        UPDATE cards SET starved = false, sent_at = NULL, due_at = now(),
            deadline = now() + time_limit * interval '1 s'
        WHERE id = ANY(ARRAY(
            SELECT c.id FROM inputs i JOIN cards c ON c.input_id = i.id
            WHERE i.job = :job AND i.status = 'running' AND due_at IS NOT NULL AND {_NOT_HELD_BACK}
            ORDER BY i.id, c.id FOR NO KEY UPDATE OF i, c
        ))
        """,
        job=job_id,
    )
    batch_lanes.hurry(db, job_id)
