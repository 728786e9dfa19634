"""A job's overview: one more input, whose text is made of the other inputs' results.

It has a position below zero, so it stands in no listing and in none of the job's counts.
"""

import hashlib
from collections import Counter
from collections.abc import Iterator
from pathlib import PurePath

from pydantic import TypeAdapter
from sqlalchemy import Connection

from agency.documents import Document, Span
from agency.flow.notes import Cite, Point
from agency.store import cards, documents, inputs
from agency.store.database import column, execute, query, to_json
from agency.store.inputs import Input
from agency.store.jobs import Job

NAME = "overview"
AFTER_THE_NAME = ": "
PAGE = 500
MOST_POINTS = 300
"""Past this many, each input gives only its first points, and at least one."""
MOST_INPUTS = 10_000
"""Past this many, an even sample stands for them: workers hold the overview's text in memory."""

Line = tuple[int, list[Cite]]
"""An input's position, and what its point cites."""
_lines = TypeAdapter(list[Line])


def latest(db: Connection, job_id: str) -> Input | None:
    [position] = column(db, "SELECT min(position) FROM inputs WHERE job = :job", job=job_id)
    return inputs.at(db, job_id, [position])[0] if position < 0 else None


def lines(db: Connection, overview: Input) -> list[Line]:
    [found] = column(db, "SELECT lines FROM overviews WHERE input_id = :id", id=overview.id)
    return _lines.validate_python(found)


def is_stale(db: Connection, job_id: str, overview: Input) -> bool:
    return bool(
        query(
            db,
            """
            SELECT FROM inputs WHERE job = :job AND position >= 0
                AND ended_at > (SELECT as_of FROM overviews WHERE input_id = :id) LIMIT 1
            """,
            job=job_id,
            id=overview.id,
        )
    )


def begin(db: Connection, job: Job, input_count: int) -> None:
    """Add an overview of the results as they stand, unless the latest was made from the same."""
    points = list(_points(db, job, max(MOST_POINTS // input_count, 1)))
    earlier = latest(db, job.id)
    if not earlier and len({each.id for each, _ in points}) < 2:
        return
    cited = to_json([(each.position, point.spans) for each, point in points])
    document = _document(db, points)
    made_from = f"{job.id}{job.setup.goal}{cited}{document.text}"
    document_id = hashlib.sha256(made_from.encode()).hexdigest()[:40]
    if earlier and (earlier.document == document_id or not points):
        renew = "UPDATE overviews SET as_of = clock_timestamp() WHERE input_id = :id"
        execute(db, renew, id=earlier.id)
        return
    documents.add(db, {document_id: b""})
    documents.store_text(db, {document_id: document})
    execute(
        db,
        """
        WITH replaced AS (
            UPDATE inputs SET status = 'cancelled', ended_at = now()
            WHERE job = :job AND position < 0
        ), added AS (
            INSERT INTO inputs (job, position, name, path, document)
            VALUES (:job, :position, :name, '', :document) RETURNING id
        )
        INSERT INTO overviews SELECT id, CAST(:lines AS json), clock_timestamp() FROM added
        """,
        job=job.id,
        position=(earlier.position if earlier else 0) - 1,
        name=NAME,
        document=document_id,
        lines=cited,
    )


def _drawn(db: Connection, job_id: str) -> list[int]:
    """In order, the ids of the inputs with a result, or of MOST_INPUTS spread evenly over them."""
    return column(
        db,
        """
        SELECT id FROM (
            SELECT id, row_number() OVER (ORDER BY position) - 1 AS place, count(*) OVER () AS total
            FROM inputs WHERE job = :job AND position >= 0 AND status IN ('done', 'needs_human')
        ) ended WHERE place * :most % total < :most ORDER BY place
        """,
        job=job_id,
        most=MOST_INPUTS,
    )


def _points(db: Connection, job: Job, most: int) -> Iterator[tuple[Input, Point]]:
    order, drawn = list(job.setup.team.sections), _drawn(db, job.id)
    for start in range(0, len(drawn), PAGE):
        ids = drawn[start : start + PAGE]
        finals = cards.of_inputs(db, ids, notable_only=True)
        notes = {card.input_id: card.result for card in finals if card.is_delivered}
        for each in sorted(inputs.load(db, ids), key=lambda each: each.position):
            found = [point for _, point in note.confirmed()] if (note := notes.get(each.id)) else []
            found.sort(key=lambda point: point.section not in order[:1])
            yield from ((each, point) for point in found[:most])


def _document(db: Connection, points: list[tuple[Input, Point]]) -> Document:
    names = _short_names({each.name for each, _ in points})
    texts = [f"{names[each.name]}{AFTER_THE_NAME}{point.text}" for each, point in points]
    spans, start = [], 0
    for text in texts:
        spans.append(Span(start, start + len(text), None))
        start += len(text) + 1
    used = list({each.document for each, _ in points[:PAGE]})
    languages = Counter(
        column(db, "SELECT layout->>'language' FROM documents WHERE id = ANY(:ids)", ids=used)
    )
    language = max(sorted(languages), key=languages.__getitem__, default="")
    return Document("\n".join(texts), spans, language, "总览" if language == "zh" else "Overview")


def _short_names(names: set[str]) -> dict[str, str]:
    """With its folders only where another has the same name."""
    counts = Counter(PurePath(name).name for name in names)
    short = {name: last if counts[last := PurePath(name).name] == 1 else name for name in names}
    return {name: each.replace(AFTER_THE_NAME, " ") for name, each in short.items()}
