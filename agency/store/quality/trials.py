"""The jobs that try a run's cases: how they stand, and the effort that each input took."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Connection

from agency.store import summaries
from agency.store.database import column, execute, query
from agency.store.summaries import Summary

_CARDS = """
    jobs j JOIN inputs i ON i.job = j.id AND j.part_of = :run JOIN cards c ON c.input_id = i.id
"""


class Work(NamedTuple):
    """Of an input's cards on which a model was called."""

    cards: int = 0
    reworked: int = 0
    rounds: int = 0
    hand_offs: int = 0


class Use(NamedTuple):
    input_id: int
    role: str
    model: str
    tokens: int
    cost: float | None
    replies: int
    bad_replies: int


def jobs_of(db: Connection, run_id: str) -> list[Summary]:
    ids = column(db, "SELECT id FROM jobs WHERE part_of = :run ORDER BY id", run=run_id)
    return [summaries.summary(db, job_id) for job_id in ids]


def repoint(db: Connection, job_id: str, input: Path, library: Sequence[Path]) -> None:
    """Say where the files that have not been sent are now."""
    execute(
        db,
        "UPDATE inputs SET path = :path WHERE job = :job AND document IS NULL",
        job=job_id,
        path=os.fsencode(input),
    )
    execute(
        db,
        "UPDATE library SET path = (CAST(:paths AS bytea[]))[position + 1] "
        "WHERE job = :job AND document IS NULL",
        job=job_id,
        paths=list(map(os.fsencode, library)),
    )


def outage(db: Connection, run_id: str, seconds: float) -> str | None:
    """The last error, if calls have done nothing but fail for that long.

    It waits for a call that was out by then, since a slow model may yet answer it.
    """
    found = column(
        db,
        f"""
        WITH made AS (
            SELECT k.status, k.error, k.at, k.at + coalesce(latency, 0) * interval '1 s' AS ended
            FROM {_CARDS} JOIN calls k ON k.card = c.id
        ), failed AS (
            SELECT error, ended, min(ended) OVER () + :seconds * interval '1 s' AS too_long
            FROM made WHERE status IN ('error', 'lost') AND ended > (
                SELECT coalesce(max(ended), '-infinity') FROM made
                WHERE status IN ('ok', 'bad_reply', 'late')
            )
        )
        SELECT error FROM failed WHERE ended >= too_long
            AND NOT EXISTS (SELECT FROM made WHERE status = 'open' AND at < too_long)
        ORDER BY ended DESC LIMIT 1
        """,
        run=run_id,
        seconds=seconds,
    )
    return found[0] if found else None


def unattended(db: Connection, run_id: str, seconds: float) -> bool:
    """Whether there is no worker, and the run has made no call for that long."""
    [found] = column(
        db,
        f"""
        SELECT NOT EXISTS (SELECT FROM workers WHERE alive_until > now()) AND greatest(
            (SELECT max(created_at) FROM jobs WHERE part_of = :run),
            (SELECT max(k.at) FROM {_CARDS} JOIN calls k ON k.card = c.id)
        ) < now() - :seconds * interval '1 s'
        """,
        run=run_id,
        seconds=seconds,
    )
    return bool(found)


def parked(db: Connection, run_id: str, codes: Collection[str]) -> dict[int, tuple[str, str]]:
    """By input, the code and the reason of a card that has stopped with one of the codes."""
    rows = query(
        db,
        f"SELECT i.id, c.code, c.reason FROM {_CARDS} "
        "WHERE c.state = 'waiting_human' AND c.code = ANY(:codes)",
        run=run_id,
        codes=list(codes),
    )
    return {input_id: (code, reason) for input_id, code, reason in rows}


def work(db: Connection, input_ids: Collection[int], roles: Collection[str]) -> dict[int, Work]:
    rows = query(
        db,
        """
        SELECT input_id, count(*), count(*) FILTER (WHERE round > 1 OR EXISTS (
                SELECT FROM decisions WHERE card = c.id AND after IN ('rejected', 'reopened')
            )), sum(round), sum((
                SELECT count(*) FROM messages WHERE card = c.id AND sender <> receiver
                    AND sender = ANY(:roles) AND receiver = ANY(:roles)
            ))::int
        FROM cards c
        WHERE input_id = ANY(:ids) AND EXISTS (SELECT FROM calls WHERE card = c.id) GROUP BY 1
        """,
        ids=list(input_ids),
        roles=list(roles),
    )
    return {row[0]: Work._make(row[1:]) for row in rows}


def use(db: Connection, input_ids: Collection[int]) -> list[Use]:
    """Calls that got no reply say nothing of the team, and are left out."""
    rows = query(
        db,
        """
        SELECT input_id, k.role, model, sum(tokens), sum(cost)::float, count(*),
            count(*) FILTER (WHERE status = 'bad_reply')
        FROM cards c JOIN calls k ON k.card = c.id
        WHERE input_id = ANY(:ids) AND status IN ('ok', 'bad_reply') GROUP BY 1, 2, 3
        """,
        ids=list(input_ids),
    )
    return list(map(Use._make, rows))


def inputs_named(db: Connection, job_id: str, name: str) -> list[int]:
    """The positions of up to two inputs with that name, or else with a path that ends in it."""
    for condition in (
        "name = :name",
        ":name = '' OR right(name, length(:name) + 1) = '/' || :name",
    ):
        listing = (
            f"SELECT position FROM inputs WHERE job = :job AND position >= 0 AND ({condition})"
        )
        if found := column(db, f"{listing} LIMIT 2", job=job_id, name=name):
            break
    return found


def library_of(db: Connection, job_id: str, most: int) -> dict[str, str]:
    """By name, the ids of its readable documents."""
    rows = query(
        db,
        "SELECT name, document FROM library WHERE job = :job AND document IS NOT NULL "
        "ORDER BY position LIMIT :most",
        job=job_id,
        most=most,
    )
    return {row.name: row.document for row in rows}
