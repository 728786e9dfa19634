"""Pages of jobs and inputs. Each query reads little more than it shows."""

from typing import NamedTuple

from sqlalchemy import Connection, Index, text

from agency.store import tables
from agency.store.database import column, query
from agency.store.inputs import COLUMNS, Input

Index(
    "listed_jobs",
    tables.jobs.c.created_at,
    tables.jobs.c.id,
    postgresql_where=text("part_of IS NULL"),
)
Index(
    "inputs_by_ending",
    *(tables.inputs.c[name] for name in ("job", "status", "position")),
    postgresql_where=text("ended_at IS NOT NULL"),
)

ENDINGS = ("done", "needs_human", "failed", "cancelled")


class Wanted(NamedTuple):
    """Which of a job's inputs to list."""

    status: str = ""
    name: str = ""
    """Some of it, in any case."""

    @property
    def condition(self) -> str:
        """On `inputs i`, with the values of `_asdict`. Each status has an index of its own."""
        parts = ["i.position >= 0"]
        if self.status:
            parts.append("i.status = :status")
            parts += ["i.ended_at IS NOT NULL"] * (self.status in ENDINGS)
        if self.name:
            parts.append("strpos(lower(i.name), lower(:name)) > 0")
        return " AND ".join(parts)


def job_ids(db: Connection, state: str, before: str, most: int) -> list[str]:
    """Newest first, from after the job `before`."""
    older = "(created_at, id) < (SELECT created_at, id FROM jobs WHERE id = :before)"
    return column(
        db,
        f"""
        SELECT id FROM jobs WHERE part_of IS NULL AND (state = :state OR :state = '')
            AND {older if before else "true"}
        ORDER BY created_at DESC, id DESC LIMIT :most
        """,
        state=state,
        before=before,
        most=most,
    )


def revision(db: Connection, job_id: str) -> int | None:
    return next(iter(column(db, "SELECT revision FROM jobs WHERE id = :id", id=job_id)), None)


def inputs_page(db: Connection, job_id: str, wanted: Wanted, skip: int, most: int) -> list[Input]:
    rows = query(
        db,
        f"SELECT {COLUMNS} FROM inputs i WHERE job = :job AND {wanted.condition} "
        "ORDER BY position OFFSET :skip LIMIT :most",
        job=job_id,
        skip=skip,
        most=most,
        **wanted._asdict(),
    )
    return list(map(Input._make, rows))


def document_named(db: Connection, job_id: str, name: str) -> str | None:
    found = column(
        db,
        "SELECT document FROM inputs WHERE job = :job AND position >= 0 AND name = :name LIMIT 1",
        job=job_id,
        name=name,
    )
    return next(iter(found), None)
