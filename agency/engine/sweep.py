"""Recovery. It reads only Postgres, and running it twice does no harm."""

from collections.abc import Collection, Sequence
from itertools import groupby

from sqlalchemy import Connection, Engine

from agency.flow.advance import advance
from agency.flow.cards import GATE
from agency.flow.change import Change
from agency.flow.outcomes import Failed, Outcome, Parked
from agency.store import admission, cards, commit, jobs, ledger, recovery
from agency.store.cards import Ready
from agency.store.recovery import Sighting, Situation
from agency.store.reruns import twins

SUSPECTS_AT_ONCE = {2: 256, 3: 16, 4: 1}
"""By the crashes that a card has been through in a row: how many such cards may be out."""
FATAL_CRASHES = 5


def sweep(
    database: Engine, lease: float, *, take_back: bool, resend: Collection[str], thorough: bool
) -> list[Ready]:
    """Returns the cards to dispatch.

    `take_back` ends leases that have run out. `resend` names the queues whose unclaimed cards are
    sent again. Only a `thorough` sweep covers jobs that use batches, whose open cards are many.
    """
    with database.begin() as db:
        if not recovery.take_turn(db):
            return []
        running = [job for job in jobs.running(db) if thorough or not job.setup.batch]
        seen = recovery.look(db, [job.id for job in running], lease, resend)
        due = {Situation.UNSENT, Situation.UNCLAIMED}
        ready = recovery.stamp(db, ids) if (ids := to_send(seen, due)) else []
        if take_back:
            if ids := [card.id for card in seen if card.situation is Situation.ABANDONED]:
                recovery.take_back(db, ids)
            ledger.give_up_lost(db)

    stuck = sorted((card for card in seen if _ending(card)), key=lambda card: card.job)
    for job_id, of_one_job in groupby(stuck, lambda card: card.job):
        with database.begin() as db:
            ready += _end(db, job_id, list(of_one_job))
    for job in running:
        with database.begin() as db:
            ready += twins.release(db, job.id) + admission.admit(db, job)
            if reason := recovery.starved_for(db, job.id):
                jobs.pause(db, job.id, "ceiling", reason)
            elif recovery.waits_at_gates(db, job.id):
                jobs.pause(db, job.id, GATE, "Results wait for a human's approval.")
    return ready


def to_send(seen: Sequence[Sighting], due: set[Situation]) -> list[int]:
    """Cards that outlived several crashes go out in ever smaller company, to find the cause."""
    ids = [card.id for card in seen if card.situation in due and card.crashes < 2]
    suspects = [card for card in seen if card.crashes in SUSPECTS_AT_ONCE]
    if not any(card.situation in (Situation.OUT, Situation.ABANDONED) for card in suspects):
        waiting = [card for card in suspects if card.situation in due]
        fewest = min((card.crashes for card in waiting), default=2)
        ids += [card.id for card in waiting if card.crashes == fewest][: SUSPECTS_AT_ONCE[fewest]]
    return ids


def _ending(card: Sighting) -> Outcome | None:
    if card.crashes >= FATAL_CRASHES:
        return Failed("kills_worker", f"Its worker died {card.crashes} times in a row.")
    if card.situation is Situation.OVERDUE:
        return Parked("deadline", "It was not finished by its deadline.")
    return None


def _end(db: Connection, job_id: str, stuck: list[Sighting]) -> list[Ready]:
    job = jobs.load(db, job_id)
    seen = {card.id: card for card in stuck}
    change = Change(job.setup.team)
    for card in cards.load(db, cards.lock(db, seen)):
        # A late holder may have moved the card on since it was seen.
        unchanged = card.version == seen[card.id].version
        if unchanged and (ending := _ending(seen[card.id])):
            advance(change, card, ending)
    return commit.apply(db, job, change)
