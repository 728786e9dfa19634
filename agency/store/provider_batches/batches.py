"""Batches at a provider, from the intent to send one until its files have been deleted."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import (
    JSON,
    BigInteger,
    Column,
    Connection,
    Double,
    ForeignKey,
    Index,
    Integer,
    Table,
    Text,
)

from agency.models.model import Model
from agency.store.database import column, execute, query
from agency.store.provider_batches.batch_lanes import hurry
from agency.store.setup import with_checks
from agency.store.tables import Moment, metadata, now, required

batches = Table(
    "batches",
    metadata,
    Column("mark", Text, primary_key=True),
    required("lane", BigInteger, ForeignKey("batch_lanes.id", ondelete="CASCADE")),
    required("model", JSON),
    required("since", Double),
    required("requests", Integer, server_default="0"),
    Column("remote_id", Text),
    now("at"),
    Column("missed_at", Moment),
    Column("missed_revision", Integer),
    Index("batches_by_lane", "lane"),
)


class Batch(NamedTuple):
    mark: str
    model: Model
    since: float
    """When the newest batch before it was created, by the provider's clock."""
    requests: int
    """0 until it is about to be sent."""
    remote_id: str | None
    age: float


def of_lanes(db: Connection, lane_ids: Collection[int]) -> list[Batch]:
    rows = query(
        db,
        "SELECT mark, model, since, requests, remote_id, extract(epoch FROM now() - at)::float "
        "FROM batches WHERE lane = ANY(:ids) ORDER BY at",
        ids=list(lane_ids),
    )
    return [Batch(mark, Model.model_validate(model), *rest) for mark, model, *rest in rows]


def of_cancelled(db: Connection, job_id: str) -> list[Batch]:
    """Nothing unless the job is cancelled. If it is, workers are told to look."""
    is_cancelled = query(db, "SELECT FROM jobs WHERE id = :id AND state = 'cancelled'", id=job_id)
    return of_lanes(db, hurry(db, job_id)) if is_cancelled else []


def begin(db: Connection, lane_id: int, mark: str, model: Model, since: float) -> None:
    execute(
        db,
        "INSERT INTO batches (mark, lane, model, since) VALUES (:mark, :lane, :model, :since)",
        mark=mark,
        lane=lane_id,
        model=model.model_dump_json(),
        since=since,
    )


def announce(db: Connection, mark: str, requests: int) -> bool:
    """Record the intent to send. False if the job has stopped, or another holder has taken over."""
    return bool(
        query(
            db,
            """
            UPDATE batches SET requests = :requests FROM batch_lanes l JOIN jobs j ON j.id = l.job
            WHERE mark = :mark AND l.id = lane AND j.state = 'running' RETURNING mark
            """,
            mark=mark,
            requests=requests,
        )
    )


def record(db: Connection, mark: str, remote_id: str) -> bool:
    """False if it has been given up meanwhile."""
    update = "UPDATE batches SET remote_id = :id, missed_at = NULL WHERE mark = :mark RETURNING 1"
    return bool(query(db, update, mark=mark, id=remote_id))


def remote_ids(db: Connection) -> set[str]:
    return set(column(db, "SELECT remote_id FROM batches WHERE remote_id IS NOT NULL"))


def missed_for(db: Connection, mark: str) -> float:
    """The seconds since the provider's list first lacked it."""
    found = column(
        db,
        "UPDATE batches SET missed_at = coalesce(missed_at, now()) WHERE mark = :mark "
        "RETURNING extract(epoch FROM now() - missed_at)::float",
        mark=mark,
    )
    return float(sum(found))


def missed_before(db: Connection, mark: str, revision: int) -> bool:
    """Whether the job has been resumed since the provider first denied knowing this batch."""
    return column(
        db,
        "UPDATE batches SET missed_revision = coalesce(missed_revision, :revision) "
        "WHERE mark = :mark RETURNING missed_revision < :revision",
        mark=mark,
        revision=revision,
    ) == [True]


def forget(db: Connection, mark: str, only_unannounced: bool = False) -> None:
    """Those of its requests that have no result go back to the queue."""
    execute(
        db,
        "DELETE FROM batches WHERE mark = :mark AND (requests = 0 OR NOT :only)",
        mark=mark,
        only=only_unannounced,
    )


def waiting_for(db: Connection, job_id: str) -> str | None:
    [(trouble, requests)] = query(
        db,
        "SELECT min(trouble), sum(requests) FROM batch_lanes l LEFT JOIN batches ON lane = l.id "
        "WHERE job = ANY(:both)",
        both=with_checks(job_id),
    )
    if trouble or not requests:
        return str(trouble) if trouble else None
    return f"{requests:,} request(s) are in a batch at the provider, which may take 24 hours."
