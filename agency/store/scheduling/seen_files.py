"""The files that a schedule has given to a job. Each is unsettled until the job has ended it."""

import os
from collections.abc import Mapping
from pathlib import Path

from sqlalchemy import Column, Connection, Index, LargeBinary, Table, Text, text

from agency.store.database import execute, query
from agency.store.scheduling.schedules import of_schedule
from agency.store.tables import metadata, required

UNREADABLE = ""
"""The digest of a file that could not be opened."""

seen_files = Table(
    "seen_files",
    metadata,
    of_schedule(),
    Column("path", LargeBinary, primary_key=True),
    required("digest", Text),
    Column("job", Text),
    Index("unsettled_files", "job", postgresql_where=text("job IS NOT NULL")),
)


def claim(db: Connection, schedule: str, job: str, digests: Mapping[Path, str]) -> set[Path]:
    """Give the job those files that are new or changed, and return them."""
    rows = query(
        db,
        """
        INSERT INTO seen_files
        SELECT :schedule, path, digest, :job
        FROM unnest(CAST(:paths AS bytea[]), CAST(:digests AS text[])) found (path, digest)
        WHERE digest IS DISTINCT FROM (
            SELECT digest FROM seen_files WHERE schedule = :schedule AND path = found.path
        )
        ORDER BY path
        ON CONFLICT (schedule, path) DO UPDATE SET digest = excluded.digest, job = excluded.job
        WHERE seen_files.digest <> excluded.digest
        RETURNING path
        """,
        schedule=schedule,
        job=job,
        paths=list(map(os.fsencode, digests)),
        digests=list(digests.values()),
    )
    return {Path(os.fsdecode(row.path)) for row in rows}


def settle(db: Connection, schedule: str, job: str) -> None:
    """Those files that the job has ended, unless by being cancelled."""
    execute(
        db,
        """
        UPDATE seen_files s SET job = NULL,
            digest = CASE WHEN i.document IS NULL THEN :unreadable ELSE digest END
        FROM inputs i
        WHERE i.job = :job AND i.status IN ('done', 'needs_human', 'failed')
            AND s.schedule = :schedule AND s.path = i.path
            -- Written so that the files are looked up by path, and not scanned for each input.
            AND s.job IS NOT DISTINCT FROM :job
        """,
        schedule=schedule,
        job=job,
        unreadable=UNREADABLE,
    )


def give_back(db: Connection, job: str) -> None:
    """The job's unsettled files are new again."""
    execute(db, "DELETE FROM seen_files WHERE job = :job", job=job)
