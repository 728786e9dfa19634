"""What waits for a human, and the human's answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from sqlalchemy import Connection

from agency.errors import AgencyError
from agency.flow import answers
from agency.flow.cards import GATE, Card, State
from agency.flow.change import Change
from agency.jobs.answering import correcting, settling
from agency.jobs.answering.people import user_name
from agency.jobs.answering.settling import Settle
from agency.jobs.system import System
from agency.store import cards, commit, history, inputs, jobs, summaries
from agency.store.cards import Ready
from agency.store.history import Place
from agency.store.reruns import reuse, twins
from agency.teams.parts import USER, MessageType

_DONE = {
    "approve": "approved",
    "edit": "edited",
    "reject": "rejected",
    "skip": "skipped",
    "retry": "retried",
}


class Overtaken(AgencyError):
    """The card is no longer the one that the answer was meant for."""


@dataclass(frozen=True)
class Item:
    place: Place
    card: Card


def items(
    system: System, job_id: str | None, start: Place | None = None, most: int | None = None
) -> list[Item]:
    def load(db: Connection) -> list[Item]:
        places = history.waiting_for_human(db, job_id, start, most)
        found = {card.id: card for card in cards.load(db, [place.card for place in places])}
        return [Item(place, found[place.card]) for place in places]

    return system.do(load)


def answer(
    system: System,
    card_ids: Sequence[int],
    given: answers.Answer | Settle,
    by: str | None = None,
    seen: Mapping[int, int] | None = None,
) -> list[Place]:
    """Returns the cards that were answered: those that were still open to the answer.

    `by` defaults to the system's user. `seen` holds the versions that the answer was meant for.
    """
    places = [system.do(history.place, card_id) for card_id in dict.fromkeys(card_ids)]
    for card in system.do(cards.load, card_ids):  # Before any is answered.
        if card.needs_human and (reason := refusal(card, given)):
            raise AgencyError(reason)
    answered = []
    # An input's answers share a transaction, so that its merge runs again only once.
    for _, same_input in groupby(sorted(places, key=_input), _input):
        taken, ready = system.do(_answer, list(same_input), given, by or user_name(), seen or {})
        system.dispatch(ready)
        answered += taken
    return answered


def refusal(card: Card, given: answers.Answer | Settle) -> str | None:
    return settling.refusal(card) if isinstance(given, Settle) else answers.refusal(card, given)


def is_another_try(card: Card, given: answers.Answer | Settle) -> bool:
    """Whether the answer judges nothing, and only pays for the same work again."""
    stopped = card.state == State.WAITING_HUMAN and card.code != GATE
    nothing_to_approve = stopped and (bool(card.work) or not card.result)
    return given == answers.Retry() or (given == answers.Approve() and nothing_to_approve)


def check_unchanged(db: Connection, card: Card, version: int) -> None:
    if card.version == version and (card.needs_human or correcting.is_open(card)):
        return
    own = (each for each in history.answers(db, card.input_id) if each.card == card.id)
    if since := [each for each in own if each.seen >= version]:
        last = told(since[-1].by, since[-1].verdict, since[-1].item)
        raise Overtaken(f"{card.name} has changed since you opened it: {last}.")
    if card.version == version:
        raise Overtaken(
            f"{card.name} is not waiting for a human, and holds no finished result. "
            "To correct one, use its `card` in results.jsonl."
        )
    raise Overtaken(f"{card.name} has changed since you opened it.")


def told(by: str, verdict: str, item: str | None) -> str:
    return f"{by} {_DONE[verdict]} {item or 'the card'}"


def _input(place: Place) -> int:
    return place.input_id


def leave_gate(db: Connection, job_id: str) -> None:
    """For new work in a job that paused only for want of any."""
    if summaries.summary(db, job_id).pause_code == GATE:
        jobs.leave_pause(db, job_id, "running")


def _answer(
    db: Connection,
    places: list[Place],
    given: answers.Answer | Settle,
    by: str,
    seen: Mapping[int, int],
) -> tuple[list[Place], list[Ready]]:
    job, input_id = jobs.load(db, places[0].job).arm(places[0].canary), places[0].input_id
    if summaries.summary(db, job.id).state == "cancelled":
        raise AgencyError(f"{job.id} was cancelled, so its cards take no answers.")
    cards.lock(db, [card.id for card in cards.of_inputs(db, [input_id])])
    taken, ready = [], []
    for place in places:
        [card], own = cards.load(db, [place.card]), cards.of_inputs(db, [input_id])
        if card.id in seen:
            check_unchanged(db, card, seen[card.id])
        if card.needs_human or correcting.takes(db, job, card, given):
            change = Change(job.setup.team, cards.ids_on_demand(db))
            if isinstance(given, Settle):
                settling.settle(change, card, given, own)
            elif card.state == State.DONE and isinstance(given, answers.Edit):
                correcting.edit_done(change, card, given)
            else:
                answers.answer(change, card, given, own)
            if answers.asks_anew(card, given):
                reuse.bar(db, [input_id])
            _sign(change, card, given, by)
            correcting.keep(db, job, change, card, own, given, by)
            ready += commit.count(db, job, inputs.reopen(db, [input_id]))
            leave_gate(db, job.id)
            going_on = commit.apply(db, job, change)
            may_reuse = job.setup.reuses and not answers.asks_anew(card, given)
            ready += twins.hold_back(db, input_id, going_on) if may_reuse else going_on
            taken.append(place)
    return taken, ready


def _sign(change: Change, card: Card, given: answers.Answer | Settle, by: str) -> None:
    """Put the person's name on the answer's message, which the flow sends for most answers."""
    signed: dict[str, object] = {"verdict": type(given).__name__.lower()}
    if isinstance(given, Settle):
        signed = {"verdict": given.verdict, "item": given.item}
    signed |= {"by": by, "seen": card.version}
    sent = (each for each in change.messages if (each.card, each.sender) == (card.id, USER))
    if message := next((each for each in sent if each.type == MessageType.REVIEW), None):
        message.content.update(signed)
    else:
        change.send(card, MessageType.REVIEW, USER, card.role, **signed)
