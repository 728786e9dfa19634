"""Remove jobs, with the documents and replies that no other job uses."""

from sqlalchemy import Engine

from agency.store import documents, ledger
from agency.store.database import column
from agency.store.reruns import corrections
from agency.store.setup import WATCH, with_checks


def delete_job(database: Engine, job_id: str) -> bool:
    """False if the job is still running, or has calls in flight that the bill must count."""
    with database.begin() as db:
        documents.exclude_submitters(db)
        both = with_checks(job_id)
        used = column(
            db,
            "SELECT document FROM inputs WHERE job = ANY(:both) ORDER BY id FOR UPDATE",
            both=both,
        )
        used += column(db, "SELECT document FROM library WHERE job = :job", job=job_id)
        used += column(db, "SELECT repository FROM jobs WHERE id = :job", job=job_id)
        # Otherwise a dead worker's reservations would be held against the month for ever.
        for each in both:
            ledger.give_up_lost(db, each)
        deleted = column(
            db,
            """
            DELETE FROM jobs WHERE id = ANY(:both) AND state <> 'running'
                AND NOT EXISTS (SELECT FROM jobs WHERE id = ANY(:both) AND state = 'running')
                AND NOT EXISTS (SELECT FROM calls WHERE status = 'open' AND job = ANY(:both))
            RETURNING id
            """,
            both=both,
        )
        documents.drop_unused(db, used)
    return job_id in deleted


def prune_jobs(database: Engine, days: float) -> list[str]:
    """Remove the jobs that finished or were cancelled more than `days` ago."""
    with database.begin() as db:
        old = column(
            db,
            "SELECT id FROM jobs WHERE ended_at < now() - :days * interval '1 day' "
            "AND id IS DISTINCT FROM part_of || :watch ORDER BY id",
            watch=WATCH,
            days=days,
        )
        corrections.outlive(db, old)
    return [job_id for job_id in old if delete_job(database, job_id)]
