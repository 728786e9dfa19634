"""Edits: words of the input that a role wants replaced. Code finds them, and applies them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from agency.checks import unsupported
from agency.documents import Document
from agency.flow.notes import Point, in_order
from agency.roles.brief import Brief
from agency.roles.sections import OLD


def placed(brief: Brief, edit: Point) -> Point:
    """The edit citing the span that it changes, and what earlier steps cited about that span."""
    document = brief.source.document
    holders = [span for span in (*edit.own_spans, *brief.spans) if _matches(document, edit, span)]
    # A line other than the one cited is taken only where there is no choice.
    if not holders or (len(holders) > 1 and holders[0] not in edit.own_spans):
        return edit
    grounds = [cite for point in _findings(brief, holders[0]) for cite in point.spans]
    return replace(edit, spans=[holders[0], *in_order(set(grounds) - {holders[0]})])


def faults(brief: Brief, edit: Point, earlier: Sequence[Point]) -> Iterator[str]:
    document = brief.source.document
    if not (place := extent(document, edit)):
        yield f'"{_old(edit)}" does not stand exactly once in the line cited.'
        return
    others = filter(None, (extent(document, other) for other in earlier))
    if any(start < place[1] and place[0] < end for start, end in others):
        yield "Another edit changes the same words."
    # Only a finding on this span is a ground for changing a figure, a date or a name.
    if not _findings(brief, edit.own_spans[0]):
        for fact in unsupported(_old(edit), [edit.text]):
            yield f'It drops "{fact}". Keep it.'


def extent(document: Document, edit: Point) -> tuple[int, int] | None:
    """Where the old words stand in the text."""
    found = _matches(document, edit, edit.own_spans[0]) if edit.own_spans else []
    return found[0].span() if len(found) == 1 else None


def applied(document: Document, edits: Sequence[Point]) -> str:
    places = sorted((at, edit.text) for edit in edits if (at := extent(document, edit)))
    parts, position = [], 0
    for (start, end), text in places:
        if start >= position:
            parts += [document.text[position:start], text]
            position = end
    return "".join([*parts, document.text[position:]])


def _old(edit: Point) -> str:
    return str((edit.details or {}).get(OLD, ""))


def _matches(document: Document, edit: Point, span: int) -> list[re.Match[str]]:
    if not (words := _old(edit).split()):
        return []
    pattern = r"\s+".join(map(re.escape, words))
    # "cat" must not match inside "category". Chinese has no such bounds.
    pattern = rf"(?!(?<=[A-Za-z0-9])[A-Za-z0-9]){pattern}(?!(?<=[A-Za-z0-9])[A-Za-z0-9])"
    start, end, _ = document.spans[span]
    return list(re.compile(pattern).finditer(document.text, start, end))


def _findings(brief: Brief, span: int) -> list[Point]:
    results = (need.result for need in brief.needs if need.result)
    return [point for note in results for _, point in note.confirmed() if span in point.spans]
