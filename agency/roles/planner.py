"""The planner: divide an input into steps. Code does it alone where the text is short."""

from itertools import pairwise
from math import ceil
from typing import Any

from agency.flow import plans
from agency.flow.outcomes import Malformed, Outcome, Planned
from agency.flow.plans import InvalidPlan, Step
from agency.roles.brief import Ask, Brief, one_line, why
from agency.roles.source import Prompt, Source, numbered

USUAL_PARTS = 20
TOKENS_A_PART = 150
"""An outline line takes up to 50 tokens, and headings can triple the number of parts."""


def prepare(brief: Brief) -> Ask | Outcome:
    card, team, source = brief.card, brief.cast.team, brief.source
    whole = range(len(source.lines))
    size = source.size(whole)
    room = brief.cast.card_room(card.context_tokens)
    unread = " ".join(source.document.warnings) if source.document.incomplete else None
    by_text = team.divide == "text"

    def planned(steps: list[Step], reason: str) -> Planned:
        runs = plans.share_out(steps, len(whole)) if by_text else [(s, whole) for s in steps]
        return Planned(plans.expand(runs, source.sizes, room), reason, unread)

    if by_text and size <= room:
        goal = team.roles[team.worker].goal
        return planned([Step("s1", goal, [], whole)], "The text fits one card.")

    own_room = brief.cast.room(card).prompt
    parts = [whole]
    shown: Prompt
    if not by_text and size <= min(own_room, team.limits.card_tokens):
        shown = ["Text:", list(whole)]
    else:
        parts = outline(source, max(2, min(USUAL_PARTS, own_room // TOKENS_A_PART)))
        shown = [
            f"Outline of the text, in {len(parts)} parts:",
            numbered([source.opening(part.start) for part in parts]),
        ]
    if by_text:
        shown.append(f"About {min(ceil(size / room), team.limits.most_steps)} steps suit its size.")

    def conclude(reply: dict[str, Any]) -> Outcome:
        try:
            steps = [_step(step, parts) for step in reply["steps"]]
            plans.validate(steps, team.limits.most_steps)
        except InvalidPlan as error:
            return Malformed(str(error))
        return planned(steps, why(reply))

    return Ask([*shown, brief.assignment(), brief.correction()], conclude)


def outline(source: Source, about: int) -> list[range]:
    """Cut the text into parts of similar size, at headings where there are any."""
    target = sum(source.sizes) / about
    headings = set(source.document.headings)
    starts, used = [0], 0
    for span, size in enumerate(source.sizes):
        if used >= (target / 3 if span in headings else target):
            starts.append(span)
            used = 0
        used += size
    return [range(*ends) for ends in pairwise([*starts, len(source.sizes)])]


def _step(step: dict[str, Any], parts: list[range]) -> Step:
    first, last = int(step.get("first", 1)), int(step.get("last", len(parts)))
    if not first <= last <= len(parts):
        raise InvalidPlan(
            f"Step {step['id']} takes parts {first} to {last}. "
            f"Give a range within 1 to {len(parts)}."
        )
    spans = range(parts[first - 1].start, parts[last - 1].stop)
    return Step(step["id"], one_line(step["goal"]), step["needs"], spans)
