"""How far a job has got, what it has spent, and what holds it up."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection

from agency.store.database import column, query
from agency.store.jobs import no_such_job
from agency.store.provider_batches import batches
from agency.store.setup import WATCH


@dataclass(frozen=True)
class Summary:
    id: str
    team: str
    state: str
    pause_code: str | None
    pause_reason: str | None
    created_at: datetime
    inputs: int
    done: int
    needs_human: int
    failed: int
    cancelled: int
    gated: int
    calls: int
    tokens: int
    cached_tokens: int
    """Those of the tokens that a provider read from its prompt cache."""
    cost: float | None
    in_flight: int
    reused: int
    """Replies that took no call."""

    @property
    def ended(self) -> int:
        return self.done + self.needs_human + self.failed + self.cancelled

    @property
    def at_rest(self) -> int:
        return self.ended + self.gated

    @property
    def is_working(self) -> bool:
        """A job that has stopped may still have calls out."""
        return self.state == "running" or bool(self.in_flight)


_SUMMARY = f"""
    SELECT j.id, team, state, pause_code, pause_reason, created_at,
        inputs, done, needs_human, failed, cancelled,
        (SELECT count(*) FROM inputs WHERE job = j.id AND status = 'gated'), s.*, (
            SELECT coalesce(sum(replies), 0)::bigint FROM reuse_counts
            WHERE job IN (j.id, j.id || '{WATCH}')
        )
    FROM jobs j, LATERAL (
        SELECT coalesce(sum(calls), 0)::bigint, coalesce(sum(tokens), 0)::bigint,
            coalesce(sum(cached_tokens), 0)::bigint,
            CASE WHEN NOT EXISTS (
                SELECT FROM json_each(j.setup->'models') WHERE value->>'price' IS NULL
            ) THEN coalesce(sum(cost), 0)::float END,
            -- A paused job's batches may be out for hours, and nobody should wait for them.
            CASE WHEN state = 'paused'
                AND EXISTS (SELECT FROM batch_lanes WHERE job IN (j.id, j.id || '{WATCH}'))
            THEN 0 ELSE coalesce(sum(held_calls), 0)::bigint END
        FROM spending WHERE job IN (j.id, j.id || '{WATCH}')
    ) s
"""


def summary(db: Connection, job_id: str) -> Summary:
    rows = query(db, _SUMMARY + "WHERE j.id = :id", id=job_id)
    if not rows:
        raise no_such_job(job_id)
    return Summary(*rows[0])


def recent(db: Connection, most: int) -> list[Summary]:
    newest = """WHERE j.id IN (
        SELECT id FROM jobs WHERE part_of IS NULL ORDER BY created_at DESC LIMIT :most
    )"""
    rows = query(db, f"{_SUMMARY} {newest} ORDER BY created_at", most=most)
    return [Summary(*row) for row in rows]


def waiting_for(db: Connection, job_id: str) -> str | None:
    """Why a running job is held up, if it is."""
    [reason] = column(
        db,
        """
        SELECT CASE WHEN NOT EXISTS (SELECT FROM workers WHERE alive_until > now())
            THEN 'No worker is running.'
            WHEN NOT EXISTS (SELECT FROM inputs WHERE job = :id AND status = 'running') THEN (
                SELECT 'Some files have not been sent. If their command has ended: agency resume '
                    || j.id
                FROM jobs j WHERE j.id = :id AND CASE
                    -- No index holds the unsent inputs, so the counts save a look at every one.
                    WHEN done + needs_human + failed + cancelled < inputs THEN EXISTS (
                        SELECT FROM inputs
                        WHERE job = :id AND status = 'pending' AND document IS NULL
                    ) END
            )
            ELSE (
                SELECT c.reason FROM inputs i JOIN cards c ON c.input_id = i.id
                WHERE i.job = :id AND i.status = 'running'
                    AND c.code IN ('provider_wait', 'transport_error')
                LIMIT 1
            ) END
        """,
        id=job_id,
    )
    return str(reason) if reason else batches.waiting_for(db, job_id)
