"""A human's answer to a software card that waits at a gate, or to a delivery that has a fault."""

from agency.flow.cards import Card, State
from agency.flow.change import Change
from agency.flow.software.accepting import failing_tests
from agency.flow.software.move import Move, interrupt
from agency.flow.software.work import TESTS_FAIL, Defect, Stage
from agency.teams.parts import USER


def approve(change: Change, card: Card) -> None:
    """No approval makes failing tests pass, so the input then still needs a human."""
    card.result = card.result and card.result.approved()
    if card.final and (failing := failing_tests(card.building)):
        card.code, card.reason = TESTS_FAIL, failing
    change.decide(card, State.PASSED, "A human approved it.")


def reject(change: Change, card: Card, comment: str) -> None:
    move = Move(change, card)
    move.update(fixes=0, rewrites=0, objections=[])
    interrupt(move, move.file([Defect("major", comment, USER)]), State.REOPENED)


def retry(change: Change, card: Card) -> None:
    move = Move(change, card)
    move.update(fixes=0, rewrites=0)
    move.go(Stage.RUN, "A human asked for another try.", State.REOPENED)
