"""Lanes: one for each model of a job that uses batches, tended by one worker at a time."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import (
    BigInteger,
    Column,
    Connection,
    ForeignKey,
    Identity,
    Integer,
    Table,
    Text,
    UniqueConstraint,
)

from agency.store.database import column, execute, query
from agency.store.setup import with_checks
from agency.store.tables import Moment, metadata, now, required

batch_lanes = Table(
    "batch_lanes",
    metadata,
    Column("id", BigInteger, Identity(), primary_key=True),
    required("job", Text, ForeignKey("jobs.id", ondelete="CASCADE")),
    *(required(name, Text) for name in ("alias", "kind")),
    now("due_at"),
    now("lease_until"),
    required("failures", Integer, server_default="0"),
    Column("trouble", Text),
    Column("troubled_at", Moment),
    *(Column(name, BigInteger) for name in ("most_bytes", "most_tokens")),
    UniqueConstraint("job", "alias", name="one_lane"),
)


class Lane(NamedTuple):
    id: int
    job: str
    alias: str
    failures: int
    """Since a batch last came back."""
    most_bytes: int | None
    most_tokens: int | None
    """Both only where the provider takes less than it documents. Tokens are over all batches."""
    state: str
    revision: int
    """Both of its job."""


def open_lane(db: Connection, job_id: str, alias: str, kind: str) -> int:
    """Only workers of that kind of role tend it, for only they are sure to have the model's key."""
    [lane_id] = column(
        db,
        "INSERT INTO batch_lanes (job, alias, kind) VALUES (:job, :alias, :kind) "
        "ON CONFLICT (job, alias) DO UPDATE SET kind = :kind RETURNING id",
        job=job_id,
        alias=alias,
        kind=kind,
    )
    return int(lane_id)


def claim(db: Connection, kinds: Collection[str], lease: float, most: int) -> list[Lane]:
    rows = query(
        db,
        """
        UPDATE batch_lanes l SET lease_until = now() + :lease * interval '1 s' FROM jobs j
        WHERE j.id = l.job AND l.id = ANY(ARRAY(
            SELECT id FROM batch_lanes
            WHERE due_at <= now() AND lease_until <= now() AND kind = ANY(:kinds)
            ORDER BY due_at LIMIT :most FOR NO KEY UPDATE SKIP LOCKED
        ))
        RETURNING l.id, job, alias, failures, most_bytes, most_tokens, state, revision
        """,
        kinds=list(kinds),
        lease=lease,
        most=most,
    )
    return list(map(Lane._make, rows))


def renew(db: Connection, lane_ids: Collection[int], lease: float) -> None:
    execute(
        db,
        """
        UPDATE batch_lanes SET lease_until = now() + :lease * interval '1 s' WHERE id = ANY(ARRAY(
            SELECT id FROM batch_lanes WHERE id = ANY(:ids) AND lease_until > clock_timestamp()
            FOR NO KEY UPDATE SKIP LOCKED
        ))
        """,
        ids=list(lane_ids),
        lease=lease,
    )


def rest(db: Connection, lane: Lane, seconds: float, trouble: str | None) -> None:
    """Give the lane back, with what was learnt. It goes once its job has no more use for it."""
    execute(
        db,
        """
        UPDATE batch_lanes SET due_at = now() + :seconds * interval '1 s', lease_until = now(),
            failures = :failures, most_bytes = :most_bytes, most_tokens = :most_tokens,
            trouble = :trouble,
            troubled_at = CASE WHEN :troubled THEN coalesce(troubled_at, now()) END
        WHERE id = :id
        """,
        seconds=seconds,
        trouble=trouble,
        troubled=bool(trouble),
        **lane._asdict(),
    )
    execute(
        db,
        """
        DELETE FROM batch_lanes WHERE id = :id
            AND EXISTS (SELECT FROM jobs WHERE id = job AND state <> 'running')
            AND NOT EXISTS (SELECT FROM batches WHERE lane = :id)
            AND NOT EXISTS (SELECT FROM batch_requests WHERE lane = :id)
        """,
        id=lane.id,
    )


def hurry(db: Connection, job_id: str) -> list[int]:
    """Make the lanes of a job and of its checks due at once. Returns them."""
    return column(
        db,
        "UPDATE batch_lanes SET due_at = now(), failures = 0 WHERE job = ANY(:both) RETURNING id",
        both=with_checks(job_id),
    )
