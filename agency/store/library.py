"""The documents that a job's tools reach, and the index over them."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import (
    Column,
    Connection,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
    text,
)

from agency.documents import Document
from agency.store import documents
from agency.store.database import column, execute, query, to_json
from agency.store.tables import metadata, of_job

_UNSENT = "document IS NULL AND problem IS NULL"

library = Table(
    "library",
    metadata,
    of_job(),
    Column("position", Integer, primary_key=True),
    Column("name", Text, nullable=False),
    Column("path", LargeBinary, nullable=False),
    Column("document", Text, ForeignKey("documents.id")),
    Column("spans", Integer, nullable=False, server_default="0"),
    Column("problem", Text),
    Index("unsent_library", "job", "position", postgresql_where=text(_UNSENT)),
    Index("library_by_document", "document", postgresql_where=text("document IS NOT NULL")),
)

# One row for each term of a batch of files, which is named by its first position.
postings = Table(
    "postings",
    metadata,
    of_job(),
    Column("term", Text, primary_key=True),
    Column("batch", Integer, primary_key=True),
    Column("spans", Integer, nullable=False),
    Column("packed", LargeBinary, nullable=False),
)


class Holdings(NamedTuple):
    readable: int
    unsent: int
    problems: list[str]
    """`name: cause` for each file that is unreadable, or was read only in part."""


class Unsent(NamedTuple):
    position: int
    name: str
    path: Path


class Entry(NamedTuple):
    position: int
    document: str | None
    spans: int
    problem: str | None


class Postings(NamedTuple):
    spans: int
    packed: bytes


def add(db: Connection, job_id: str, names: Sequence[str], paths: Sequence[Path]) -> None:
    execute(
        db,
        """
        INSERT INTO library (job, position, name, path)
        SELECT :job, number - 1, name, path
        FROM unnest(CAST(:names AS text[]), CAST(:paths AS bytea[]))
            WITH ORDINALITY AS new (name, path, number)
        """,
        job=job_id,
        names=list(names),
        paths=list(map(os.fsencode, paths)),
    )


def unsent(db: Connection, job_id: str, most: int) -> list[Unsent]:
    rows = query(
        db,
        f"""
        SELECT position, name, path FROM library WHERE job = :job AND {_UNSENT}
        ORDER BY position LIMIT :most
        """,
        job=job_id,
        most=most,
    )
    return [Unsent(position, name, Path(os.fsdecode(path))) for position, name, path in rows]


def attach(
    db: Connection,
    job_id: str,
    entries: Sequence[Entry],
    read: Mapping[str, Document],
    index: Mapping[str, Postings],
) -> None:
    """Does nothing if another sender got to any of the files first, or the job is gone."""
    documents.hold_off_removal(db)
    free = column(
        db,
        f"""
        SELECT position FROM library WHERE job = :job AND position = ANY(:positions) AND {_UNSENT}
        ORDER BY position FOR UPDATE
        """,
        job=job_id,
        positions=[entry.position for entry in entries],
    )
    if len(free) < len(entries):
        return
    documents.add_read(db, read)
    execute(
        db,
        """
        UPDATE library l SET document = r.document, spans = r.spans, problem = r.problem
        FROM json_to_recordset(:rows) AS r (position int, document text, spans int, problem text)
        WHERE l.job = :job AND l.position = r.position
        """,
        job=job_id,
        rows=to_json([entry._asdict() for entry in entries]),
    )
    db.exec_driver_sql(
        """
        INSERT INTO postings (job, batch, term, spans, packed)
        SELECT %s, %s, * FROM unnest(%b::text[], %b::int[], %b::bytea[])
        """,
        (
            job_id,
            free[0],
            list(index),
            [each.spans for each in index.values()],
            [each.packed for each in index.values()],
        ),
    )


def overview(db: Connection, job_id: str) -> Holdings:
    [(readable, waiting, problems)] = query(
        db,
        f"""
        SELECT count(document), count(*) FILTER (WHERE {_UNSENT}),
            array_agg(name || ': ' || problem ORDER BY position) FILTER (WHERE problem IS NOT NULL)
        FROM library WHERE job = :job
        """,
        job=job_id,
    )
    return Holdings(readable, waiting, problems or [])


def extent(db: Connection, job_id: str) -> tuple[int, int]:
    """How many spans are indexed, and how many files are not yet."""
    [(spans, waiting)] = query(
        db,
        f"SELECT sum(spans), count(*) FILTER (WHERE {_UNSENT}) FROM library WHERE job = :job",
        job=job_id,
    )
    return spans or 0, waiting


def names(db: Connection, job_id: str) -> list[str]:
    return column(db, "SELECT name FROM library WHERE job = :job ORDER BY position", job=job_id)


def named(db: Connection, job_id: str, name: str) -> Entry | None:
    rows = query(
        db,
        """
        SELECT position, document, spans, problem FROM library WHERE job = :job AND name = :name
        ORDER BY position LIMIT 1
        """,
        job=job_id,
        name=name,
    )
    return Entry(*rows[0]) if rows else None


def file_at(db: Connection, job_id: str, position: int) -> tuple[str, Document]:
    [(name, document_id)] = query(
        db,
        "SELECT name, document FROM library WHERE job = :job AND position = :position",
        job=job_id,
        position=position,
    )
    document = documents.read(db, document_id)
    assert document
    return name, document


def spans_with(db: Connection, job_id: str, terms: Collection[str]) -> dict[str, int]:
    rows = query(
        db,
        "SELECT term, sum(spans) FROM postings WHERE job = :job AND term = ANY(:terms) GROUP BY 1",
        job=job_id,
        terms=list(terms),
    )
    return {row[0]: row[1] for row in rows}


def postings_of(db: Connection, job_id: str, terms: Collection[str]) -> Iterable[tuple[str, bytes]]:
    rows = query(
        db,
        """
        SELECT term, packed FROM postings WHERE job = :job AND term = ANY(:terms)
        ORDER BY term, batch
        """,
        job=job_id,
        terms=list(terms),
    )
    return [(row[0], row[1]) for row in rows]
