"""A change of a job's goal: which cards it ends, and which it leaves standing."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection

from agency.store.database import column, execute, query
from agency.store.jobs import Job
from agency.teams.parts import GOAL, USER


class Fate(NamedTuple):
    card: int
    step: str
    goal: str
    kept: bool
    reason: str | None


def lock(db: Connection, job_id: str) -> tuple[datetime, int]:
    """Returns the time, and a number that lies between the old cards' ids and the new ones'."""
    execute(db, "SELECT FROM inputs WHERE job = :job ORDER BY id FOR NO KEY UPDATE", job=job_id)
    [(now, boundary)] = query(db, "SELECT now(), nextval('card_ids')")
    return now, boundary


def supersede(
    db: Connection, job_id: str, going_on: Sequence[str], reusable: Sequence[str]
) -> None:
    """End the job's cards, but for two sorts, on which the new plan decides.

    All cards of the roles in `going_on` stay, and of the `reusable` roles, those that passed
    cleanly and rest on no other. Holders keep their leases, so that their calls are settled.
    """
    execute(
        db,
        """
        WITH old AS (
            SELECT c.id, c.state FROM inputs i JOIN cards c ON c.input_id = i.id
            WHERE job = :job AND (position >= 0 OR ended_at IS NULL)
                AND code IS DISTINCT FROM 'superseded'
                AND (final OR NOT (role = ANY(:going_on) OR role = ANY(:reusable) AND position >= 0
                    AND needs = '{}' AND state IN ('passed', 'done') AND code IS NULL))
            ORDER BY c.id FOR NO KEY UPDATE OF c
        ), ended AS (
            UPDATE cards c SET state = 'failed', code = 'superseded', reason = :reason,
                final = false, due_at = NULL, starved = false, version = version + 1
            FROM old WHERE c.id = old.id
        )
        INSERT INTO decisions (card, before, after, reason)
        SELECT id, state, 'failed', :reason FROM old
        """,
        job=job_id,
        going_on=list(going_on),
        reusable=list(reusable),
        reason="It is done again for the new goal.",
    )


def start_again(db: Connection, job_id: str) -> Counter[str]:
    """Have the inputs wait for admission, and drop an unfinished overview. Returns the counts."""
    statuses = column(
        db,
        """
        WITH dropped AS (
            UPDATE inputs SET status = 'cancelled', ended_at = now()
            WHERE job = :job AND position < 0 AND ended_at IS NULL
        )
        UPDATE inputs i SET status = 'pending', ended_at = NULL FROM inputs old
        WHERE i.job = :job AND old.id = i.id AND i.position >= 0 AND i.document IS NOT NULL
        RETURNING old.status
        """,
        job=job_id,
    )
    return Counter({status: -count for status, count in Counter(statuses).items()})


def record_goal(db: Connection, job_id: str, version: int, goal: str) -> None:
    execute(
        db,
        "INSERT INTO blackboard (scope, job, author, key, version, value) "
        "VALUES ('project', :job, :author, :key, :version, :goal)",
        job=job_id,
        author=USER,
        key=GOAL,
        version=version,
        goal=goal,
    )


def replace_input(db: Connection, job_id: str, goal: str, document: str) -> list[str]:
    """Where the goal is the one input. Returns the document that it had."""
    return column(
        db,
        """
        UPDATE inputs i SET name = :goal, document = :document FROM inputs old
        WHERE i.job = :job AND old.id = i.id AND i.position = 0 RETURNING old.document
        """,
        job=job_id,
        goal=goal,
        document=document,
    )


def fates(db: Connection, job: Job, most: int) -> tuple[Counter[bool], list[Fate]]:
    """Of the cards that stood when the goal last changed: how many were kept, and the first."""
    last = job.setup.earlier[-1]
    rows = query(
        db,
        """
        SELECT count(*) FILTER (WHERE kept) OVER (), count(*) OVER (), * FROM (
            SELECT c.id, step, goal, code IS DISTINCT FROM 'superseded' AS kept, c.reason
            FROM inputs i JOIN cards c ON c.input_id = i.id
            WHERE job = :job AND position >= 0 AND c.id < :boundary
        ) old
        WHERE kept OR EXISTS (
            SELECT FROM decisions WHERE card = old.id AND after = 'failed' AND at >= :since
        )
        ORDER BY id LIMIT :most
        """,
        job=job.id,
        boundary=last.boundary,
        since=last.until,
        most=most,
    )
    kept, total = rows[0][:2] if rows else (0, 0)
    return Counter({True: kept, False: total - kept}), [Fate._make(row[2:]) for row in rows]
