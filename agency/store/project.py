"""The project entries that users keep on the blackboard. Every change is a new version."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection

from agency.store.database import column, query, take_lock

EVERY_TEAM = ""


class Kept(NamedTuple):
    team: str
    key: str
    version: int
    value: str | None
    """None: this version removed the entry."""
    at: datetime


def write(db: Connection, team: str, key: str, value: str | None) -> int:
    """Returns the new version."""
    take_lock(db, "agency.project")
    [version] = column(
        db,
        """
        INSERT INTO project_entries (team, key, version, value)
        SELECT :team, :key, coalesce(max(version), 0) + 1, :value
        FROM project_entries WHERE team = :team AND key = :key
        RETURNING version
        """,
        team=team,
        key=key,
        value=value,
    )
    return int(version)


def history(db: Connection) -> list[Kept]:
    rows = query(db, "SELECT team, key, version, value, at FROM project_entries ORDER BY 1, 2, 3")
    return list(map(Kept._make, rows))


def current(db: Connection) -> list[Kept]:
    newest = {(each.team, each.key): each for each in history(db)}
    return [each for each in newest.values() if each.value is not None]


def for_team(db: Connection, team: str) -> list[Kept]:
    """A team's own entry takes the place of one for every team."""
    kept = {each.key: each for each in current(db) if each.team in (EVERY_TEAM, team)}
    return list(kept.values())


def frozen_in(db: Connection, job_id: str) -> list[Kept]:
    rows = query(
        db,
        "SELECT '', key, version, value, at FROM blackboard WHERE job = :job ORDER BY id",
        job=job_id,
    )
    return list(map(Kept._make, rows))
