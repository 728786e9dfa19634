"""What workers and aggregators share: reading cited points, checking them, and rework."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from agency.checks import unsupported
from agency.flow.notes import Cite, Comment, Point
from agency.roles import edits, sections
from agency.roles.anchoring import Lines
from agency.roles.brief import Brief, one_line
from agency.teams import plugins
from agency.teams.parts import CODE

_MARKS = re.compile(r"^\[\d+\] | \[\d+(, ?\d+)*\](?=[.。]?$)")
"""Line numbers that a model copied to the start or the end of its text."""


def items(brief: Brief, reply: dict[str, Any], shown: Sequence[str]) -> Iterator[Point]:
    """The reply's points, without blanks or repeats. Their spans are indexes into `shown`."""
    lines = Lines(shown)
    said: set[tuple[str, str]] = set()
    for name, section in brief.cast.team.sections_of(brief.card.role).items():
        written = {
            (text, item.get(sections.OLD, "")): item
            for item in reply[name]
            if (text := _MARKS.sub("", one_line(item["text"]))) and text != item.get(sections.OLD)
        }
        fresh = [key for key in written if key not in said]
        # What an earlier section says is repeated only where this one would fall short.
        for key in fresh if len(fresh) >= section.least else written:
            item = written[key]
            cited = sorted({int(number) - 1 for number in item["cites"] if number <= len(shown)})
            details = {k: one_line(v) for k, v in item.items() if k not in ("text", "cites")}
            yield Point(name, key[0], [*lines.anchor(key[0], cited)], details=details or None)
        said.update(written)


def faults(brief: Brief, points: Sequence[Point], shown: Sequence[str]) -> list[Comment]:
    """What code can find wrong. `shown` holds the numbered lines that the author could cite."""
    found = [
        Comment(CODE, " ".join(wrong), index)
        for index in range(len(points))
        if (wrong := list(_faults_of(brief, points[index], points[:index], shown)))
    ]
    for name, section in brief.cast.team.sections_of(brief.card.role).items():
        if sum(point.section == name for point in points) < section.least:
            found.append(Comment(CODE, f'"{name}" needs {section.least} or more items.'))
    return found


def _faults_of(
    brief: Brief, point: Point, earlier: Sequence[Point], shown: Sequence[str]
) -> Iterator[str]:
    if not point.spans:
        yield f"It cites none of the lines 1 to {len(shown)}." if shown else "No line bears it out."
        return
    section, quotes = brief.cast.team.sections[point.section], brief.source.quotes(point.spans)
    for fact in unsupported(point.text, quotes):
        elsewhere = any(fact in line for line in shown)
        yield f'"{fact}" is {"in the source, but " * elsewhere}not in the passage cited.'
    if section.style == "edits":
        yield from edits.faults(brief, point, earlier)
    elif section.located and not point.own_spans:
        yield "It must also cite the line of the text that it is about."
    for name in brief.role.checks:
        yield from plugins.plugin(plugins.CHECKS, name)(point.text, quotes)


def rework(brief: Brief, shown: Sequence[str], cites: Sequence[Cite] | None = None) -> str:
    """The last draft with the comments on it. A worker gives what its lines stand for."""
    card = brief.card
    if not card.comments:
        return ""
    numbers = {cite: number for number, cite in enumerate(cites or (), 1)}
    lines = [f"This is round {card.round}. Your last draft:"]
    for index, point in enumerate(card.result.points if card.result else ()):
        if cites is None and point.doubt:
            continue  # A merge only carries these along.
        cited = [numbers[span] for span in point.spans if span in numbers]
        lines.append(
            f"- {point.section}{f' (cites {cited})' * bool(cited)}: {sections.line(point)}"
        )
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
