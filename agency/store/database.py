"""Connections, and the few ways in which statements are run."""

import time
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, Concatenate, ParamSpec, TypeVar

import orjson
from pydantic import BaseModel
from sqlalchemy import Connection, Engine, Row, create_engine, make_url, text
from sqlalchemy.exc import ArgumentError, DBAPIError, OperationalError

from agency.errors import AgencyError

P = ParamSpec("P")
T = TypeVar("T")

OUTAGE_PAUSE = 0.5
_SESSION = (
    # A frozen process must not keep its row locks for longer than a lease.
    "-c idle_in_transaction_session_timeout=10s -c tcp_user_timeout=10s "
    # Every statement here is written for an index, and a job outgrows the statistics in seconds.
    "-c enable_seqscan=off -c enable_hashjoin=off -c enable_mergejoin=off "
    "-c enable_bitmapscan=off -c random_page_cost=1 -c jit=off -c timezone=UTC"
)
_statement = cache(text)


def connect(url: str) -> Engine:
    try:
        address = make_url(url).set(drivername="postgresql+psycopg")
    except (ArgumentError, ValueError):
        raise AgencyError(
            "AGENCY_DATABASE_URL must look like postgresql://user:password@host/database."
        ) from None
    return create_engine(
        address,
        json_serializer=to_json,
        json_deserializer=orjson.loads,
        hide_parameters=True,
        connect_args={
            "options": " ".join((*address.normalized_query.get("options", ()), _SESSION)),
            # A plan made while the tables were empty must not be kept.
            "prepare_threshold": None,
            "connect_timeout": 5,
            "keepalives_idle": 10,
            "keepalives_interval": 5,
            "tcp_user_timeout": 30_000,
        },
    )


def transact(
    database: Engine,
    work: Callable[Concatenate[Connection, P], T],
    /,
    *args: P.args,
    **kwargs: P.kwargs,
) -> T:
    """Run `work` in one transaction."""
    with database.begin() as db:
        return work(db, *args, **kwargs)


def through_outages(work: Callable[[], T], on_outage: Callable[[int], None]) -> T:
    """Repeat `work` until Postgres answers. `on_outage` gets the number of tries, and may raise."""
    tries = 0
    while True:
        try:
            return work()
        except DBAPIError as error:
            if not _is_outage(error):
                raise
        on_outage(tries := tries + 1)
        time.sleep(OUTAGE_PAUSE)


def _is_outage(error: DBAPIError) -> bool:
    past_a_limit = (getattr(error.orig, "sqlstate", None) or "").startswith("54")
    return error.connection_invalidated or (
        isinstance(error, OperationalError) and not past_a_limit
    )


def execute(db: Connection, statement: str, **values: Any) -> None:
    db.execute(_statement(statement), values)


def query(db: Connection, statement: str, **values: Any) -> Sequence[Row[*tuple[Any, ...]]]:
    return db.execute(_statement(statement), values).all()


def column(db: Connection, statement: str, **values: Any) -> list[Any]:
    return list(db.execute(_statement(statement), values).scalars())


def take_lock(db: Connection, name: str) -> None:
    """Wait for the lock of this name, and hold it until the transaction ends."""
    execute(db, "SELECT pg_advisory_xact_lock(hashtext(:name))", name=name)


def try_lock(db: Connection, name: str) -> bool:
    """As `take_lock`, but False at once if another transaction holds it."""
    return column(db, "SELECT pg_try_advisory_xact_lock(hashtext(:name))", name=name) == [True]


def allow_slow_work(db: Connection) -> None:
    """Let this transaction stay silent for longer than a frozen worker's may."""
    execute(db, "SET LOCAL idle_in_transaction_session_timeout = '5min'")


def to_json(value: Any) -> str:
    """Many rows travel as one JSON value, which costs far less than binding each of them."""
    return orjson.dumps(value, default=_fields).decode()


def _fields(value: object) -> Any:
    if isinstance(value, BaseModel):
        return value.__dict__
    if isinstance(value, tuple):
        return list(value)
    raise TypeError(f"{type(value).__name__} cannot be stored")
