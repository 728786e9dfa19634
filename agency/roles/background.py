"""Summaries of the results that a card depends on, each within an equal share of the room."""

from collections.abc import Sequence

from agency.flow.cards import Card
from agency.flow.notes import Point
from agency.models.tokens import estimate_tokens
from agency.roles import sections
from agency.roles.brief import Brief

LINE_TOKENS = 6


def earlier_results(brief: Brief, room: int) -> str:
    spans = brief.spans
    lines: list[str] = []
    for need in brief.needs:
        points = [point for _, point in need.result.confirmed()] if need.result else []
        # Of a step that read this text and more, only what it found here matters.
        if spans and need.first_span <= spans.start and spans.stop <= need.end_span:
            points = [p for p in points if not p.own_spans or any(s in spans for s in p.own_spans)]
        lines += within([_placed(point, spans) for point in points], room // len(brief.needs))
    heading = "Found in earlier steps (background, not to be cited):"
    return "\n".join([heading, *lines]) if lines else ""


def earlier_steps(brief: Brief, room: int) -> str:
    """For the planner, after a change of the goal."""
    goals = within(list(dict.fromkeys(need.goal for need in brief.needs)), room)
    heading = "Done for an earlier goal. Repeat, word for word, any step that is still needed:"
    return "\n".join([heading, *goals]) if goals else ""


def step_report(cards: Sequence[Card], room: int) -> str:
    """For the planner: how one step ended, and the start of what it found."""
    first = cards[0]
    verdicts = [card.reason or (card.result and card.result.review) or "passed" for card in cards]
    points = [p.text for card in cards if card.result for _, p in card.result.confirmed()]
    head = [clipped(f"Step {first.step}: {first.goal}", room // 3)]
    head.append(clipped(f"Review: {' '.join(dict.fromkeys(verdicts))}", room // 3))
    found = within(points, room - estimate_tokens(" ".join(head))) or ["- Nothing was found."]
    return "\n".join(head + found)


def within(texts: Sequence[str], room: int) -> list[str]:
    """As many as fit, the first in any case, and the count of the others."""
    lines: list[str] = []
    for count, text in enumerate(texts):
        if count and estimate_tokens(text) + 2 * LINE_TOKENS > room:
            return [*lines, f"- ({len(texts) - count} more)"]
        lines.append(f"- {clipped(text, room - 2 * LINE_TOKENS)}")
        room -= estimate_tokens(text) + LINE_TOKENS
    return lines


def clipped(text: str, room: int) -> str:
    size = estimate_tokens(text)
    return text if size <= room else f"{text[: len(text) * max(room, 0) // size]}..."


def _placed(point: Point, spans: range) -> str:
    numbers = [span - spans.start + 1 for span in point.own_spans if span in spans]
    return f"{f'On lines {numbers}: ' * bool(numbers)}{sections.line(point)}"
