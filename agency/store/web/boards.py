"""Cards without their results, for a board or a graph, and the entries on them."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection

from agency.flow.cards import card_name
from agency.store.database import query


class Tile(NamedTuple):
    id: int
    input_id: int
    step: str
    goal: str
    role: str
    turn: str
    state: str
    round: int
    needs: list[int]
    code: str | None
    reason: str | None
    starved: bool
    due_in: float | None
    """Seconds. None while it is blocked or at rest."""
    lease_left: float | None

    @property
    def name(self) -> str:
        return card_name(self.id)

    @property
    def has_ended(self) -> bool:
        return self.state in ("passed", "done", "failed")

    @property
    def needs_human(self) -> bool:
        return self.state == "waiting_human" or (self.state == "passed" and bool(self.code))


class Posted(NamedTuple):
    card: int
    input_id: int
    scope: str
    author: str
    value: str
    at: datetime


def tiles(db: Connection, input_ids: list[int], most: int | None = None) -> list[Tile]:
    """In the order of the inputs."""
    rows = query(
        db,
        """
        SELECT c.* FROM unnest(CAST(:ids AS bigint[])) w (input), LATERAL (
            SELECT id, input_id, step, goal, role, turn, state, round, needs, code, reason, starved,
                extract(epoch FROM due_at - now())::float,
                extract(epoch FROM lease_until - now())::float
            FROM cards WHERE input_id = w.input AND code IS DISTINCT FROM 'superseded' ORDER BY id
        ) c LIMIT :most
        """,
        ids=input_ids,
        most=most,
    )
    return list(map(Tile._make, rows))


def entries(db: Connection, input_ids: list[int], most: int) -> list[Posted]:
    rows = query(
        db,
        """
        SELECT card, input_id, scope, author, value, at
        FROM cards c JOIN blackboard b ON b.card = c.id
        WHERE input_id = ANY(:ids) ORDER BY input_id, b.id LIMIT :most
        """,
        ids=input_ids,
        most=most,
    )
    return list(map(Posted._make, rows))
