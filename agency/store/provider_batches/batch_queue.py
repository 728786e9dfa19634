"""Requests for a provider's batch, from a card's turn until its next turn has used the result.

A request is changed only under its card's lock. The card waits in its row, at the same version.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from pydantic import TypeAdapter
from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Connection,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
    text,
)

from agency.store import cards
from agency.store.database import execute, query, to_json
from agency.store.ledger import Intent
from agency.store.tables import metadata, now, required

IN_BATCH = "batch"
"""The code of a card that waits for one."""
_UNSENT = "batch IS NULL AND body IS NOT NULL"

batch_requests = Table(
    "batch_requests",
    metadata,
    Column("card", BigInteger, ForeignKey("cards.id", ondelete="CASCADE"), primary_key=True),
    Column("version", Integer, primary_key=True),
    required("input_id", BigInteger),
    required("lane", BigInteger, ForeignKey("batch_lanes.id", ondelete="CASCADE")),
    required("intent", JSON),
    Column("body", LargeBinary),
    required("tokens", Integer),
    required("unreserved", Boolean, server_default="true"),
    Column("batch", Text, ForeignKey("batches.mark", ondelete="SET NULL")),
    Column("result", JSON),
    now("at"),
    Index("requests_by_lane", "lane"),
    Index("requests_by_batch", "batch", "card", "version"),
    Index(
        "unsent_requests",
        *("lane", "unreserved", "input_id", "card", "version"),
        postgresql_where=text(_UNSENT),
    ),
)

Key = tuple[int, int]
"""A card and its version."""
Place = tuple[bool, int, int, int]
"""In the queue: those that hold a reservation go first, then the inputs that were started first."""
FRONT: Place = (False, 0, 0, 0)
_KEYS = "unnest(CAST(:cards AS bigint[]), CAST(:versions AS int[])) w (card, version)"
_intent = TypeAdapter(Intent)


@dataclass(slots=True)
class Stored:
    intent: Intent
    size: int | None
    """Of its body, which is dropped once it has a result."""
    tokens: int
    """An estimate of its prompt."""
    reserved: bool
    batch: str | None
    result: dict[str, Any] | None
    is_current: bool
    """Whether the card is still at that version."""
    is_awaited: bool

    @property
    def key(self) -> Key:
        return self.intent.card, self.intent.version


class Wave(NamedTuple):
    """The seconds for which the queue's requests have waited."""

    longest: float
    shortest: float


def _keys(keys: Collection[Key]) -> dict[str, list[int]]:
    return {"cards": [card for card, _ in keys], "versions": [version for _, version in keys]}


def lock(db: Connection, keys: Collection[Key]) -> list[Stored]:
    """Those that there are, in the same order."""
    cards.lock(db, [card for card, _ in keys])
    rows = query(
        db,
        f"""
        SELECT intent, length(body), tokens, NOT unreserved, batch, r.result,
            c.version = r.version, c.due_at > now()
        FROM {_KEYS} JOIN batch_requests r USING (card, version) JOIN cards c ON c.id = r.card
        """,
        **_keys(keys),
    )
    found = (Stored(_intent.validate_python(intent), *rest) for intent, *rest in rows)
    by_key = {each.key: each for each in found}
    return [by_key[key] for key in keys if key in by_key]


def add(db: Connection, requests: Sequence[tuple[int, Intent, bytes, int]]) -> None:
    """Each with its lane, its body and its tokens. It replaces one that was never reserved."""
    lanes, intents, bodies, tokens = map(list, zip(*requests, strict=True))
    execute(
        db,
        """
        INSERT INTO batch_requests (card, version, input_id, lane, intent, body, tokens)
        SELECT (intent->>'card')::bigint, (intent->>'version')::int, (intent->>'input_id')::bigint,
            lane, intent, body, tokens
        FROM unnest(
            CAST(:lanes AS bigint[]), CAST(:intents AS json[]), CAST(:bodies AS bytea[]),
            CAST(:tokens AS int[])
        ) r (lane, intent, body, tokens)
        ON CONFLICT (card, version) DO UPDATE SET (lane, intent, body, tokens, at) =
            (excluded.lane, excluded.intent, excluded.body, excluded.tokens, now())
        """,
        lanes=lanes,
        intents=list(map(to_json, intents)),
        bodies=bodies,
        tokens=tokens,
    )


def wave(db: Connection, lane_id: int) -> Wave | None:
    [(longest, shortest)] = query(
        db,
        "SELECT extract(epoch FROM now() - min(at))::float, "
        f"extract(epoch FROM now() - max(at))::float FROM batch_requests WHERE lane = :lane "
        f"AND {_UNSENT}",
        lane=lane_id,
    )
    return None if longest is None else Wave(longest, shortest)


def more_may_come(db: Connection, job_id: str) -> bool:
    """Whether any card of the job is having its turn, or is due for one."""
    return bool(
        query(
            db,
            """
            SELECT FROM inputs i JOIN cards c ON c.input_id = i.id
            WHERE i.job = :job AND i.status = 'running' AND due_at <= now() AND NOT starved LIMIT 1
            """,
            job=job_id,
        )
    )


def unsent(db: Connection, lane_id: int, after: Place, most: int) -> list[Place]:
    rows = query(
        db,
        f"""
        SELECT unreserved, input_id, card, version FROM batch_requests
        WHERE lane = :lane AND {_UNSENT}
            AND (unreserved, input_id, card, version) > (:unreserved, :input, :card, :version)
        ORDER BY 1, 2, 3, 4 LIMIT :most
        """,
        lane=lane_id,
        most=most,
        **dict(zip(("unreserved", "input", "card", "version"), after, strict=True)),
    )
    return [(unreserved, input_id, card, version) for unreserved, input_id, card, version in rows]


def assign(db: Connection, keys: Collection[Key], mark: str) -> None:
    execute(
        db,
        f"UPDATE batch_requests r SET batch = :mark, unreserved = false FROM {_KEYS} "
        "WHERE r.card = w.card AND r.version = w.version",
        mark=mark,
        **_keys(keys),
    )


def bodies(db: Connection, mark: str, after: Key, most: int) -> list[tuple[Key, bytes]]:
    rows = query(
        db,
        "SELECT card, version, body FROM batch_requests "
        "WHERE batch = :mark AND (card, version) > (:card, :version) ORDER BY 1, 2 LIMIT :most",
        mark=mark,
        card=after[0],
        version=after[1],
        most=most,
    )
    return [((card, version), body) for card, version, body in rows]


def unanswered(db: Connection, mark: str, most: int) -> list[Key]:
    statement = "SELECT card, version FROM batch_requests WHERE batch = :mark LIMIT :most"
    return [(card, version) for card, version in query(db, statement, mark=mark, most=most)]


def has_unanswered(db: Connection, mark: str) -> bool:
    return bool(unanswered(db, mark, 1))


def tokens_out(db: Connection, lane_id: int) -> int:
    [(tokens,)] = query(
        db,
        "SELECT sum(tokens) FROM batches b JOIN batch_requests ON batch = mark WHERE b.lane = :id",
        id=lane_id,
    )
    return int(tokens or 0)


def answer(db: Connection, results: dict[Key, dict[str, Any]]) -> None:
    """Keep what the ledger does not say of each result."""
    execute(
        db,
        """
        UPDATE batch_requests r SET body = NULL, batch = NULL, result = w.result
        FROM json_to_recordset(:rows) w (card bigint, version int, result json)
        WHERE r.card = w.card AND r.version = w.version
        """,
        rows=to_json([{"card": c, "version": v, "result": r} for (c, v), r in results.items()]),
    )


def remove(db: Connection, keys: Collection[Key]) -> None:
    execute(
        db,
        f"DELETE FROM batch_requests r USING {_KEYS} "
        "WHERE r.card = w.card AND r.version = w.version",
        **_keys(keys),
    )


def remove_used(db: Connection, lane_id: int) -> None:
    execute(
        db,
        "DELETE FROM batch_requests r USING cards c "
        "WHERE lane = :lane AND body IS NULL AND c.id = r.card AND c.version > r.version",
        lane=lane_id,
    )
