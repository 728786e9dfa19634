"""A turn that brought no progress: try again, wait, or stop."""

from typing import assert_never

from agency.flow import outcomes as o
from agency.flow.cards import Card, State
from agency.flow.change import Change
from agency.teams.parts import CODE, MessageType

SMALLEST_CONTEXT = 1024


def set_back(change: Change, card: Card, setback: o.Setback) -> None:
    limits = change.team.limits

    def again(code: str, wait: float) -> None:
        card.code, card.reason = code, setback.reason
        change.send(card, MessageType.RETRY, CODE, card.turn, cause=code, reason=setback.reason)
        change.decide(card, card.state, f"Next try in {wait:.0f} s. {setback.reason}", wait)

    def stop(state: State, code: str) -> None:
        card.code, card.reason, card.starved = code, setback.reason, False
        change.decide(card, state, setback.reason)

    match setback:
        case o.Malformed():
            card.bad_replies, card.complaint, card.waits = card.bad_replies + 1, setback.reason, 0
            if card.bad_replies > limits.bad_replies:
                stop(State.WAITING_HUMAN, "bad_replies")
            else:
                again("bad_reply", 0)
        case o.Errored():
            card.errors += 1
            if card.errors > limits.transport_errors:
                stop(State.WAITING_HUMAN, "transport_errors")
            else:
                again("transport_error", setback.wait)
        case o.Delayed():
            card.waits += 1
            again("provider_wait", setback.wait)
        case o.TooLong() if setback.context_tokens < SMALLEST_CONTEXT:
            stop(State.FAILED, "context_too_small")
        case o.TooLong():
            card.context_tokens = setback.context_tokens
            again("too_long", 0)
        case o.Starved() | o.Halted():
            card.starved = True
            card.code = "ceiling" if isinstance(setback, o.Starved) else "account"
            card.reason = setback.reason
            change.decide(card, card.state, f"Waits for `resume`. {setback.reason}", wait=0)
        case o.Parked():
            stop(State.WAITING_HUMAN, setback.code)
        case o.Failed():
            stop(State.FAILED, setback.code)
        case _:
            assert_never(setback)
