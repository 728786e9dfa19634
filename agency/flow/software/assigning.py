"""Stories become cards. After a revision, only the affected ones get new versions."""

from collections.abc import Sequence
from dataclasses import replace
from graphlib import TopologicalSorter
from typing import Any

from agency.flow.cards import URGENT, Card, State, dependants
from agency.flow.change import Change
from agency.flow.software.work import Criterion, Stage, Story, Work
from agency.teams.parts import Kind, MessageType
from agency.teams.team import Team

DELIVERY = Story("delivery", "Merge every card's code, and run all the tests on it.")


_TRIAL_STAGES = {
    Kind.DEVELOPER: Stage.SURVEY,
    Kind.TESTER: Stage.DESIGN,
    Kind.REVIEWER: Stage.REVIEW,
}


def first_work(team: Team, goal: str) -> Work:
    """A role that is tried alone gets the goal as its card."""
    if stage := team.tried and _TRIAL_STAGES.get(team.tried):
        story = Story("trial", goal, [Criterion(goal, [])])
        return Work(purpose="story", stage=stage, story=story)
    return Work(purpose="plan", stage=Stage.BASELINE, story=Story("plan", goal))


def assign(change: Change, card: Card, work: Work, board: Sequence[Card], why: str) -> None:
    """`board` holds the input's cards, with those of an earlier version of the goal."""
    old = {each.step: each for each in board if each.work and each.work.purpose == "story"}
    stories = {step: old[step].building.story for step in work.keep}
    stories |= {story.id: story for story in work.drafts}
    affected = [
        each
        for step, each in old.items()
        if each.state == State.FAILED or stories.get(step) != each.building.story
    ]
    stale = {each.id for each in (*affected, *dependants(affected, board))}
    cards = {step: each for step, each in old.items() if each.id not in stale}
    kept = list(cards.values())

    start = Work(purpose="story", stage=Stage.GATHER, story=DELIVERY, repository=work.repository)
    start = replace(start, known=work.known)
    needs = {id: [need for need in story.needs if need in stories] for id, story in stories.items()}
    for id in TopologicalSorter(needs).static_order():
        if id not in cards:
            story = replace(stories[id], needs=needs[id])
            waits_for = [cards[need].id for need in needs[id]]
            cards[id] = hand_out(change, card, replace(start, story=story), needs=waits_for)
    last = _create(
        change,
        card,
        Kind.TESTER,
        replace(start, purpose="delivery"),
        needs=sorted(each.id for each in cards.values()),
        final=True,
        wait=None,
    )

    alive = {card.id, *(each.id for each in kept)}
    for each in board:  # In the order of their ids, so that an owner comes before what serves it.
        if each.id in alive or each.building.owner in alive:
            alive.add(each.id)
        elif each is old.get(each.step) and each.step in cards:
            change.supersede(each, f"{cards[each.step].name} is its new version.")
        else:
            change.supersede(each, "The new goal has no use for it.")
    card.final = False
    made = len(cards) - len(kept)
    reason = f"Assigned {made} card(s) and kept {len(kept)}, ending in {last.name}: {why}"
    change.decide(card, State.PASSED, reason)


def hand_out(change: Change, parent: Card, work: Work, needs: list[int]) -> Card:
    card = _create(change, parent, Kind.DEVELOPER, work, needs=needs, wait=None if needs else 0)
    if work.purpose != "story":
        card.priority = URGENT
    change.publish(
        card,
        MessageType.ASSIGNMENT,
        Kind.PRODUCT,
        story=work.story,
        purpose=work.purpose,
        defects=work.found,
    )
    return card


def _create(change: Change, parent: Card, kind: Kind, work: Work, **fields: Any) -> Card:
    card = change.create(
        change.team.crew[kind],
        input_id=parent.input_id,
        step=f"{work.purpose}-{parent.step}" if work.owner else work.story.id,
        goal=work.story.text,
        priority=parent.priority,
        work=work,
        **fields,
    )
    card.criteria = [criterion.text for criterion in work.story.criteria]
    change.hand_back(card)
    return card
