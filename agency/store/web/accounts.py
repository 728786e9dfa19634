"""Accounts, with the hashes of their passwords, sessions and tokens."""

from datetime import timedelta
from typing import Literal, NamedTuple, get_args

from sqlalchemy import Column, Connection, ForeignKey, Integer, Table, Text

from agency.store.database import column, execute, query, take_lock
from agency.store.tables import Moment, metadata, now, one_of, required

Level = Literal["viewer", "checker", "operator"]
LEVELS: tuple[Level, ...] = get_args(Level)
"""Each may do all that the ones before it may."""
Kind = Literal["session", "token"]

accounts = Table(
    "accounts",
    metadata,
    Column("name", Text, primary_key=True),
    *(required(name, Text) for name in ("level", "password_hash")),
    now("at"),
    one_of("level", LEVELS, "account_level"),
)
credentials = Table(
    "credentials",
    metadata,
    Column("hash", Text, primary_key=True),
    required("account", Text, ForeignKey("accounts.name", ondelete="CASCADE")),
    required("kind", Text),
    Column("expires_at", Moment),
)
sign_in_attempts = Table(
    "sign_in_attempts",
    metadata,
    Column("source", Text, primary_key=True),
    required("count", Integer),
    now("since"),
)


class Listed(NamedTuple):
    name: str
    level: Level
    tokens: int


def add(db: Connection, name: str, level: Level, password_hash: str) -> bool:
    """False if the name is taken."""
    statement = (
        "INSERT INTO accounts (name, level, password_hash) VALUES (:name, :level, :hash) "
        "ON CONFLICT DO NOTHING RETURNING name"
    )
    return bool(column(db, statement, name=name, level=level, hash=password_hash))


def listed(db: Connection) -> list[Listed]:
    rows = query(
        db,
        """
        SELECT name, level, (
            SELECT count(*) FROM credentials WHERE account = name AND kind = 'token'
                AND coalesce(expires_at > now(), true)
        ) FROM accounts ORDER BY name
        """,
    )
    return list(map(Listed._make, rows))


def remove(db: Connection, name: str) -> None:
    execute(db, "DELETE FROM accounts WHERE name = :name", name=name)


def password_hash(db: Connection, name: str) -> str | None:
    """It cannot change before this transaction ends."""
    statement = "SELECT password_hash FROM accounts WHERE name = :name FOR NO KEY UPDATE"
    return next(iter(column(db, statement, name=name)), None)


def set_password(db: Connection, name: str, password_hash: str) -> None:
    statement = "UPDATE accounts SET password_hash = :hash WHERE name = :name"
    execute(db, statement, name=name, hash=password_hash)
    revoke_all(db, name, "session")


def grant(db: Connection, name: str, kind: Kind, hash: str, lasts: timedelta | None) -> None:
    execute(db, "DELETE FROM credentials WHERE account = :name AND expires_at < now()", name=name)
    execute(
        db,
        "INSERT INTO credentials (hash, account, kind, expires_at) "
        "VALUES (:hash, :name, :kind, now() + CAST(:lasts AS interval))",
        hash=hash,
        name=name,
        kind=kind,
        lasts=lasts,
    )


def holder(db: Connection, kind: Kind, hash: str) -> tuple[str, Level] | None:
    rows = query(
        db,
        "SELECT name, level FROM credentials JOIN accounts ON name = account "
        "WHERE hash = :hash AND kind = :kind AND coalesce(expires_at > now(), true)",
        hash=hash,
        kind=kind,
    )
    return (rows[0].name, rows[0].level) if rows else None


def revoke(db: Connection, hash: str) -> None:
    execute(db, "DELETE FROM credentials WHERE hash = :hash", hash=hash)


def revoke_all(db: Connection, name: str, kind: Kind) -> None:
    statement = "DELETE FROM credentials WHERE account = :name AND kind = :kind"
    execute(db, statement, name=name, kind=kind)


def count_attempt(db: Connection, sources: list[str], window: timedelta) -> dict[str, int]:
    """Each source's attempts in its present window, this one included."""
    take_lock(db, "agency.sign-in")
    execute(db, "DELETE FROM sign_in_attempts WHERE since < now() - :window", window=window)
    rows = query(
        db,
        """
        INSERT INTO sign_in_attempts AS a (source, count) SELECT unnest(CAST(:all AS text[])), 1
        ON CONFLICT (source) DO UPDATE SET count = a.count + 1
        RETURNING source, count AS attempts
        """,
        all=sources,
    )
    return {row.source: row.attempts for row in rows}


def take_back_attempt(db: Connection, sources: list[str]) -> None:
    take_lock(db, "agency.sign-in")
    statement = "UPDATE sign_in_attempts SET count = count - 1 WHERE source = ANY(:all)"
    execute(db, statement, all=sources)
