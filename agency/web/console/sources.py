"""The part of a source around a cited passage. Offsets count code points, as Python's do."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from threading import Lock
from typing import Annotated, NamedTuple

from cachetools import LRUCache, cached
from fastapi import APIRouter, Query, Request, Response
from sqlalchemy import Connection

from agency.documents import Document, Span
from agency.flow.notes import FROM_A_TOOL
from agency.jobs.output.results import tool_results
from agency.store import cards, documents, inputs, library, overview
from agency.store.inputs import Input
from agency.store.web import browsing
from agency.web.access import Backend, Viewer
from agency.web.console.progress import OfInput
from agency.web.console.rendering import render
from agency.web.refusal import Refusal

router = APIRouter()

REACH = 12_000
"""Characters shown on each side of the place asked for."""
KEPT_CHARACTERS = 30_000_000
Offset = Annotated[int, Query(ge=0)]


class Line(NamedTuple):
    number: int
    page: int | None
    before: str
    cited: str
    after: str
    is_centre: bool


@router.get("/jobs/{job_id}/inputs/{position}/source")
def source_pane(
    request: Request,
    account: Viewer,
    system: Backend,
    job_id: str,
    listed: OfInput,
    name: str = "",
    start: Offset = 0,
    end: Offset = 0,
    words: str = "",
    around: Annotated[int | None, Query(ge=0)] = None,
) -> Response:
    """With no `name`, the input's own text. `words` stand out within the passage."""
    document = system.do(_source, job_id, listed, name)
    place = start if around is None else around
    first, centre, last = (_span_at(document, place + way * REACH) for way in (-1, 0, 1))
    return render(
        request,
        account,
        "source.html",
        name=name or listed.name,
        words=words,
        is_own=not name,
        language=document.language,
        lines=list(_lines(document, range(first, last + 1), centre, start, end)),
        earlier=document.spans[first].start if first > 0 else None,
        later=document.spans[last].end if last + 1 < len(document.spans) else None,
    )


def _span_at(document: Document, offset: int) -> int:
    return max(bisect_right(document.spans, offset, key=lambda span: span.start) - 1, 0)


def _lines(document: Document, indexes: range, centre: int, start: int, end: int) -> Iterator[Line]:
    for index in indexes if document.spans else ():
        span, text = document.spans[index], document.text
        left, right = (min(max(offset, span.start), span.end) for offset in (start, end))
        parts = text[span.start : left], text[left:right], text[max(left, right) : span.end]
        yield Line(index + 1, span.page, *parts, is_centre=index == centre)


def _source(db: Connection, job_id: str, listed: Input, name: str) -> Document:
    if name.startswith(FROM_A_TOOL) and (text := _tool_result(db, job_id, listed, name)):
        return Document(text, [Span(*line.span(), None) for line in re.finditer(".+", text)])
    if not name:
        return _read(db, listed.document)
    entry = library.named(db, job_id, name)
    return _read(db, entry.document if entry else browsing.document_named(db, job_id, name))


@cached(
    LRUCache(KEPT_CHARACTERS, getsizeof=lambda document: 1000 + len(document.text)),
    key=lambda _, document_id: document_id,
    lock=Lock(),
)
def _read(db: Connection, document_id: str | None) -> Document:
    if not (document := documents.read(db, document_id)):
        message = "This source has no text to show: it has not been read yet, or cannot be read."
        raise Refusal(404, "not_found", message)
    return document


def _tool_result(db: Connection, job_id: str, listed: Input, name: str) -> str | None:
    owners = [listed]
    if listed.position < 0:  # An overview cites what the inputs cite.
        lines = overview.lines(db, listed)
        citing = [at for at, cites in lines if name in (getattr(c, "source", "") for c in cites)]
        owners += inputs.at(db, job_id, citing[:1])
    return tool_results(cards.of_inputs(db, [each.id for each in owners])).get(name)
