"""The work that is waiting. It reads only admitted inputs' cards, however many are stored."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Column, Connection, Index, Table, Text, text

from agency.store import tables
from agency.store.database import column, execute, query, take_lock
from agency.store.provider_batches.batch_queue import IN_BATCH
from agency.store.tables import metadata, now

Index("paused_jobs", tables.jobs.c.id, postgresql_where=text("state = 'paused'"))

episodes = Table("episodes", metadata, Column("key", Text, primary_key=True), now("since"))

# Two branches, so that each has its index. Nobody is shown a part, or would resume it.
_OPEN_JOBS = """(
    SELECT * FROM jobs WHERE state = 'running'
    UNION ALL SELECT * FROM jobs WHERE state = 'paused' AND part_of IS NULL
) j"""
_LAST_END = "(SELECT max(ended_at) FROM inputs WHERE job = j.id AND ended_at IS NOT NULL)"


class OpenJob(NamedTuple):
    id: str
    revision: int
    pause_code: str | None
    inputs: int
    """Those that have not ended."""
    idle_seconds: float
    """Since the job began, or an input last ended."""
    lacks_files: bool
    batch_trouble_seconds: float
    """For which the provider's batch API has refused it, or has not answered."""


class Pile(NamedTuple):
    """One job's cards for one kind of role."""

    job: str
    kind: str
    ready: int
    held: int
    delayed: int
    batched: int
    paused: int
    failing: int
    """Those whose last call the provider did not answer."""
    oldest_seconds: float
    """Since the oldest became ready for its turn."""


def open_jobs(db: Connection) -> list[OpenJob]:
    rows = query(
        db,
        f"""
        SELECT id, revision, pause_code, inputs - done - needs_human - failed - cancelled,
            extract(epoch FROM now() - greatest(created_at, {_LAST_END}))::float,
            CASE WHEN state = 'paused' OR done + needs_human + failed + cancelled = inputs
                OR EXISTS (SELECT FROM inputs WHERE job = j.id AND status = 'running')
                OR EXISTS (
                    SELECT FROM inputs
                    WHERE job = j.id AND status = 'pending' AND document IS NOT NULL
                ) THEN false
            ELSE EXISTS (SELECT FROM inputs WHERE job = j.id AND status = 'pending') END,
            (
                SELECT coalesce(extract(epoch FROM now() - min(troubled_at)), 0)::float
                FROM batch_lanes WHERE job = j.id
            )
        FROM {_OPEN_JOBS} ORDER BY id
        """,
    )
    return list(map(OpenJob._make, rows))


def piles(db: Connection) -> list[Pile]:
    rows = query(
        db,
        f"""
        SELECT job, kind, count(*) FILTER (WHERE place = 'ready'),
            count(*) FILTER (WHERE place = 'held'), count(*) FILTER (WHERE place = 'delayed'),
            count(*) FILTER (WHERE place = 'batched'), count(*) FILTER (WHERE place = 'paused'),
            count(*) FILTER (WHERE code IN ('provider_wait', 'transport_error')),
            greatest(extract(epoch FROM now() - min(due_at)), 0)::float
        FROM (
            SELECT i.job, kind, code, due_at, CASE
                WHEN lease_until > now() THEN 'held'
                WHEN starved OR j.state = 'paused' THEN 'paused'
                WHEN due_at > now() AND code = '{IN_BATCH}' THEN 'batched'
                WHEN due_at > now() THEN 'delayed'
                ELSE 'ready' END AS place
            FROM {_OPEN_JOBS} JOIN inputs i ON i.job = j.id JOIN cards c ON c.input_id = i.id
            WHERE i.status = 'running' AND due_at IS NOT NULL
        ) live GROUP BY 1, 2 ORDER BY 1, 2
        """,
    )
    return list(map(Pile._make, rows))


def failing_for(db: Connection, job_id: str) -> float:
    """The seconds for which none of the job's calls has been answered, from the first failure."""
    [seconds] = column(
        db,
        """
        WITH recent AS (
            SELECT k.status, k.at + coalesce(k.latency, 0) * interval '1 s' AS ended_at
            FROM inputs i JOIN cards c ON c.input_id = i.id JOIN calls k ON k.card = c.id
            WHERE i.job = :job AND i.status = 'running'
        )
        SELECT coalesce(extract(epoch FROM now() - min(ended_at)), 0)::float FROM recent
        WHERE status IN ('error', 'lost') AND ended_at > greatest(
            '-infinity',
            (SELECT max(ended_at) FROM recent WHERE status IN ('ok', 'bad_reply', 'late')),
            (
                SELECT ended_at FROM inputs
                WHERE job = :job AND ended_at IS NOT NULL AND status = 'done'
                ORDER BY ended_at DESC LIMIT 1
            )
        )
        """,
        job=job_id,
    )
    return float(seconds)


def exclude_checkers(db: Connection) -> None:
    take_lock(db, "agency.health")


def keep_episodes(db: Connection, keys: Collection[str]) -> None:
    """End every other episode, so that its trouble is news if it comes again."""
    execute(db, "DELETE FROM episodes WHERE key <> ALL(:keys)", keys=list(keys))


def begin_episode(db: Connection, key: str) -> str | None:
    """The time at which it began, or None if it was under way."""
    began = column(
        db,
        "INSERT INTO episodes (key) VALUES (:key) ON CONFLICT DO NOTHING RETURNING since",
        key=key,
    )
    return began[0].isoformat() if began else None
