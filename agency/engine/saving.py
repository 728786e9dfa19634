"""Save finished turns: each reply, its cost and its card's change in one transaction."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, groupby

from sqlalchemy import Connection

from agency.engine.corrections.carrying import carry_over
from agency.engine.counting import Taken, tallies
from agency.flow.advance import advance, ids_needed
from agency.flow.change import Change
from agency.flow.checks import checked
from agency.flow.outcomes import Halted, Outcome
from agency.flow.records import Entry
from agency.store import cards, claims, commit, jobs, ledger
from agency.store.cards import Ready
from agency.store.claims import Claim
from agency.store.ledger import Settlement


@dataclass(slots=True)
class Turn:
    claim: Claim
    outcome: Outcome | None
    """None gives the card back unchanged."""
    call: Settlement | None = None
    entries: list[Entry] = field(default_factory=list)
    model: str | None = None
    """The one that was asked, if any was."""


def save(db: Connection, turns: Sequence[Turn]) -> list[list[Ready]]:
    """Returns the cards that became ready, each with a turn of its own input if there is one."""
    current = cards.lock(db, [turn.claim.card.id for turn in turns])
    accepted, released, calls = [], [], []
    for turn in turns:
        claim, call = turn.claim, turn.call
        if turn.outcome and current.get(claim.card.id) == (claim.fence, claim.card.version):
            accepted.append(turn)
        else:
            released.append((claim.card.id, claim.fence))
            if call and call.status == "ok":
                call = replace(call, status="late")
        if call:
            calls.append(call)
    if released:
        claims.release(db, released)

    ready: defaultdict[int, list[Ready]] = defaultdict(list)
    accepted.sort(key=_arm)
    for _, of_one_job in groupby(accepted, _arm):
        together = list(of_one_job)
        # A software card's turn may change the others, so each needs the board as it then stands.
        for group in ([turn] for turn in together) if together[0].claim.board else [together]:
            for card in _advance(db, group):
                ready[card.input_id].append(card)
    if calls:
        ledger.settle(db, calls)

    answers = [ready.pop(turn.claim.card.input_id, []) for turn in turns]
    answers[0] += [card for admitted in ready.values() for card in admitted]
    return answers


def _arm(turn: Turn) -> tuple[str, bool]:
    return turn.claim.job.id, bool(turn.claim.job.whole)


def _advance(db: Connection, turns: list[Turn]) -> list[Ready]:
    job = turns[0].claim.job
    ids = cards.new_ids(db, sum(ids_needed(turn.outcome) for turn in turns))
    change = Change(job.setup.team, chain(ids, cards.ids_on_demand(db)))
    taken: dict[int, Taken] = {}
    for turn in turns:
        assert turn.outcome
        card, others = turn.claim.card, turn.claim.needs
        if card.work:
            others = cards.of_inputs(db, [card.input_id])
            if not any(other.id == card.id for other in others):
                return []
        if job.setup.watching:
            checked(change, card, turn.outcome)
        else:
            advance(change, card, turn.outcome, others)
        taken[card.id] = card, turn.outcome, turn.model
        change.entries += turn.entries
    counted = tallies(job.setup, change, taken)
    ready = commit.apply(db, job, change, ends_lease=True, tallies=counted, amend=carry_over)
    halt = next((turn.outcome for turn in turns if isinstance(turn.outcome, Halted)), None)
    if halt and not job.setup.watching:
        jobs.pause(db, job.id, "account", halt.reason)
    return ready
