"""Which of a job's inputs its probes and its sceptic may look at."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Connection

from agency.flow.notes import SCEPTIC
from agency.store.database import column, query
from agency.store.jobs import Job
from agency.store.setup import WATCH
from agency.teams.parts import USER

_PAID = """(
    SELECT true FROM cards c, LATERAL (SELECT FROM calls WHERE card = c.id LIMIT 1) k
    WHERE input_id = i.id LIMIT 1
)"""


class Subject(NamedTuple):
    id: int
    document: str
    canary: bool


def count_replayed(db: Connection, job_id: str) -> int:
    """The inputs that reused every reply. They have had their chance of a check."""
    [count] = column(
        db,
        f"""
        SELECT count(*) FROM inputs i
        WHERE EXISTS (SELECT FROM reuse_counts WHERE job = :job)
            AND job = :job AND position >= 0 AND {_PAID} IS NULL
        """,
        job=job_id,
    )
    return int(count)


def draw_paid(db: Connection, job_id: str, seed: str, most: int) -> list[Subject]:
    rows = query(
        db,
        f"""
        SELECT * FROM (
            SELECT id, document, canary FROM inputs
            WHERE job = :job AND position >= 0 AND status = 'done'
            ORDER BY md5(job || :seed || position) OFFSET 0
        ) i WHERE {_PAID} LIMIT :most
        """,
        job=job_id,
        seed=seed,
        most=most,
    )
    return list(map(Subject._make, rows))


def refuted_before(db: Connection, job: Job) -> list[Subject]:
    """Reuse brings back the work as it first passed, so its refutation has to come back too."""
    rows = query(
        db,
        """
        SELECT twin.* FROM (
            SELECT DISTINCT document
            FROM jobs j JOIN inputs i ON i.job = j.id JOIN cards c ON c.input_id = i.id
            WHERE j.team = :team AND j.id = j.part_of || :watch
                AND c.step = :sceptic AND json_array_length(c.comments) > 0
        ) refuted, LATERAL (
            SELECT id, document, canary FROM inputs
            WHERE document = refuted.document AND job = :job AND status = 'done' LIMIT :most
        ) twin
        WHERE EXISTS (SELECT FROM reuse_counts WHERE job = :job)
        """,
        job=job.id,
        team=job.setup.team.name,
        watch=WATCH,
        sceptic=SCEPTIC,
        most=job.setup.team.watch.most_checks,
    )
    return list(map(Subject._make, rows))


def passed_by_a_reviewer(db: Connection, input_ids: Collection[int]) -> dict[int, list[int]]:
    """By input, its cards. An input on which a human has ruled is left alone."""
    rows = query(
        db,
        """
        SELECT input_id, array_agg(DISTINCT c.id) FILTER (WHERE content->>'verdict' = 'pass')
        FROM cards c JOIN messages m ON m.card = c.id
        WHERE input_id = ANY(:ids) AND state = 'done' AND type = 'review'
        GROUP BY 1 HAVING bool_and(sender <> :user)
        """,
        ids=list(input_ids),
        user=USER,
    )
    return {input_id: ids for input_id, ids in rows if ids}
