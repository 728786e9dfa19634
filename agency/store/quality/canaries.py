"""How the inputs on a canary have fared, beside the others of the same jobs."""

from typing import NamedTuple

from sqlalchemy import Connection

from agency.store.database import column, execute, query
from agency.store.quality.versions import Step

_ITS_JOBS = """
    SELECT id FROM jobs WHERE team = :team AND created_at >= :since
        AND setup->'canary'->'team'->>'version' = :version
"""


class Fared(NamedTuple):
    inputs: int = 0
    done: int = 0
    reworked: int = 0
    tokens: int = 0


def teams(db: Connection) -> list[str]:
    """Those with a canary out."""
    return column(
        db,
        """
        SELECT team FROM (
            SELECT DISTINCT ON (team) team, action FROM releases ORDER BY team DESC, id DESC
        ) latest WHERE action = 'canary'
        """,
    )


def fared(db: Connection, team: str, canary: Step) -> tuple[Fared, Fared]:
    """On the released version, and on the canary. An unreadable file says nothing of either.

    A reused reply counts at what it once took, or the version that had run before would seem free.
    """
    rows = query(
        db,
        f"""
        SELECT canary, count(*), count(*) FILTER (WHERE status = 'done'),
            count(*) FILTER (WHERE rounds > 1), sum(tokens)::bigint
        FROM ({_ITS_JOBS}) j JOIN inputs i ON i.job = j.id, LATERAL (
            SELECT max(round) AS rounds, sum(k.tokens) AS tokens
            FROM cards c, LATERAL (
                SELECT tokens FROM calls WHERE card = c.id
                UNION ALL SELECT tokens FROM reuses WHERE card = c.id
            ) k WHERE input_id = i.id
        ) used
        WHERE ended_at IS NOT NULL AND status <> 'cancelled' AND position >= 0
            AND tokens IS NOT NULL
        GROUP BY 1
        """,
        team=team,
        since=canary.at,
        version=canary.version,
    )
    arms = {row[0]: Fared._make(row[1:]) for row in rows}
    return arms.get(False, Fared()), arms.get(True, Fared())


def withdraw(db: Connection, team: str, canary: Step) -> None:
    """Its inputs that have not begun go to their job's released version."""
    execute(
        db,
        f"""
        UPDATE inputs SET canary = false WHERE id = ANY(ARRAY(
            SELECT id FROM inputs i WHERE job = ANY(ARRAY({_ITS_JOBS} AND ended_at IS NULL))
                AND canary AND status = 'pending'
                AND NOT EXISTS (SELECT FROM cards WHERE input_id = i.id)
            ORDER BY id FOR NO KEY UPDATE
        ))
        """,
        team=team,
        since=canary.at,
        version=canary.version,
    )
