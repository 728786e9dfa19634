"""Remove jobs, with the documents and replies that no other job uses."""

from sqlalchemy import Engine

from agency.store.database import column, execute


def delete_job(database: Engine, job_id: str) -> bool:
    """False if the job is still running, or has calls in flight that the bill must count."""
    with database.begin() as db:
        # Excludes submitters, who may be about to point at one of these documents.
        execute(db, "SELECT pg_advisory_xact_lock(hashtext('agency.documents'))")
        documents = column(
            db,
            "SELECT document FROM inputs WHERE job = :job ORDER BY id FOR UPDATE",
            job=job_id,
        )
        deleted = column(
            db,
            """
            DELETE FROM jobs WHERE id = :job AND state <> 'running' AND NOT EXISTS (
                SELECT FROM calls k JOIN cards c ON c.id = k.card
                WHERE k.status = 'open' AND k.job = :job AND c.lease_until > now()
            ) RETURNING id
            """,
            job=job_id,
        )
        execute(
            db,
            """
            DELETE FROM documents d WHERE id = ANY(CAST(:ids AS text[]))
                AND NOT EXISTS (SELECT FROM inputs WHERE document = d.id)
            """,
            ids=documents,
        )
    return bool(deleted)


def prune_jobs(database: Engine, days: float) -> list[str]:
    """Remove the jobs that finished or were cancelled more than `days` ago."""
    with database.begin() as db:
        old = column(
            db,
            "SELECT id FROM jobs WHERE ended_at < now() - :days * interval '1 day' ORDER BY id",
            days=days,
        )
    return [job_id for job_id in old if delete_job(database, job_id)]
