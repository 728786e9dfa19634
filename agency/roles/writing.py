"""What workers and aggregators share: reading cited points, and checking them."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from agency.checks import unsupported
from agency.flow.notes import Cite, Comment, Point
from agency.roles import edits, overview, sections
from agency.roles.anchoring import Lines
from agency.roles.brief import Brief, one_line
from agency.teams.parts import CODE

_MARKS = re.compile(r"^\[\d+\] ?| \[\d+(, ?\d+)*\](?=[.。]?$)")
"""Line numbers that a model copied to the start or the end of its text."""
_LABEL = re.compile(r"^(?:Goal|Criteria|Background): ")


def items(brief: Brief, reply: dict[str, Any], shown: Sequence[str]) -> Iterator[Point]:
    """The reply's points, without blanks or repeats. Their spans are indexes into `shown`."""
    lines = Lines(shown)
    said: set[tuple[Any, ...]] = {(brief.source.document.title or "",)}
    own = brief.cast.team.sections_of(brief.card.role)
    all_cited = {int(n) - 1 for name in own for item in reply.get(name, ()) for n in item["cites"]}
    for name, section in own.items():
        summed_up = all_cited if section.style == "paragraph" else ()
        written = {
            (text, *_particulars(item)): item
            for item in reply.get(name, ())
            if _says_something(text := _words(item), item)
            and not _echoes_the_card(brief, text, shown)
            and not overview.only_names_files(brief, text)
        }
        fresh = [key for key in written if key not in said]
        # The title or an earlier section is repeated only where this one would fall short.
        for key in fresh if len(fresh) >= section.least else written:
            item = written[key]
            cited = sorted({int(number) - 1 for number in item["cites"] if number <= len(shown)})
            details = {k: one_line(v) for k, v in item.items() if k not in ("text", "cites")}
            spans: list[Cite] = [*lines.mend(key[0], cited, summed_up)]
            yield Point(name, key[0], spans, details=details or None)
        said.update(written)


def _words(item: dict[str, Any]) -> str:
    """An edit of words that have a mark of the document's own, such as [3], keeps it."""
    text = one_line(item["text"])
    return text if _MARKS.search(item.get(sections.OLD, "")) else _MARKS.sub("", text)


def _particulars(item: dict[str, Any]) -> list[str]:
    """What tells two items of one text apart. An edit is another one in another line."""
    alike = ("text",) if sections.OLD in item else ("text", "cites")
    return [str(item[key]) for key in sorted(item) if key not in alike]


def _says_something(text: str, item: dict[str, Any]) -> bool:
    """A weak model copies the example's "...". Only an edit may be bare punctuation."""
    if sections.OLD in item:
        return text not in ("", item[sections.OLD])
    return any(map(str.isalnum, text))


def _echoes_the_card(brief: Brief, text: str, shown: Sequence[str]) -> bool:
    """A weak model copies its goal or criteria from the prompt, as if the text had said them."""
    card, said = brief.card, _LABEL.sub("", text).rstrip(".")
    told = (card.goal, " ".join(card.criteria), *card.criteria)
    return any(said == each.rstrip(".") for each in told) and not any(said in n for n in shown)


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
    yield from brief.added_faults(point.text, quotes)
