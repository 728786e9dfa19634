"""A job's inputs beside those of the team's earlier jobs on the same files.

The comparison lives in a temporary table, so all of it takes one transaction.
"""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, text

from agency.store.database import allow_slow_work, column, execute, query

PAGE = 2000
MOST_JOBS = 200
SAMPLE = 200
SPARE_INPUTS = 10_000
"""The search goes back through jobs with twice as many inputs as the rerun has, and this many."""

_SEEN = "position >= 0 AND (document IS NOT NULL OR error IS NOT NULL)"
"""An input whose file was never sent says nothing of that file."""


class Line(NamedTuple):
    input: str
    change: str
    was: str | None


def earlier_jobs(db: Connection, job_id: str) -> list[str]:
    """Newest first, each job that was the last to have one of this job's files.

    So a run on one file does not make the rest of its folder new to the next run.
    """
    nearby = query(
        db,
        """
        SELECT id, same_root FROM (
            SELECT e.id, e.created_at, e.root = j.root AS same_root, j.inputs,
                sum(e.inputs) OVER (ORDER BY e.created_at DESC) - e.inputs AS passed
            FROM jobs j, LATERAL (
                SELECT * FROM jobs e
                WHERE team = j.team AND created_at < j.created_at AND part_of IS NULL
                    AND substr(rtrim(e.root, '/') || '/'::bytea, 1, length(rtrim(j.root, '/')) + 1)
                      = substr(rtrim(j.root, '/') || '/'::bytea, 1, length(rtrim(e.root, '/')) + 1)
                ORDER BY created_at DESC LIMIT :most
            ) e
            WHERE j.id = :job AND e.setup->>'rows' = j.setup->>'rows'
        ) found
        WHERE passed <= 2 * inputs + :spare ORDER BY created_at DESC
        """,
        job=job_id,
        most=MOST_JOBS,
        spare=SPARE_INPUTS,
    )
    unsent = "SELECT FROM inputs WHERE job = :job AND document IS NULL AND error IS NULL LIMIT 1"
    if not nearby or query(db, unsent, job=job_id):
        return []
    _join_whole_jobs(db)
    ids = [each.id for each in nearby]
    ages = column(
        db,
        f"""
        SELECT DISTINCT min(array_position(:ids, job)) FROM inputs
        WHERE job = ANY(:ids) AND {_SEEN}
            AND path IN (SELECT path FROM inputs WHERE job = :job)
        GROUP BY path ORDER BY 1
        """,
        job=job_id,
        ids=ids,
    )
    return [ids[age - 1] for age in ages] or [each.id for each in nearby if each.same_root][:1]


def sample_left_out(db: Connection, job_id: str, earlier: Sequence[str]) -> list[bytes]:
    """Paths from all over an earlier job that had many more inputs. None of them is in this one."""
    return column(
        db,
        """
        SELECT (SELECT path FROM inputs WHERE job = e.id AND position = n)
        FROM jobs e, generate_series(0, e.inputs - 1, e.inputs / :sample + 1) n
        WHERE e.id = ANY(:ids) AND e.inputs > :many + 2 * (SELECT inputs FROM jobs WHERE id = :job)
        EXCEPT SELECT path FROM inputs WHERE job = :job
        """,
        job=job_id,
        ids=list(earlier),
        sample=SAMPLE,
        many=SPARE_INPUTS,
    )


def pair(db: Connection, job_id: str, earlier: Sequence[str], with_left_out: bool) -> None:
    """Put each input beside the one that last had its path."""
    wanted = "true" if with_left_out else "path IN (SELECT path FROM inputs WHERE job = :job)"
    execute(
        db,
        f"""
        CREATE TEMPORARY TABLE pairs ON COMMIT DROP AS
        SELECT new.position, new.name, new.document, old.id AS old, old.name AS old_name,
            old.document AS old_document, CASE WHEN new.id IS NULL THEN path END AS old_path,
            CASE WHEN new.id IS NULL OR old.id IS NULL THEN false
                WHEN new.document IS NOT DISTINCT FROM old.document THEN true
                ELSE coalesce((SELECT text FROM documents WHERE id = new.document)
                    = (SELECT text FROM documents WHERE id = old.document), false)
            END AS same
        FROM (SELECT * FROM inputs WHERE job = :job AND position >= 0) new FULL JOIN (
            SELECT DISTINCT ON (path) id, name, path, document FROM inputs
            WHERE job = ANY(:ids) AND {_SEEN} AND {wanted}
            ORDER BY path, array_position(:ids, job)
        ) old USING (path)
        """,
        job=job_id,
        ids=list(earlier),
    )
    execute(db, "CREATE INDEX ON pairs (old) WHERE position IS NULL")


def left_out(db: Connection) -> Iterator[Sequence[Row[*tuple[Any, ...]]]]:
    """In pages, the id and path of each earlier input that the job lacks."""
    yield from _pages(db, "SELECT old, old_path FROM pairs WHERE position IS NULL ORDER BY old")


def disregard(db: Connection, ids: Collection[int]) -> None:
    execute(
        db,
        "DELETE FROM pairs WHERE position IS NULL AND old = ANY(CAST(:ids AS bigint[]))",
        ids=list(ids),
    )


def lines(db: Connection) -> Iterator[Line]:
    """In the job's order, and then what is gone. Content that left one place for another moved."""
    execute(db, "ANALYZE pairs")
    pages = _pages(
        db,
        """
        WITH came AS (
            SELECT position, document, row_number() OVER (PARTITION BY document ORDER BY position)
            FROM pairs WHERE position IS NOT NULL AND NOT same
        ), went AS (
            SELECT old, old_name, old_document AS document,
                row_number() OVER (PARTITION BY old_document ORDER BY old)
            FROM pairs WHERE old IS NOT NULL AND NOT same
        ), moves AS (
            SELECT position, old, old_name FROM came JOIN went USING (document, row_number)
        ), fates AS (
            SELECT p.*, here.old_name AS was, away.old IS NOT NULL AS moved_away
            FROM pairs p LEFT JOIN moves here USING (position)
                LEFT JOIN moves away ON away.old = p.old
        )
        SELECT name, change, was FROM (
            SELECT position, old, name, was, CASE WHEN same THEN 'unchanged'
                WHEN was IS NOT NULL THEN 'renamed'
                WHEN old IS NULL OR moved_away THEN 'new' ELSE 'changed' END AS change
            FROM fates WHERE position IS NOT NULL
            UNION ALL
            SELECT NULL, old, old_name, NULL, 'gone' FROM fates
            WHERE old IS NOT NULL AND NOT moved_away AND (position IS NULL OR was IS NOT NULL)
        ) listed
        ORDER BY position, old
        """,
    )
    return (Line._make(row) for page in pages for row in page)


def _join_whole_jobs(db: Connection) -> None:
    """No index holds paths, and a job outgrows the statistics, so nested loops would take hours."""
    execute(
        db,
        "SET LOCAL enable_hashjoin = on; SET LOCAL enable_mergejoin = on; "
        "SET LOCAL enable_nestloop = off; SET LOCAL work_mem = '32MB'",
    )
    allow_slow_work(db)


def _pages(db: Connection, statement: str) -> Iterator[Sequence[Row[*tuple[Any, ...]]]]:
    with db.execute(text(statement).execution_options(yield_per=PAGE)) as rows:
        yield from rows.partitions(PAGE)
