"""Uploaded files, and the submissions over the web that use them.

A trigger removes both with their job.
"""

from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import (
    Column,
    Connection,
    ForeignKey,
    Integer,
    LargeBinary,
    Table,
    Text,
    UniqueConstraint,
)

from agency.store.database import column, execute, query
from agency.store.tables import metadata, now, required

BATCH_PIECES = 256
BATCH_BYTES = 8 * 2**20

uploads = Table("uploads", metadata, Column("id", Text, primary_key=True), now("at"))
# A large file takes several consecutive rows, so that it is never in memory whole.
uploaded_files = Table(
    "uploaded_files",
    metadata,
    Column("upload", Text, ForeignKey("uploads.id", ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True),
    required("name", Text),
    required("content", LargeBinary),
)
# A row is written before its job, so that a repeat after any crash finds the same id.
submissions = Table(
    "submissions",
    metadata,
    Column("job", Text, primary_key=True),
    required("account", Text),
    Column("key", Text),
    required("fingerprint", Text),
    *(Column(name, Text, ForeignKey("uploads.id"), index=True) for name in ("upload", "reference")),
    now("at"),
    UniqueConstraint("account", "key", name="one_job_for_a_key"),
)


class Claim(NamedTuple):
    job: str
    account: str
    key: str | None
    fingerprint: str
    upload: str | None
    reference: str | None


_CLAIM = ", ".join(Claim._fields)


def add(db: Connection, upload: str, pieces: Iterable[tuple[str, bytes]]) -> None:
    """One that is there already only has its day renewed."""
    [is_new] = column(
        db,
        "INSERT INTO uploads (id) VALUES (:id) ON CONFLICT (id) DO UPDATE SET at = now() "
        "RETURNING xmax = 0",
        id=upload,
    )
    for position, (name, content) in enumerate(pieces if is_new else ()):
        statement = "INSERT INTO uploaded_files VALUES (%s, %s, %s, %b)"
        db.exec_driver_sql(statement, (upload, position, name, content))


def pieces(db: Connection, upload: str, start: int) -> list[tuple[str, bytes]]:
    """A batch, from a position on."""
    rows = query(
        db,
        """
        SELECT name, content FROM (
            SELECT *, sum(length(content)) OVER (ORDER BY position) - length(content) AS before
            FROM uploaded_files
            WHERE upload = :upload AND position >= :start AND position < :start + :most
        ) f WHERE before < :bytes ORDER BY position
        """,
        upload=upload,
        start=start,
        most=BATCH_PIECES,
        bytes=BATCH_BYTES,
    )
    return [(row.name, row.content) for row in rows]


def drop_unused(db: Connection) -> None:
    """What has waited a day for a job."""
    execute(
        db,
        "DELETE FROM submissions WHERE at < now() - interval '1 day' "
        "AND NOT EXISTS (SELECT FROM jobs WHERE id = job)",
    )
    execute(
        db,
        """
        DELETE FROM uploads WHERE at < now() - interval '1 day'
            AND NOT EXISTS (SELECT FROM submissions WHERE upload = id)
            AND NOT EXISTS (SELECT FROM submissions WHERE reference = id)
        """,
    )


def claim(db: Connection, wanted: Claim) -> Claim:
    """The first claim that was made with its key."""
    [row] = query(
        db,
        f"INSERT INTO submissions ({_CLAIM}) "
        "VALUES (:job, :account, :key, :fingerprint, :upload, :reference) "
        f"ON CONFLICT (account, key) DO UPDATE SET at = now() RETURNING {_CLAIM}",
        **wanted._asdict(),
    )
    return Claim._make(row)


def with_key(db: Connection, account: str, key: str | None) -> Claim | None:
    statement = f"SELECT {_CLAIM} FROM submissions WHERE account = :account AND key = :key"
    return next(map(Claim._make, query(db, statement, account=account, key=key)), None)


def free_key(db: Connection, job_id: str) -> None:
    """After a refusal, so that the corrected request may use it."""
    execute(
        db,
        "UPDATE submissions SET key = NULL "
        "WHERE job = :job AND NOT EXISTS (SELECT FROM jobs WHERE id = :job)",
        job=job_id,
    )


def of_job(db: Connection, job_id: str) -> Claim | None:
    rows = query(db, f"SELECT {_CLAIM} FROM submissions WHERE job = :job", job=job_id)
    return next(map(Claim._make, rows), None)
