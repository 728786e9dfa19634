"""Documents, named by their content: the file's bytes until it is read, then its text alone."""

from collections.abc import Collection, Mapping
from typing import Any

from sqlalchemy import Connection

from agency.documents import Document, Span
from agency.store.database import column, execute, query, take_lock, to_json

SMALL_BYTES = 256 * 1024


def add(db: Connection, contents: Mapping[str, bytes]) -> None:
    hold_off_removal(db)
    # SQLAlchemy cannot ask for the binary format, which halves the traffic.
    db.exec_driver_sql(
        """
        INSERT INTO documents (id, content)
        SELECT * FROM unnest(%s::text[], %b::bytea[]) AS new (id, content)
        WHERE NOT EXISTS (SELECT FROM documents WHERE id = new.id)
        ORDER BY id ON CONFLICT DO NOTHING
        """,
        (list(contents), list(contents.values())),
    )


def add_read(db: Connection, read: Mapping[str, Document]) -> None:
    """Store documents that have been read already."""
    hold_off_removal(db)
    known = column(
        db, "SELECT id FROM documents WHERE id = ANY(:ids) AND text IS NOT NULL", ids=list(read)
    )
    execute(
        db,
        """
        INSERT INTO documents (id, text, layout)
        SELECT * FROM json_to_recordset(:rows) AS r (id text, text text, layout json) ORDER BY id
        ON CONFLICT (id) DO UPDATE
        SET content = NULL, text = excluded.text, layout = excluded.layout
        WHERE documents.text IS NULL
        """,
        rows=_rows({id: read[id] for id in read.keys() - known}),
    )


def hold_off_removal(db: Connection) -> None:
    """Before any row lock, in a transaction that will point at a document."""
    execute(db, "SELECT pg_advisory_xact_lock_shared(hashtext('agency.documents'))")


def exclude_submitters(db: Connection) -> None:
    """Before `drop_unused`, and before any row lock: one may be about to point at a document."""
    take_lock(db, "agency.documents")


def drop_unused(db: Connection, ids: Collection[str | None]) -> None:
    execute(
        db,
        """
        DELETE FROM documents d WHERE id = ANY(CAST(:ids AS text[]))
            AND NOT EXISTS (SELECT FROM inputs WHERE document = d.id)
            AND NOT EXISTS (SELECT FROM library WHERE document = d.id)
            AND NOT EXISTS (SELECT FROM jobs WHERE repository = d.id)
        """,
        ids=list(ids),
    )


def load(
    db: Connection, ids: Collection[str], most_bytes: int | None = SMALL_BYTES
) -> dict[str, Document | bytes | None]:
    """Each document, or its bytes if it is unread, or None if those are past `most_bytes`."""
    rows = query(
        db,
        """
        SELECT id, text, layout,
            CASE WHEN length(content) > CAST(:most AS int) THEN NULL ELSE content END
        FROM documents WHERE id = ANY(:ids)
        """,
        ids=list(ids),
        most=most_bytes,
    )
    return {
        id: content if text is None else _document(text, layout)
        for id, text, layout, content in rows
    }


def read(db: Connection, document_id: str | None) -> Document | None:
    """The document, if it has been read."""
    found = load(db, [document_id], most_bytes=0).get(document_id) if document_id else None
    return found if isinstance(found, Document) else None


def store_text(db: Connection, read: Mapping[str, Document]) -> None:
    execute(
        db,
        """
        WITH unread AS (
            SELECT id FROM documents WHERE id = ANY(:ids) AND text IS NULL
            ORDER BY id FOR NO KEY UPDATE
        )
        UPDATE documents d SET content = NULL, text = r.text, layout = r.layout
        FROM json_to_recordset(:rows) AS r (id text, text text, layout json)
        WHERE d.id = r.id AND r.id = ANY(ARRAY(SELECT id FROM unread))
        """,
        ids=list(read),
        rows=_rows(read),
    )


def _rows(read: Mapping[str, Document]) -> str:
    return to_json(
        [
            {"id": id, "text": document.text, "layout": vars(document) | {"text": None}}
            for id, document in read.items()
        ]
    )


def _document(text: str, layout: dict[str, Any]) -> Document:
    layout |= {"text": text, "spans": list(map(Span._make, layout["spans"]))}
    return Document(**layout)
