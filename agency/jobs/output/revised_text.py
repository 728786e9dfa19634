"""Where a finding stands, and the revised text and diff that a note's edits make."""

from collections.abc import Iterator
from difflib import unified_diff
from pathlib import PurePath
from typing import NamedTuple

from agency.documents import Document
from agency.flow.notes import Note, Point
from agency.roles import edits
from agency.teams.team import Team


class Revision(NamedTuple):
    revised_text: str
    diff: str


def location(document: Document, point: Point) -> str | None:
    if not point.own_spans:
        return None
    span = point.own_spans[0]
    start, _, page = document.spans[span]
    if page:
        return f"page {page}"
    if place := edits.extent(document, point):
        start = place[0]
    elif span in document.headings:  # The finding is about what follows the heading.
        start += document.quote(span).find("\n\n") + 2
    breaks = document.text.count("\n", 0, start)
    return f"line {breaks + 1}"


def revise(team: Team, name: str, document: Document, note: Note) -> Revision | None:
    """Edits that are in doubt are left out."""
    if not (wanted := {key for key, each in team.sections.items() if each.style == "edits"}):
        return None
    text = edits.applied(document, [p for _, p in note.confirmed() if p.section in wanted])
    name = PurePath(name).name
    changes = unified_diff(list(_lines(document.text)), list(_lines(text)), name, name)
    return Revision(text, "".join(changes))


def _lines(text: str) -> Iterator[str]:
    *whole, last = text.split("\n")
    yield from (f"{line}\n" for line in whole)
    if last:
        yield f"{last}\n\\ No newline at end of file\n"
