"""Which of earlier jobs' corrections an input got, and which it could not."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from sqlalchemy import BigInteger, Column, Connection, Table
from sqlalchemy.dialects.postgresql import JSONB

from agency.store.database import execute, query, to_json
from agency.store.tables import metadata, of_job, required

carryovers = Table(
    "carryovers",
    metadata,
    of_job(),
    Column("input_id", BigInteger, primary_key=True),
    *(required(name, JSONB) for name in ("carried", "left_out")),
)


class Notices(NamedTuple):
    """What to tell of an input's corrections, by field. A note's key is empty."""

    carried: dict[str, str]
    left_out: dict[str, str]


def write(db: Connection, job_id: str, by_input: Mapping[int, Notices]) -> None:
    execute(
        db,
        """
        INSERT INTO carryovers (job, input_id, carried, left_out)
        SELECT :job, * FROM jsonb_to_recordset(:rows) r (id bigint, carried jsonb, left_out jsonb)
        ON CONFLICT (job, input_id)
            DO UPDATE SET carried = excluded.carried, left_out = excluded.left_out
        """,
        job=job_id,
        rows=to_json([{"id": id, **notices._asdict()} for id, notices in by_input.items()]),
    )


def overrule(db: Connection, job_id: str, input_id: int, keys: Collection[str]) -> None:
    """A newer answer leaves nothing to tell of these."""
    execute(
        db,
        "UPDATE carryovers SET carried = carried - CAST(:keys AS text[]), "
        "left_out = left_out - CAST(:keys AS text[]) WHERE job = :job AND input_id = :input",
        job=job_id,
        input=input_id,
        keys=list(keys),
    )


def of_inputs(db: Connection, job_id: str, input_ids: Collection[int]) -> dict[int, Notices]:
    rows = query(
        db,
        "SELECT input_id, carried, left_out FROM carryovers "
        "WHERE job = :job AND input_id = ANY(:ids)",
        job=job_id,
        ids=list(input_ids),
    )
    return {input_id: Notices(carried, left_out) for input_id, carried, left_out in rows}


def counts(db: Connection, job_id: str) -> dict[str, int]:
    """How many inputs got a correction, and how many have one that was not carried."""
    [(carried, left_out)] = query(
        db,
        "SELECT count(*) FILTER (WHERE carried <> '{}'), count(*) FILTER (WHERE left_out <> '{}') "
        "FROM carryovers WHERE job = :job",
        job=job_id,
    )
    return {"carried": carried, "not_carried": left_out}
