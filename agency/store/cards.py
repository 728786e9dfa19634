"""Cards: claim them under a lease, write their changes, and find the ones that became ready."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

from pydantic import TypeAdapter
from sqlalchemy import Connection
from sqlalchemy.dialects import postgresql

from agency.flow.cards import Card
from agency.flow.change import Change
from agency.flow.records import Entry
from agency.store import jobs, tables
from agency.store.database import column, execute, query, to_json
from agency.store.jobs import Job
from agency.store.quality.metrics import APPEND, Tally
from agency.teams.parts import Kind

_STORED = [each.name for each in fields(Card) if each.name != "wait"]
_CHANGING = [name for name in _STORED if name not in ("id", "input_id", "step", "time_limit")]
_AS_JSON = f"""(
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
_card = TypeAdapter(Card)


class Ready(NamedTuple):
    """A card that needs a message."""

    id: int
    kind: Kind
    input_id: int
    priority: int


@dataclass(slots=True)
class Claim:
    card: Card
    fence: int
    job: Job
    revision: int
    """Of the job's setup, which `resume` changes."""
    input_name: str
    document_id: str
    entries: list[Entry]
    needs: list[Card]
    board: list[Card] = field(default_factory=list)
    """For a software card, all those of its input."""


def claim(db: Connection, wanted: Sequence[tuple[int, Kind]], lease: float) -> list[Claim]:
    """Take those of the cards that are ready for a role of that kind, and skip the rest."""
    rows = query(
        db,
        f"""
        WITH ready AS MATERIALIZED (
            SELECT found.* FROM unnest(CAST(:ids AS bigint[]), CAST(:kinds AS text[])) w (id, kind),
            LATERAL (
                SELECT c.id, i.job, j.revision, i.name, i.document, i.canary
                FROM cards c JOIN inputs i ON i.id = c.input_id JOIN jobs j ON j.id = i.job
                WHERE c.id = w.id AND c.kind = w.kind AND c.lease_until IS NULL AND NOT c.starved
                    AND c.due_at <= clock_timestamp() AND c.deadline > now()
                    AND j.state = 'running'
                FOR NO KEY UPDATE OF c SKIP LOCKED
            ) found
        )
        UPDATE cards c SET fence = fence + 1, lease_until = now() + :lease * interval '1 s',
            state = CASE state WHEN 'in_review' THEN state ELSE 'in_progress' END
        FROM ready WHERE c.id = ready.id
        RETURNING {_AS_JSON}, c.fence, ready.job, ready.revision, ready.name, ready.document,
        ready.canary, (
            SELECT json_agg(json_build_array(card, scope, author, value) ORDER BY b.id)
            FROM blackboard b WHERE b.card = c.id AND (scope = 'card' OR author = c.turn)
        )
        """,
        ids=[card_id for card_id, _ in wanted],
        kinds=[kind.value for _, kind in wanted],
        lease=lease,
    )
    frozen = {key: jobs.at_revision(db, *key) for key in {(row[2], row[3]) for row in rows}}
    claims = [
        Claim(
            _card.validate_json(card),
            fence,
            frozen[job_id, revision].arm(canary),
            revision,
            name,
            document,
            [Entry(*entry) for entry in entries or ()],
            [],
        )
        for card, fence, job_id, revision, name, document, canary, entries in rows
    ]
    if needed := {need for each in claims for need in each.card.needs}:
        found = {card.id: card for card in load(db, needed)}
        for each in claims:
            each.needs = [found[need] for need in each.card.needs]
    for each in claims:
        if each.card.work:
            each.board = of_inputs(db, [each.card.input_id])
    return claims


def load(db: Connection, ids: Collection[int]) -> list[Card]:
    found = column(db, f"SELECT {_AS_JSON} FROM cards c WHERE id = ANY(:ids)", ids=list(ids))
    return list(map(_card.validate_json, found))


def of_inputs(db: Connection, ids: Collection[int], notable_only: bool = False) -> list[Card]:
    """The inputs' current cards; the notable ones are the final card and any with a code."""
    found = column(
        db,
        f"""
        SELECT {_AS_JSON} FROM cards c
        WHERE input_id = ANY(:ids) AND code IS DISTINCT FROM 'superseded'
            AND (NOT :notable_only OR final OR code IS NOT NULL)
        ORDER BY id
        """,
        ids=list(ids),
        notable_only=notable_only,
    )
    return list(map(_card.validate_json, found))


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


def renew(db: Connection, held: Collection[tuple[int, int]], lease: float) -> None:
    _update_held(db, held, "lease_until = now() + :lease * interval '1 s'", lease=lease)


def release(db: Connection, held: Collection[tuple[int, int]]) -> None:
    """Give cards back unchanged, for the sweep to send again."""
    _update_held(db, held, "lease_until = NULL, sent_at = NULL")


def _update_held(
    db: Connection, held: Collection[tuple[int, int]], assignments: str, **values: float
) -> None:
    execute(
        db,
        f"""
        UPDATE cards SET {assignments} WHERE id = ANY(ARRAY(
            SELECT found.id
            FROM unnest(CAST(:ids AS bigint[]), CAST(:fences AS int[])) h (id, fence), LATERAL (
                SELECT id FROM cards c
                WHERE c.id = h.id AND c.fence = h.fence AND c.lease_until IS NOT NULL
                FOR NO KEY UPDATE SKIP LOCKED
            ) found
        ))
        """,
        ids=[card_id for card_id, _ in held],
        fences=[fence for _, fence in held],
        **values,
    )


def as_ready(rows: Sequence[Sequence[Any]]) -> list[Ready]:
    return [Ready(id, Kind(kind), input_id, priority) for id, kind, input_id, priority in rows]
