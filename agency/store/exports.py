"""When a job's results were last written out, and which rows have changed since."""

from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import BigInteger, Column, Connection, Table

from agency.store.database import column, execute, query
from agency.store.tables import Moment, metadata, of_job, required

exports = Table(
    "exports",
    metadata,
    of_job(),
    required("as_of", Moment),
)

# While an input is open again, it has no time of its own that would show the change.
reopenings = Table(
    "reopenings",
    metadata,
    of_job(),
    Column("input_id", BigInteger, primary_key=True),
    required("at", Moment),
)


class Changes(NamedTuple):
    rows: int
    first: list[str]
    """The names of some of them, in input order."""


def moment(db: Connection, job_id: str, lag: timedelta) -> datetime:
    """What ended before this will be in an export that begins now."""
    [at] = column(
        db,
        "SELECT CASE WHEN EXISTS (SELECT FROM inputs WHERE job = :job AND status = 'running') "
        "THEN now() - :lag ELSE now() END",
        job=job_id,
        lag=lag,
    )
    return at  # type: ignore[no-any-return]


def record(db: Connection, job_id: str, as_of: datetime) -> None:
    execute(
        db,
        "INSERT INTO exports SELECT id, :as_of FROM jobs WHERE id = :job "
        "ON CONFLICT (job) DO UPDATE SET as_of = excluded.as_of",
        job=job_id,
        as_of=as_of,
    )


def changes(db: Connection, job_id: str, most: int) -> Changes:
    if not (exported := column(db, "SELECT as_of FROM exports WHERE job = :job", job=job_id)):
        return Changes(0, [])
    # A whole large job may have ended since, so the count reads only an index.
    [(rows, first)] = query(
        db,
        """
        WITH reopened AS (
            SELECT position, name FROM reopenings r JOIN inputs i ON i.id = r.input_id
            WHERE r.job = :job AND r.at > :as_of AND i.ended_at IS NULL AND position >= 0
        )
        SELECT (SELECT count(*) FROM reopened)
            + (SELECT count(*) FROM inputs WHERE job = :job AND ended_at > :as_of)
            - (SELECT count(*) FROM inputs WHERE job = :job AND ended_at > :as_of AND position < 0),
            ARRAY(
                SELECT name FROM (
                    SELECT * FROM reopened UNION ALL (
                        SELECT position, name FROM inputs
                        WHERE job = :job AND ended_at > :as_of AND position >= 0
                        ORDER BY position LIMIT :most
                    )
                ) changed ORDER BY position LIMIT :most
            )
        """,
        job=job_id,
        as_of=exported[0],
        most=most,
    )
    return Changes(rows, first)
