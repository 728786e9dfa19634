"""A worker's hold on cards: it takes them under a lease, renews that, or gives them back."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from sqlalchemy import Connection

from agency.flow.cards import Card
from agency.flow.records import Entry
from agency.store import cards, jobs
from agency.store.database import execute, query
from agency.store.jobs import Job
from agency.teams.parts import Kind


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


def take(db: Connection, wanted: Sequence[tuple[int, Kind]], lease: float) -> list[Claim]:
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
        RETURNING {cards.AS_JSON}, c.fence, ready.job, ready.revision, ready.name, ready.document,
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
            cards.from_json(card),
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
        found = {card.id: card for card in cards.load(db, needed)}
        for each in claims:
            each.needs = [found[need] for need in each.card.needs]
    for each in claims:
        if each.card.work:
            each.board = cards.of_inputs(db, [each.card.input_id])
    return claims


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
