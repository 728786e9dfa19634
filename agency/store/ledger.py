"""The ledger. A call's row is written at its worst case before it is sent, and settled after."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

from pydantic import TypeAdapter
from sqlalchemy import Connection

from agency.models.model import Model, Usage
from agency.models.request import CallFailed, Reply, Request
from agency.store.claims import Claim
from agency.store.database import execute, query, to_json

Status = Literal["ok", "bad_reply", "error", "lost", "late"]


@dataclass(slots=True)
class Intent:
    """A call's row at its worst case."""

    card: int
    fence: int
    version: int
    input_id: int
    job: str
    payer: str
    """The job whose ceiling it counts against."""
    team_version: str | None
    role: str
    model: str
    prompt: Sequence[object]
    tokens: int
    cost: float | None

    @classmethod
    def of(cls, claim: Claim, model: Model, request: Request, prompt: Sequence[object]) -> Self:
        card, job, prompt_tokens = claim.card, claim.job, request.most_prompt_tokens()
        return cls(
            card.id,
            claim.fence,
            card.version,
            card.input_id,
            job.id,
            job.setup.part_of or job.id,
            job.setup.team.version or None,
            card.turn,
            model.name,
            prompt,
            prompt_tokens + request.max_tokens,
            model.worst_cost(prompt_tokens, request.max_tokens),
        )


@dataclass(slots=True)
class Settlement:
    card: int
    fence: int
    status: Status
    tokens: int
    cost: float | None
    latency: float | None = None
    usage: Usage | None = None
    reply: str | None = None
    error: str | None = None
    request: str | None = None
    """A hash of all that was asked, by which a later call can reuse the reply."""

    @classmethod
    def of(cls, intent: Intent, model: Model, answer: Reply | CallFailed) -> Self:
        # Unless we learn otherwise, the call has cost its worst case.
        row = cls(intent.card, intent.fence, "lost", intent.tokens, intent.cost)
        if isinstance(answer, Reply):
            row.status, row.reply = "ok", answer.text
        else:
            row.error = answer.message
            if answer.maybe_billed and not answer.usage:
                return row
            row.status = "error"
        usage = row.usage = answer.usage
        row.tokens, row.cost = (usage.tokens, model.cost(usage)) if usage else (0, 0)
        return row


_settlement = TypeAdapter(Settlement)


def settle(db: Connection, settlements: Sequence[Settlement]) -> None:
    """A call that was given up as lost gets its real figures, should they arrive after all.

    A late reply is settled again once it has been used.
    """
    execute(
        db,
        """
        UPDATE calls k SET status = r.status, tokens = r.tokens, cost = r.cost, usage = r.usage,
            latency = r.latency, reply = r.reply, error = r.error, request = r.request
        FROM json_populate_recordset(NULL::calls, :rows) r
        WHERE k.card = r.card AND k.fence = r.fence AND k.status = ANY('{open,lost,late}')
        """,
        rows=to_json(settlements),
    )


def give_up_lost(db: Connection, job_id: str | None = None) -> None:
    """Count as spent, at their worst case, the open calls whose holders are gone.

    A call in a provider's batch has no holder, and its lane settles it.
    """
    execute(
        db,
        """
        UPDATE calls SET status = 'lost', error = 'The worker stopped answering during the call.'
        WHERE ctid = ANY(ARRAY(
            SELECT k.ctid FROM calls k JOIN cards c ON c.id = k.card
            WHERE k.status = 'open' AND k.job = coalesce(:job, k.job)
                AND k.job <> ALL(ARRAY(SELECT job FROM batch_lanes))
                AND (c.fence <> k.fence OR c.lease_until IS NULL OR c.lease_until < now())
            FOR NO KEY UPDATE OF k SKIP LOCKED
        ))
        """,
        job=job_id,
    )


def settled(db: Connection, intents: Collection[Intent]) -> dict[int, Settlement]:
    """By card, the rows of calls that have ended."""
    rows = query(
        db,
        """
        SELECT card, fence, status, tokens, cost::float, latency, usage, reply, error
        FROM unnest(CAST(:cards AS bigint[]), CAST(:fences AS int[])) w (card, fence)
            JOIN calls USING (card, fence)
        """,
        cards=[intent.card for intent in intents],
        fences=[intent.fence for intent in intents],
    )
    return {row.card: _settlement.validate_python(row._asdict()) for row in rows}


class Totals(NamedTuple):
    """What one input has used."""

    tokens: int = 0
    cost: float = 0
    seconds: float = 0
    """The time that its calls took, added up."""
    rounds: int = 0
    """The most that any of its cards took."""


def totals(db: Connection, input_ids: Collection[int]) -> dict[int, Totals]:
    rows = query(
        db,
        """
        SELECT input_id, coalesce(sum(k.tokens), 0), coalesce(sum(k.cost), 0)::float,
            coalesce(sum(k.latency), 0), max(c.round)
        FROM cards c LEFT JOIN calls k ON k.card = c.id AND k.status <> 'open'
        WHERE input_id = ANY(:ids) GROUP BY 1
        """,
        ids=list(input_ids),
    )
    return {row[0]: Totals._make(row[1:]) for row in rows}
