"""What a group of turns adds to the metrics."""

from collections.abc import Iterator, Mapping

from agency.flow import outcomes as o
from agency.flow.cards import GATE, Card, State
from agency.flow.change import Change
from agency.flow.notes import SCEPTIC
from agency.store.quality.metrics import Key, Tally
from agency.store.setup import Setup
from agency.teams.parts import Kind

Taken = tuple[Card, o.Outcome, str | None]
"""A card as it was claimed, how its turn ended, and the model that answered."""


def tallies(setup: Setup, change: Change, turns: Mapping[int, Taken]) -> list[Tally]:
    found: dict[tuple[str, str | None, int], Tally] = {}

    def tally(role: str, model: str | None = None, prompt: int = 0) -> Tally:
        if (key := (role, model, prompt)) not in found:
            team = setup.team
            model = model or setup.model_name(role)
            found[key] = Tally(Key(team.name, team.version, role, model, prompt))
        return found[key]

    if setup.part_of and not setup.watching:
        return []
    for card in change.changed:
        before, outcome, model = turns.get(card.id, (card, None, None))
        if not (outcome and model):
            continue
        role, has_passed = before.turn, card.state == State.PASSED or card.code == GATE
        if setup.watching:
            if has_passed and card.step == SCEPTIC:
                tally(role, model).counts.update(rechecked=1, refuted=int(bool(card.comments)))
            elif has_passed:
                counts = tally(role, model, setup.prompt_number(card, role)).counts
                counts.update(probes=1, caught=int(bool(card.comments)))
            continue
        if (verdict := _verdict(before, outcome)) is not None:
            tally(role, model, setup.prompt_number(card, role)).verdicts.append(verdict)
        if has_passed and before.kind != Kind.PLANNER and card.role in setup.casting:
            counts = tally(card.role).counts
            counts["cards"] += 1
            counts["reworked"] += card.round > 1
            counts["rounds"] += card.round
    if not setup.watching:
        for author in _handoffs(setup, change, turns):
            tally(author).counts["handoffs"] += 1
    return list(found.values())


def _handoffs(setup: Setup, change: Change, turns: Mapping[int, Taken]) -> Iterator[str]:
    """For each message from one role to another, the author of its card."""
    by_code = {card.id for card, _, model in turns.values() if not model}
    authors = {card.id: card.role for card in (*change.changed, *change.created)}
    for each in change.messages:
        roles = {each.sender, each.receiver, author := authors.get(each.card, "")}
        if (
            each.sender != each.receiver
            and each.card not in by_code
            and roles <= setup.casting.keys()
        ):
            yield author


def _verdict(card: Card, outcome: o.Outcome) -> bool | None:
    """Whether a review passed the work. One that takes several calls counts at its last."""
    if isinstance(outcome, o.Reviewed) and card.result:
        is_over = outcome.upto >= len(card.result.points)
        return not (card.comments or outcome.comments) if is_over else None
    if isinstance(outcome, o.Worked) and card.kind == Kind.REVIEWER and not outcome.work.reviewed:
        return not any(defect.interrupts for defect in outcome.work.found)
    return None
