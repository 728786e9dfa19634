"""The rows of a job that were drawn for a human to judge, with the verdicts."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import BigInteger, Boolean, Column, Connection, Integer, Table, Text

from agency.store.database import execute, query, take_lock
from agency.store.tables import Moment, metadata, of_job, required

audits = Table(
    "audits",
    metadata,
    of_job(),
    Column("number", Integer, primary_key=True),
    required("input_id", BigInteger),
    Column("is_right", Boolean),
    Column("author", Text),
    Column("at", Moment),
)


class Drawn(NamedTuple):
    number: int
    input_id: int
    name: str
    canary: bool
    is_right: bool | None
    author: str | None
    at: datetime | None


def lock(db: Connection, job_id: str) -> None:
    take_lock(db, f"agency.audit {job_id}")


def drawn(db: Connection, job_id: str) -> list[Drawn]:
    rows = query(
        db,
        "SELECT number, input_id, name, canary, is_right, author, at "
        "FROM audits a JOIN inputs i ON i.id = a.input_id WHERE a.job = :job ORDER BY number",
        job=job_id,
    )
    return list(map(Drawn._make, rows))


def add(db: Connection, job_id: str, input_ids: Sequence[int], after: int) -> None:
    execute(
        db,
        "INSERT INTO audits (job, number, input_id) SELECT :job, :after + number, id "
        "FROM unnest(CAST(:ids AS bigint[])) WITH ORDINALITY AS listed (id, number)",
        job=job_id,
        ids=list(input_ids),
        after=after,
    )


def judge(db: Connection, job_id: str, number: int, is_right: bool, author: str) -> None:
    execute(
        db,
        "UPDATE audits SET is_right = :is_right, author = :author, at = now() "
        "WHERE job = :job AND number = :number",
        job=job_id,
        number=number,
        is_right=is_right,
        author=author,
    )
