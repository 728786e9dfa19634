"""Cards: read them, write their changes, and find the ones that became ready."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import fields
from typing import Any, NamedTuple

from pydantic import TypeAdapter
from sqlalchemy import Connection
from sqlalchemy.dialects import postgresql

from agency.flow.cards import Card
from agency.flow.change import Change
from agency.store import tables
from agency.store.database import column, execute, query, to_json
from agency.store.quality.metrics import APPEND, Tally
from agency.teams.parts import Kind

_STORED = [each.name for each in fields(Card) if each.name != "wait"]
_CHANGING = [name for name in _STORED if name not in ("id", "input_id", "step", "time_limit")]
AS_JSON = f"""(
    SELECT to_json(shown)::text FROM (
        SELECT {", ".join(f"c.{name}" for name in _STORED)},
            CASE WHEN c.due_at IS NOT NULL THEN 0 END AS wait
    ) shown
)"""
_TYPES = {
    each.name: each.type.compile(postgresql.dialect())  # type: ignore[no-untyped-call]
    for each in tables.cards.columns
}
_RECORD = f"r ({', '.join(f'{name} {_TYPES[name]}' for name in _STORED)}, wait float)"
_DUE = "now() + r.wait * interval '1 s'"
_SENT = "CASE WHEN r.wait = 0 AND NOT r.starved THEN now() END"
_DEADLINE = "now() + r.time_limit * interval '1 s'"

_UPDATE = f"""
    UPDATE cards c SET {", ".join(f"{name} = r.{name}" for name in _CHANGING)},
        due_at = {_DUE}, sent_at = {_SENT},
        deadline = CASE WHEN c.due_at IS NULL THEN {_DEADLINE} ELSE c.deadline END,
        lease_until = CASE WHEN NOT :ends_lease THEN c.lease_until END
    FROM json_to_recordset(:rows) {_RECORD} WHERE c.id = r.id
"""
_INSERT = f"""
    WITH new_cards AS (
        INSERT INTO cards ({", ".join(_STORED)}, due_at, sent_at, deadline)
        SELECT {", ".join(_STORED)}, {_DUE}, {_SENT}, {_DEADLINE}
        FROM json_to_recordset(:cards) {_RECORD}
    ), new_messages AS (
        INSERT INTO messages (card, step, type, sender, receiver, content, meta)
        SELECT card, step, type, sender, receiver, content, meta
        FROM json_populate_recordset(NULL::messages, :messages)
    ), new_decisions AS (
        INSERT INTO decisions (card, before, after, reason)
        SELECT card, before, after, reason FROM json_populate_recordset(NULL::decisions, :decisions)
    ), counted AS ({APPEND})
    INSERT INTO blackboard (card, scope, author, value)
    SELECT card, scope, author, value FROM json_populate_recordset(NULL::blackboard, :entries)
"""
from_json = TypeAdapter(Card).validate_json


class Ready(NamedTuple):
    """A card that needs a message."""

    id: int
    kind: Kind
    input_id: int
    priority: int


def load(db: Connection, ids: Collection[int]) -> list[Card]:
    found = column(db, f"SELECT {AS_JSON} FROM cards c WHERE id = ANY(:ids)", ids=list(ids))
    return list(map(from_json, found))


def of_inputs(db: Connection, ids: Collection[int], notable_only: bool = False) -> list[Card]:
    """The inputs' current cards; the notable ones are the final card and any with a code."""
    found = column(
        db,
        f"""
        SELECT {AS_JSON} FROM cards c
        WHERE input_id = ANY(:ids) AND code IS DISTINCT FROM 'superseded'
            AND (NOT :notable_only OR final OR code IS NOT NULL)
        ORDER BY id
        """,
        ids=list(ids),
        notable_only=notable_only,
    )
    return list(map(from_json, found))


def lock(db: Connection, ids: Collection[int]) -> dict[int, tuple[int, int]]:
    """Lock the cards with their inputs. Returns each card's fence and version."""
    rows = query(
        db,
        """
        SELECT c.id, c.fence, c.version FROM cards c JOIN inputs i ON i.id = c.input_id
        WHERE c.id = ANY(:ids) ORDER BY i.id, c.id FOR NO KEY UPDATE OF i, c
        """,
        ids=list(ids),
    )
    return {card_id: (fence, version) for card_id, fence, version in rows}


def new_ids(db: Connection, count: int) -> list[int]:
    if not count:
        return []
    return column(db, "SELECT nextval('card_ids') FROM generate_series(1, :count)", count=count)


def ids_on_demand(db: Connection) -> Iterator[int]:
    while True:
        yield from new_ids(db, 1)


def write(
    db: Connection, change: Change, ends_lease: bool, tallies: Sequence[Tally] = ()
) -> list[Ready]:
    """Save a change. The cards that it returns are stamped as sent, so the caller sends them."""
    if change.changed:
        execute(db, _UPDATE, rows=to_json(change.changed), ends_lease=ends_lease)
    execute(
        db,
        _INSERT,
        cards=to_json(change.created),
        messages=to_json(change.messages),
        decisions=to_json(change.decisions),
        entries=to_json(change.entries),
        tallies=to_json(tallies),
    )
    return [
        Ready(card.id, card.kind, card.input_id, card.priority)
        for card in (*change.changed, *change.created)
        if card.wait == 0 and not card.starved
    ]


def unblock(db: Connection, input_ids: Collection[int]) -> list[Ready]:
    """Make ready the inputs' cards whose dependencies have all come to an end."""
    rows = query(
        db,
        """
        UPDATE cards c
        SET due_at = now(), sent_at = now(), deadline = now() + time_limit * interval '1 s'
        WHERE input_id = ANY(:ids) AND needs <> '{}' AND due_at IS NULL
            AND state IN ('unassigned', 'rejected', 'reopened')
            AND NOT EXISTS (
                SELECT FROM cards need
                WHERE need.id = ANY(c.needs) AND need.state NOT IN ('passed', 'done', 'failed')
            )
        RETURNING id, kind, input_id, priority
        """,
        ids=list(input_ids),
    )
    return as_ready(rows)


def as_ready(rows: Sequence[Sequence[Any]]) -> list[Ready]:
    return [Ready(id, Kind(kind), input_id, priority) for id, kind, input_id, priority in rows]
