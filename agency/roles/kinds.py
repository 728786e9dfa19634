"""A turn in two halves, with the model's call between them."""

from collections.abc import Callable

from agency.flow.cards import Card
from agency.flow.outcomes import Malformed, Outcome, Reviewed
from agency.flow.records import Entry, Scope
from agency.models.replies import BadReply
from agency.models.request import Request
from agency.roles import aggregator, planner, reviewer, worker
from agency.roles.brief import Ask, Brief, one_line
from agency.teams.team import Kind

_PREPARE: dict[Kind, Callable[[Brief], Ask | Outcome]] = {
    Kind.PLANNER: planner.prepare,
    Kind.WORKER: worker.prepare,
    Kind.REVIEWER: reviewer.prepare,
    Kind.AGGREGATOR: aggregator.prepare,
}
_SCOPES: tuple[Scope, ...] = ("card", "private")


def prepare(brief: Brief) -> Ask | Outcome:
    """The call that the turn needs, or its outcome if it needs none."""
    return _PREPARE[brief.card.kind](brief)


def conclude(
    card: Card, ask: Ask, request: Request, text: str, cut_off: bool = False
) -> tuple[Outcome, list[Entry]]:
    """The outcome of a reply, and the notes that it leaves on the blackboard."""
    try:
        reply = request.schema.parse(text, cut_off)
    except BadReply as error:
        return Malformed(str(error)), []
    outcome = ask.conclude(reply)
    if isinstance(outcome, Malformed):
        return outcome, []
    notes = [(scope, one_line(reply.get(f"{scope}_note", ""))) for scope in _SCOPES]
    if isinstance(outcome, Reviewed) and outcome.comments:
        # Remembering its objections keeps a reviewer from asking for the opposite next round.
        asked = " ".join(comment.text for comment in outcome.comments)
        notes.append(("private", f"In round {card.round} you asked for: {asked}"))
    return outcome, [Entry(card.id, scope, card.turn, note) for scope, note in notes if note]
