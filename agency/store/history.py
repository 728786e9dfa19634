"""Reading what happened: a card's logs, the cards that wait for a human, and who answered."""

from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, Index, text

from agency.errors import AgencyError
from agency.flow.cards import card_name
from agency.store.database import column, query
from agency.store.setup import with_checks
from agency.store.tables import inputs
from agency.teams.parts import USER

Record = dict[str, Any]

_MAY_WAIT = "status IN ('running', 'gated', 'needs_human')"
Index("inputs_that_may_wait", inputs.c.job, inputs.c.position, postgresql_where=text(_MAY_WAIT))


class Place(NamedTuple):
    """Where a card belongs."""

    card: int
    job: str
    input_id: int
    input: str
    document: str
    canary: bool
    position: int


class Answered(NamedTuple):
    card: int
    at: datetime
    by: str
    seen: int
    """The version of the card that was answered."""
    verdict: str
    item: str | None
    """The point or field, where the answer was to one alone."""


_PLACE = "c.id, i.job, i.id, i.name, i.document, i.canary, i.position"


def place(db: Connection, card_id: int) -> Place:
    rows = query(
        db,
        f"SELECT {_PLACE} FROM inputs i JOIN cards c ON c.input_id = i.id WHERE c.id = :id",
        id=card_id,
    )
    if not rows:
        raise AgencyError(
            f"There is no card {card_name(card_id)}. `agency inbox` and results.jsonl name them."
        )
    return Place._make(rows[0])


def waiting_for_human(
    db: Connection, job_id: str | None, start: Place | None = None, most: int | None = None
) -> list[Place]:
    """From `start` on. Jobs go by their ids, which begin with their day."""
    position = "(:start_job, :start_position)"
    rows = query(
        db,
        f"""
        SELECT {_PLACE} FROM (
            SELECT i.* FROM inputs i JOIN jobs j ON j.id = i.job
            WHERE i.{_MAY_WAIT} AND j.state <> 'cancelled'
                AND {"i.job = :job" if job_id else "j.part_of IS NULL"}
                AND {f"(i.job, i.position) >= {position}" if start else "true"}
            ORDER BY i.job, i.position
        ) i, LATERAL (
            SELECT id FROM cards WHERE input_id = i.id
                AND (state = 'waiting_human' OR state = 'passed' AND code IS NOT NULL)
            ORDER BY id
        ) c
        WHERE {f"(i.job, i.position) > {position} OR c.id >= :start_card" if start else "true"}
        ORDER BY i.job, i.position, c.id LIMIT :most
        """,
        job=job_id,
        most=most,
        start_job=start and start.job,
        start_position=start and start.position,
        start_card=start and start.card,
    )
    return list(map(Place._make, rows))


def answers(db: Connection, input_id: int) -> list[Answered]:
    """People's answers to an input's cards, oldest first."""
    rows = query(
        db,
        """
        SELECT card, at, content->>'by', (content->>'seen')::int, content->>'verdict',
            content->>'item'
        FROM cards c JOIN messages m ON m.card = c.id
        WHERE input_id = :input AND sender = :user AND content->>'by' IS NOT NULL ORDER BY m.id
        """,
        input=input_id,
        user=USER,
    )
    return list(map(Answered._make, rows))


def logs(db: Connection, card_id: int) -> dict[str, list[Record]]:
    order = {"decisions": "id", "messages": "id", "calls": "fence", "blackboard": "id"}
    return {
        table: column(
            db, f"SELECT to_json(t) FROM {table} t WHERE card = :id ORDER BY {by}", id=card_id
        )
        for table, by in order.items()
    }


def screening(db: Connection, job_id: str, screens: list[str]) -> tuple[int, int]:
    """How many of these reviewers' reviews sent work back, and how many there were."""
    [(saved, screened)] = query(
        db,
        """
        SELECT count(*) FILTER (WHERE content->>'verdict' = 'rework'), count(*)
        FROM inputs i JOIN cards c ON c.input_id = i.id JOIN messages m ON m.card = c.id
        WHERE job = :job AND type = 'review' AND sender = ANY(:screens)
            AND content->>'verdict' IS NOT NULL
        """,
        job=job_id,
        screens=screens,
    )
    return saved, screened


def lost_calls(db: Connection, job_id: str) -> int:
    """Those that got no answer, and so count at their worst case."""
    counting = "SELECT count(*) FROM calls WHERE status = 'lost' AND job = ANY(:both)"
    return int(column(db, counting, both=with_checks(job_id))[0])


def deadline(db: Connection, card_id: int) -> str | None:
    [found] = column(
        db,
        "SELECT to_json(CASE WHEN due_at IS NOT NULL THEN deadline END) FROM cards WHERE id = :id",
        id=card_id,
    )
    return str(found) if found else None
