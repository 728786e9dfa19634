"""Replies that serve again. Each stays in its row of the ledger, and goes when its job does."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import (
    BigInteger,
    Column,
    Connection,
    Double,
    ForeignKey,
    Index,
    Integer,
    Table,
    Text,
    text,
)

from agency.flow.cards import card_name
from agency.store.claims import Claim
from agency.store.database import column, execute, query, to_json
from agency.store.tables import Dollars, calls, metadata, of_job, required

Index("reusable_calls", calls.c.request, postgresql_where=text("request IS NOT NULL"))

# A turn that made no call. It keeps the figures of the call that paid, which may be deleted first.
reuses = Table(
    "reuses",
    metadata,
    Column("card", BigInteger, ForeignKey("cards.id", ondelete="CASCADE"), primary_key=True),
    Column("version", Integer, primary_key=True),
    required("job", Text),
    required("paid_card", BigInteger),
    *(required(name, Integer) for name in ("paid_fence", "place", "tokens")),
    Column("cost", Dollars),
    Column("latency", Double),
    Index("reuses_by_call", "paid_card", "paid_fence", "place"),
)

reuse_counts = Table(
    "reuse_counts",
    metadata,
    of_job(),
    required("replies", BigInteger),
)

# The user has asked for their work to be done again.
fresh_inputs = Table(
    "fresh_inputs",
    metadata,
    Column("input_id", BigInteger, ForeignKey("inputs.id", ondelete="CASCADE"), primary_key=True),
)


@dataclass(slots=True)
class Wanted:
    claim: Claim
    request: str


class Found(NamedTuple):
    """The call that paid for a reply."""

    card: int
    fence: int
    job: str
    reply: str
    tokens: int
    cost: float | None
    latency: float | None


class Saved(NamedTuple):
    """What one input's reused replies once took."""

    tokens: int = 0
    cost: float = 0
    seconds: float = 0


def find(db: Connection, wanted: Sequence[Wanted]) -> list[Found | None]:
    """Every call comes this way and most find nothing, so the first statement is a lean one."""
    known = column(
        db,
        """
        SELECT n - 1 FROM unnest(CAST(:requests AS uuid[])) WITH ORDINALITY w (request, n),
            LATERAL (SELECT FROM calls WHERE request = w.request LIMIT 1) k
        """,
        requests=f"{{{','.join([each.request for each in wanted])}}}",
    )
    found = _choose(db, {index: wanted[index] for index in known}) if known else {}
    return [found.get(index) for index in range(len(wanted))]


def _choose(db: Connection, wanted: dict[int, Wanted]) -> dict[int, Found]:
    """The newest reply that this place in this document has had, or else the newest of all.

    The calls that follow depend on its words, so another document's would leave them unanswered.
    """
    asked = [
        {
            "n": index,
            "request": each.request,
            "card": each.claim.card.id,
            "version": each.claim.card.version,
            "input": each.claim.card.input_id,
            "place": _place(each.claim),
            "only_job": each.claim.job.id if each.claim.job.setup.fresh else None,
        }
        for index, each in wanted.items()
    ]
    rows = query(
        db,
        """
        SELECT n, k.* FROM json_to_recordset(:asked) w (
            n int, request uuid, card bigint, version int, input bigint, place text, only_job text
        ), LATERAL (
            SELECT card, fence, job, reply, tokens, cost::float, latency FROM calls k
            WHERE request = w.request AND card <> w.card AND job = coalesce(w.only_job, job)
            ORDER BY coalesce(
                (
                    SELECT true FROM reuses WHERE paid_card = k.card AND paid_fence = k.fence
                        AND place = hashtext(w.place) LIMIT 1
                ), (
                    SELECT w.place = concat_ws(
                        ' ', (SELECT document FROM inputs WHERE id = c.input_id), step, first_span
                    ) FROM cards c WHERE id = k.card
                )
            ) DESC, at DESC LIMIT 1
        ) k
        WHERE (SELECT true FROM fresh_inputs WHERE input_id = w.input) IS NULL AND (
            -- This turn has a call of its own, which came late or is in a provider's batch.
            SELECT true FROM calls WHERE card = w.card AND version = w.version AND status <> 'lost'
            LIMIT 1
        ) IS NULL
        """,
        asked=to_json(asked),
    )
    return {row[0]: Found._make(row[1:]) for row in rows}


def _place(claim: Claim) -> str:
    return f"{claim.document_id} {claim.card.step} {claim.card.first_span}"


def record(db: Connection, used: Sequence[tuple[Claim, Found]]) -> list[None]:
    """A turn that is taken again after a crash counts once."""
    rows = [
        {
            "card": claim.card.id,
            "version": claim.card.version,
            "job": claim.job.id,
            "paid_card": paid.card,
            "paid_fence": paid.fence,
            "place": _place(claim),
            "tokens": paid.tokens,
            "cost": paid.cost,
            "latency": paid.latency,
            "state": claim.card.state,
            "reason": f"No call for {claim.card.turn}: the reply is reused from "
            f"{card_name(paid.card)} in {paid.job}, which asked the same.",
        }
        for claim, paid in used
    ]
    execute(
        db,
        """
        WITH used AS (
            SELECT * FROM json_to_recordset(:rows) r (
                card bigint, version int, job text, paid_card bigint, paid_fence int, place text,
                tokens int, cost numeric, latency float, state text, reason text
            )
        ), told AS (
            INSERT INTO decisions (card, before, after, reason)
            SELECT card, state, state, reason FROM used
        ), added AS (
            INSERT INTO reuses
                (card, version, job, paid_card, paid_fence, place, tokens, cost, latency)
            SELECT card, version, job, paid_card, paid_fence, hashtext(place), tokens, cost, latency
            FROM used ORDER BY card ON CONFLICT DO NOTHING RETURNING job
        )
        INSERT INTO reuse_counts AS c SELECT job, count(*) FROM added GROUP BY 1 ORDER BY 1
        ON CONFLICT (job) DO UPDATE SET replies = c.replies + excluded.replies
        """,
        rows=to_json(rows),
    )
    return [None] * len(used)


def bar(db: Connection, input_ids: Collection[int]) -> None:
    """From now on, every turn on these inputs makes its call."""
    execute(
        db,
        "INSERT INTO fresh_inputs SELECT unnest(CAST(:ids AS bigint[])) ON CONFLICT DO NOTHING",
        ids=list(input_ids),
    )


def saved(db: Connection, input_ids: Collection[int]) -> dict[int, Saved]:
    rows = query(
        db,
        """
        SELECT input_id, sum(r.tokens), coalesce(sum(r.cost), 0)::float, coalesce(sum(latency), 0)
        FROM cards c JOIN reuses r ON r.card = c.id WHERE input_id = ANY(:ids) GROUP BY 1
        """,
        ids=list(input_ids),
    )
    return {row[0]: Saved._make(row[1:]) for row in rows}
