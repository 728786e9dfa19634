"""Checks on passed work: probes of the reviewer, and the sceptic's second look.

A check is a card of its own, which holds a copy of the work and needs the card that it came from.
It ends as passed, with comments if it found fault, or else it is given up.
"""

from collections.abc import Sequence
from dataclasses import replace
from random import Random

from agency.flow import outcomes as o
from agency.flow import probes
from agency.flow.advance import advance
from agency.flow.answers import start_over
from agency.flow.cards import NORMAL, Card, State, dependants
from agency.flow.change import Change, clear_setbacks
from agency.flow.notes import SCEPTIC, Note, Point, ToolRun
from agency.flow.reviewing import send_back
from agency.flow.tools import SEARCH
from agency.teams.team import Team

NO_EVIDENCE = "no_evidence"
MOST_CLAIMS = 10
"""That the sceptic takes from one card."""
MOST_WAITS = 5
"""A job's end does not wait out an outage for the sake of a check."""


def probe(change: Change, original: Card, input_id: int, chance: Random) -> Card | None:
    if not (
        planted := probes.plant(
            change.team, original.role, _reviewed(change.team, original), chance
        )
    ):
        return None
    defect, points = planted
    card = _copy(change, original, input_id, f"probe with {defect}", points)
    card.runs = original.runs
    return card


def recheck(change: Change, original: Card, input_id: int, chance: Random) -> Card | None:
    if not (points := _reviewed(change.team, original)):
        return None
    taken = sorted(chance.sample(range(len(points)), min(len(points), MOST_CLAIMS)))
    card = _copy(change, original, input_id, SCEPTIC, [points[index] for index in taken])
    if SEARCH in change.team.tools:
        card.runs = [ToolRun(SEARCH, {"query": points[index].text}) for index in taken]
    return card


def _reviewed(team: Team, card: Card) -> list[Point]:
    if not (card.result and team.reviewer_of(card.role)):
        return []
    return [p for _, p in card.result.confirmed() if not (p.details or {}).get("carried")]


def _copy(change: Change, original: Card, input_id: int, step: str, points: list[Point]) -> Card:
    card = change.create(
        original.role,
        input_id=input_id,
        step=step,
        goal=original.goal,
        priority=NORMAL,
        first_span=original.first_span,
        end_span=original.end_span,
        needs=[original.id],
        context_tokens=original.context_tokens,
        state=State.IN_REVIEW,
        result=Note(points, f"A copy of {original.name}."),
        wait=0,
    )
    card.criteria = original.criteria
    change.hand_to(card, _last_reviewer(change.team, original.role))
    return card


def _last_reviewer(team: Team, role: str) -> str:
    while following := team.reviewer_of(role):
        role = following
    return role


def checked(change: Change, card: Card, outcome: o.Outcome) -> None:
    """In place of `advance`, for a check."""
    if isinstance(outcome, o.Starved | o.Halted) or (
        isinstance(outcome, o.Delayed) and card.waits >= MOST_WAITS
    ):
        outcome = o.Failed("given_up", outcome.reason)
    if not isinstance(outcome, o.Reviewed):
        advance(change, card, outcome)
        return
    clear_setbacks(card := change.edit(card))
    assert card.result
    card.comments, card.reviewed = outcome.comments, outcome.upto
    if card.comments or card.reviewed >= len(card.result.points):
        change.decide(card, State.PASSED, f"The verdict is {outcome.verdict}: {outcome.why}")
    else:
        change.decide(card, State.IN_REVIEW, "The other points take another call.", wait=0)


def refute(change: Change, check: Card, own: Sequence[Card]) -> bool:
    """Send back what the sceptic refuted. False if the input's cards no longer say it."""
    card = next((each for each in own if each.id in check.needs), None)
    if not (card and card.result and check.result and card.state == State.DONE):
        return False
    points, claims = card.result.points, check.result.points
    comments = [
        replace(comment, point=points.index(claims[comment.point]))
        for comment in check.comments
        if comment.point is not None and claims[comment.point] in points
    ]
    if comments:
        send_back(change, card, comments, f"The sceptic refuted it in {check.name}.")
        for dependant in dependants([card], own):
            start_over(change, dependant, f"The sceptic refuted {card.name}, which it depends on.")
    return bool(comments)
