"""The worker: read a card's spans and write cited points."""

from typing import Any

from agency.flow import plans
from agency.flow.cards import State
from agency.flow.notes import Note, Point
from agency.flow.outcomes import Failed, Outcome, Split, Wrote
from agency.models.tokens import estimate_tokens
from agency.roles import writing
from agency.roles.brief import Ask, Brief, why


def prepare(brief: Brief) -> Ask | Outcome:
    card, source = brief.card, brief.source
    if failed := [need.name for need in brief.needs if need.state == State.FAILED]:
        return Failed("dependency_failed", f"It depends on {failed[0]}, which failed.")

    spans = range(card.first_span, card.end_span)
    room = brief.cast.room(card)
    shown = source.lines[spans.start : spans.stop]
    rework = writing.rework(brief, shown, spans.start)
    free = room.prompt - source.size(spans) - estimate_tokens(rework)
    if free < 0 and len(spans) > 1:
        return Split(plans.pack(spans, source.sizes, min(room.first_draft, source.size(spans) - 1)))

    def conclude(reply: dict[str, Any]) -> Outcome:
        points = [
            Point(section, text, [spans[line] for line in lines])
            for section, text, lines in writing.items(brief.cast.team, reply, shown)
        ]
        return Wrote(Note(points, why(reply)), writing.faults(brief, points, shown))

    return Ask(
        [
            "Text:",
            list(spans),
            _earlier_results(brief, free),
            f"{brief.assignment()}\nWrite in {brief.language}.",
            rework,
            brief.correction(),
        ],
        conclude,
    )


def _earlier_results(brief: Brief, room: int) -> str:
    """The results that the card depends on, as background: as many points as there is room for."""
    lines = []
    for need in brief.needs:
        for _, point in need.result.confirmed() if need.result else ():
            if (room := room - estimate_tokens(point.text) - 2) >= 0:
                lines.append(f"- {point.text}")
    return "\n".join(["Found in earlier steps (background, not to be cited):", *lines]) * bool(
        lines
    )
