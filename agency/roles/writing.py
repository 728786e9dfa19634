"""What workers and aggregators share: reading cited points, checking them, and rework."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from agency.checks import unsupported
from agency.flow.notes import Comment, Point
from agency.roles.anchoring import Lines
from agency.roles.brief import Brief, one_line
from agency.teams.team import CODE, Team

_MARKS = re.compile(r"^\[\d+\] | \[\d+(, ?\d+)*\](?=[.。]?$)")
"""Line numbers that a model copied to the start or the end of its text."""


def items(
    team: Team, reply: dict[str, Any], shown: Sequence[str]
) -> Iterator[tuple[str, str, list[int]]]:
    """Each item's section, text and cited lines (from 0), without blanks or repeats."""
    lines = Lines(shown)
    said: set[str] = set()
    for name, section in team.sections.items():
        texts = {_MARKS.sub("", one_line(item["text"])): item["cites"] for item in reply[name]}
        texts.pop("", None)
        fresh = [text for text in texts if text not in said]
        # What an earlier section says is repeated only where this one would fall short.
        for text in fresh if len(fresh) >= section.least else texts:
            cited = sorted({int(number) - 1 for number in texts[text] if number <= len(shown)})
            yield name, text, lines.anchor(text, cited)
        said.update(texts)


def faults(brief: Brief, points: Sequence[Point], shown: Sequence[str]) -> list[Comment]:
    """What code can find wrong. `shown` holds the numbered lines that the author could cite."""
    found = []
    for index, point in enumerate(points):
        if not point.spans:
            found.append(Comment(CODE, f"It cites none of the lines 1 to {len(shown)}.", index))
        elif missing := unsupported(point.text, brief.source.quotes(point.spans)):
            found.append(Comment(CODE, " ".join(_not_found(m, shown) for m in missing), index))
    for name, section in brief.cast.team.sections.items():
        if sum(point.section == name for point in points) < section.least:
            found.append(Comment(CODE, f'"{name}" needs {section.least} or more items.'))
    return found


def _not_found(fact: str, shown: Sequence[str]) -> str:
    if any(fact in line for line in shown):
        return f'"{fact}" is in the source, but not in the passage cited.'
    return f'"{fact}" is not in the passage cited.'


def rework(brief: Brief, shown: Sequence[str], first_span: int | None = None) -> str:
    """The last draft with the comments on it. A worker's lines are the spans from `first_span`."""
    card = brief.card
    if not card.comments:
        return ""
    lines = [f"This is round {card.round}. Your last draft:"]
    for index, point in enumerate(card.result.points if card.result else ()):
        if first_span is None and point.doubt:
            continue  # A merge only carries these along.
        cited = [] if first_span is None else [span - first_span + 1 for span in point.spans]
        lines.append(f"- {point.section}{f' (cites {cited})' * bool(cited)}: {point.text}")
        for comment in card.comments:
            if comment.point == index:
                hints = _hints(brief, point, shown, cited) if comment.by == CODE else []
                lines.append(" ".join(["  FIX:", comment.text, *hints]))
    lines += [f"FIX: {each.text}" for each in card.comments if each.point is None]
    lines.append(
        "Write it all again. Keep what is sound. "
        "Correct each item marked FIX, cite the lines that bear it out, or leave it out."
    )
    return "\n".join(lines)


def _hints(brief: Brief, point: Point, shown: Sequence[str], cited: list[int]) -> Iterator[str]:
    """For each fact that the point's spans lack, the nearest line that has it."""
    for fact in unsupported(point.text, brief.source.quotes(point.spans)):
        if numbers := [number for number, line in enumerate(shown, 1) if fact in line]:
            nearest = min(numbers, key=lambda number: abs(number - min(cited, default=0)))
            yield f'Line {nearest} has "{fact}".'
