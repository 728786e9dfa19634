"""Open a row in the ledger for each call that fits under its ceilings."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import Connection

from agency.flow import budget
from agency.flow.budget import Ceilings, Meter, Scope, Verdict
from agency.flow.outcomes import Parked, Starved
from agency.store.database import execute, query, take_lock, to_json
from agency.store.ledger import Intent


class Bid(NamedTuple):
    intent: Intent
    ceilings: Ceilings
    revision: int
    """Of the job's setup, from which the ceilings come."""


@dataclass(frozen=True, slots=True)
class Paid:
    """An earlier holder of the card got this reply after its lease had gone."""

    reply: str


Grant = Verdict | Paid | Parked | Starved | None
"""None: the job has stopped or has new ceilings, or the card is no longer the caller's."""

_METER = """
    coalesce(sum(k.tokens) FILTER (WHERE status <> 'open'), 0)::bigint,
    coalesce(sum(k.cost) FILTER (WHERE status <> 'open'), 0)::float,
    coalesce(sum(k.tokens) FILTER (WHERE status = 'open'), 0)::bigint,
    coalesce(sum(k.cost) FILTER (WHERE status = 'open'), 0)::float
"""
_SPENDING = """
    sum(tokens)::bigint, sum(cost)::float, sum(held_tokens)::bigint, sum(held_cost)::float
    FROM spending
"""
_METERS: dict[Scope, str] = {
    "card": f"SELECT card, {_METER} FROM calls k WHERE card = ANY(:keys) GROUP BY 1",
    "input": f"SELECT input_id, {_METER} FROM cards c JOIN calls k ON k.card = c.id "
    "WHERE input_id = ANY(:keys) GROUP BY 1",
    "job": f"""
        SELECT key, spent.* FROM unnest(CAST(:keys AS text[])) key, LATERAL (
            SELECT {_SPENDING}
            WHERE job = ANY(key || ARRAY(SELECT id FROM jobs WHERE part_of = key))
            HAVING count(*) > 0
        ) spent
    """,
    "month": f"SELECT '', {_SPENDING} WHERE month = date_trunc('month', now())::date GROUP BY 1",
}


def reserve(db: Connection, bids: Sequence[Bid]) -> list[Grant]:
    """Open a row for each call that may be sent now."""
    held = still_held(db, bids)
    grants: list[Grant] = [None] * len(bids)
    new: dict[int, Bid] = {}
    for place, bid in enumerate(bids):
        match held[place]:
            case None:
                pass
            # A reply cites lines by number, so it is of use only with the same prompt.
            case ("late", reply, prompt) if prompt == bid.intent.prompt:
                grants[place] = Paid(reply)
            case (None | "late", _, _):
                new[place] = bid
            case _:  # An earlier try did commit, but the connection broke before it could say so.
                grants[place] = Verdict.GO
    for place, verdict in zip(new, hold(db, new.values()), strict=True):
        grants[place] = verdict
    return grants


def hold(db: Connection, bids: Collection[Bid]) -> list[Verdict | Parked | Starved]:
    """Open a row for each that fits under its ceilings."""
    verdicts = judge(db, bids)
    if granted := [b.intent for b, v in zip(bids, verdicts, strict=True) if v is Verdict.GO]:
        execute(
            db,
            """
            INSERT INTO calls
                (card, fence, version, job, team_version, role, model, prompt, tokens, cost)
            SELECT card, fence, version, job, team_version, role, model, prompt, tokens, cost
            FROM json_populate_recordset(NULL::calls, :rows)
            """,
            rows=to_json(granted),
        )
    return verdicts


def judge(db: Connection, bids: Collection[Bid]) -> list[Verdict | Parked | Starved]:
    """As if each that fits were held before the next is judged."""
    meters = _meters(db, bids)
    return [
        budget.reserve(
            intent.tokens,
            intent.cost or 0,
            [
                (scope, ceiling, meters[scope].setdefault(_key(scope, intent), Meter()))
                for scope, ceiling in ceilings.items()
            ],
        )
        for intent, ceilings, _ in bids
    ]


def still_held(db: Connection, bids: Sequence[Bid]) -> list[tuple[str | None, str, object] | None]:
    """For each whose claim stands: the status, reply and prompt of a call that serves it."""
    rows = query(
        db,
        """
        SELECT c.id, c.fence, c.version, j.revision, k.status, k.reply, k.prompt
        FROM cards c, LATERAL (
            -- With a plain join, the planner goes from the job through all of its cards.
            SELECT state, revision FROM jobs
            WHERE id = (SELECT job FROM inputs WHERE id = c.input_id) LIMIT 1
        ) j LEFT JOIN LATERAL (
            SELECT status, reply, prompt FROM calls
            WHERE card = c.id AND version = c.version AND (status = 'late' OR fence = c.fence)
            ORDER BY fence DESC LIMIT 1
        ) k ON true
        WHERE c.id = ANY(:ids) AND c.lease_until IS NOT NULL AND j.state = 'running'
        """,
        ids=[bid.intent.card for bid in bids],
    )
    held = {tuple(key): (status, reply, prompt) for *key, status, reply, prompt in rows}
    return [held.get((i.card, i.fence, i.version, revision)) for i, _, revision in bids]


def _key(scope: Scope, intent: Intent) -> int | str:
    keys: dict[Scope, int | str] = {
        "card": intent.card,
        "input": intent.input_id,
        "job": intent.payer,
    }
    return keys.get(scope, "")


def _meters(db: Connection, bids: Collection[Bid]) -> dict[Scope, dict[int | str, Meter]]:
    keys: dict[Scope, set[int | str]] = {}
    for intent, ceilings, _ in bids:
        for scope in ceilings:
            keys.setdefault(scope, set()).add(_key(scope, intent))
    if keys:
        # Settling only lowers a meter, so reservations need only exclude each other.
        take_lock(db, "agency.ceilings")
    return {
        scope: {row[0]: Meter(*row[1:]) for row in query(db, _METERS[scope], keys=list(wanted))}
        for scope, wanted in keys.items()
    }
