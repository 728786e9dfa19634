"""Inputs: listed at submission, given their documents, reopened, cancelled and read."""

import os
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Literal, NamedTuple

from sqlalchemy import Connection

from agency.store.database import column, execute, query, to_json


class Input(NamedTuple):
    id: int
    position: int
    name: str
    raw_path: bytes
    document: str | None
    status: str
    error: dict[str, str] | None
    canary: bool = False

    @property
    def path(self) -> Path:
        return Path(os.fsdecode(self.raw_path))

    @property
    def is_open(self) -> bool:
        return self.status in ("pending", "running", "gated")


Only = Literal["unsent", "failed"] | None
COLUMNS = "id, position, name, path, document, status, error, canary"


def add(
    db: Connection,
    job_id: str,
    pages: Iterable[Sequence[tuple[str, str]]],
    goes_to_canary: Callable[[str], bool],
) -> None:
    """From pages of names and paths, so that a long list is never in memory."""
    first = 0
    for page in pages:
        rows = [
            {"position": at, "name": name, "path": os.fsencode(path).hex()}
            | {"canary": goes_to_canary(name)}
            for at, (name, path) in enumerate(page, first)
        ]
        execute(
            db,
            """
            INSERT INTO inputs (job, position, name, path, canary)
            SELECT :job, position, name, decode(path, 'hex'), canary
            FROM json_to_recordset(:rows) r (position int, name text, path text, canary bool)
            """,
            job=job_id,
            rows=to_json(rows),
        )
        first += len(page)


def copy(db: Connection, job_id: str, ids: Sequence[int]) -> list[int]:
    """Give another job running copies of these inputs. Returns their ids, in the same order."""
    rows = query(
        db,
        """
        INSERT INTO inputs (job, position, name, path, document, canary, status)
        SELECT :job, place - 1, name, path, document, canary, 'running'
        FROM unnest(CAST(:ids AS bigint[])) WITH ORDINALITY AS listed (id, place)
            JOIN inputs USING (id)
        RETURNING position, id
        """,
        job=job_id,
        ids=list(ids),
    )
    return [input_id for _, input_id in sorted(map(tuple, rows))]


def attach(db: Connection, documents: Mapping[int, str], errors: Mapping[int, object]) -> int:
    """Give waiting inputs their documents, or their errors. Returns how many failed."""
    lock(db, [*documents, *errors])
    rows = [{"id": id, "document": document} for id, document in documents.items()]
    rows += [{"id": id, "error": error} for id, error in errors.items()]
    statuses = column(
        db,
        """
        UPDATE inputs i SET document = r.document, error = r.error,
            status = CASE WHEN r.error IS NULL THEN 'pending' ELSE 'failed' END,
            ended_at = CASE WHEN r.error IS NOT NULL THEN clock_timestamp() END
        FROM json_to_recordset(:rows) r (id bigint, document text, error json)
        WHERE i.id = r.id AND i.status = 'pending' AND i.document IS NULL
        RETURNING i.status
        """,
        rows=to_json(rows),
    )
    return statuses.count("failed")


def lock(db: Connection, ids: Collection[int]) -> dict[int, str]:
    """Returns each input's status."""
    rows = query(
        db,
        "SELECT id, status FROM inputs WHERE id = ANY(:ids) ORDER BY id FOR NO KEY UPDATE",
        ids=list(ids),
    )
    return {row.id: row.status for row in rows}


def reopen(db: Connection, ids: Collection[int], *, afresh: bool = False) -> Counter[str]:
    """Take back the final status of locked inputs. Returns the change in the job's counts.

    With `afresh`, they wait for their files to be sent again.
    """
    statuses = column(
        db,
        """
        WITH reopened AS (
            UPDATE inputs i SET ended_at = NULL, error = NULL,
                status = CASE WHEN :afresh THEN 'pending' ELSE 'running' END,
                document = CASE WHEN NOT :afresh THEN i.document END
            FROM inputs old
            WHERE i.id = ANY(:ids) AND old.id = i.id AND i.status NOT IN ('pending', 'running')
            RETURNING old.job, old.id, old.position, old.status
        ), noted AS (
            INSERT INTO reopenings SELECT job, id, clock_timestamp() FROM reopened
            ON CONFLICT (job, input_id) DO UPDATE SET at = excluded.at
        )
        SELECT CASE WHEN position < 0 THEN 'overview' ELSE status END FROM reopened
        """,
        ids=list(ids),
        afresh=afresh,
    )
    return Counter({status: -count for status, count in Counter(statuses).items()})


def cancel(db: Connection, job_id: str) -> Counter[str]:
    """End the job's open inputs and their unfinished cards. Holders keep their leases."""
    execute(
        db,
        "SELECT FROM inputs WHERE job = :job AND ended_at IS NULL ORDER BY id FOR NO KEY UPDATE",
        job=job_id,
    )
    [count] = column(
        db,
        """
        WITH cancelled AS (
            UPDATE inputs SET status = 'cancelled', ended_at = clock_timestamp()
            WHERE job = :job AND ended_at IS NULL RETURNING id, position
        ), stopped AS (
            UPDATE cards SET state = 'failed', code = 'cancelled', due_at = NULL, starved = false,
                reason = 'The job was cancelled.', version = version + 1
            WHERE input_id = ANY(ARRAY(SELECT id FROM cancelled))
                AND state NOT IN ('passed', 'done', 'failed')
        )
        SELECT count(*) FROM cancelled WHERE position >= 0
        """,
        job=job_id,
    )
    return Counter(cancelled=count)


def page(db: Connection, job_id: str, after: int, most: int, only: Only = None) -> list[Input]:
    """The job's inputs in order, from after a position."""
    condition = {
        None: "true",
        "unsent": "status = 'pending' AND document IS NULL",
        "failed": "status = 'failed'",
    }[only]
    rows = query(
        db,
        f"SELECT {COLUMNS} FROM inputs WHERE job = :job AND position > :after AND {condition} "
        "ORDER BY position LIMIT :most",
        job=job_id,
        after=after,
        most=most,
    )
    return list(map(Input._make, rows))


def at(db: Connection, job_id: str, positions: list[int]) -> list[Input]:
    rows = query(
        db,
        f"SELECT {COLUMNS} FROM inputs WHERE job = :job AND position = ANY(:positions)",
        job=job_id,
        positions=positions,
    )
    found = {row.position: Input._make(row) for row in rows}
    return [found[position] for position in positions if position in found]


def load(db: Connection, ids: Collection[int]) -> list[Input]:
    rows = query(db, f"SELECT {COLUMNS} FROM inputs WHERE id = ANY(:ids)", ids=list(ids))
    return list(map(Input._make, rows))


def draw(db: Connection, job_id: str, seed: str, most: int) -> list[Input]:
    """A random sample of the done inputs. With the same seed, a larger one begins with it."""
    rows = query(
        db,
        f"SELECT {COLUMNS} FROM inputs WHERE job = :job AND position >= 0 AND status = 'done' "
        "ORDER BY md5(:seed || ' ' || position) LIMIT :most",
        job=job_id,
        seed=seed,
        most=most,
    )
    return list(map(Input._make, rows))


def ended_since(
    db: Connection, job_id: str, since: tuple[datetime, int], most: int
) -> list[tuple[datetime, Input]]:
    rows = query(
        db,
        f"SELECT ended_at, {COLUMNS} FROM inputs "
        "WHERE job = :job AND position >= 0 AND ended_at >= :at AND (ended_at, id) > (:at, :id) "
        "ORDER BY ended_at, id LIMIT :most",
        job=job_id,
        at=since[0],
        id=since[1],
        most=most,
    )
    return [(row[0], Input._make(row[1:])) for row in rows]
