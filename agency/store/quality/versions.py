"""Teams' versions, which never change, and the log of their releases."""

from datetime import datetime
from typing import Literal, NamedTuple, get_args

from sqlalchemy import (
    JSON,
    BigInteger,
    CheckConstraint,
    Column,
    Connection,
    Double,
    ForeignKeyConstraint,
    Identity,
    Table,
    Text,
)

from agency.errors import AgencyError
from agency.store.database import column, execute, query, take_lock, to_json
from agency.store.tables import metadata, now, one_of, required
from agency.teams.files import Files
from agency.teams.team import Team

Action = Literal["release", "canary", "promote", "rollback"]

team_versions = Table(
    "team_versions",
    metadata,
    *(Column(name, Text, primary_key=True) for name in ("team", "id")),
    required("files", JSON),
    Column("author", Text),
    now("at"),
)
releases = Table(
    "releases",
    metadata,
    Column("team", Text, primary_key=True),
    Column("id", BigInteger, Identity(), primary_key=True),
    *(required(name, Text) for name in ("version", "action", "reason")),
    Column("share", Double),
    Column("author", Text),
    now("at"),
    ForeignKeyConstraint(["team", "version"], ["team_versions.team", "team_versions.id"]),
    one_of("action", get_args(Action), "release_action"),
    CheckConstraint("(action = 'canary') = (share IS NOT NULL)", "canary_has_a_share"),
)


class Version(NamedTuple):
    id: str
    author: str | None
    at: datetime


class Step(NamedTuple):
    """One line of the log. After a rollback, `version` is the one that was gone back to."""

    id: int
    version: str
    action: Action
    share: float | None
    reason: str
    author: str | None
    at: datetime


class Standing(NamedTuple):
    released: Step | None = None
    canary: Step | None = None


def keep(db: Connection, team: Team, author: str | None = None) -> None:
    execute(
        db,
        "INSERT INTO team_versions (team, id, files, author) VALUES (:team, :id, :files, :author) "
        "ON CONFLICT DO NOTHING",
        team=team.name,
        id=team.version,
        files=to_json(team.files),
        author=author,
    )


def teams(db: Connection) -> list[str]:
    return column(db, "SELECT DISTINCT team FROM team_versions ORDER BY 1")


def of_team(db: Connection, team: str) -> list[Version]:
    listing = "SELECT id, author, at FROM team_versions WHERE team = :team ORDER BY at, id"
    return list(map(Version._make, query(db, listing, team=team)))


def run_lately(db: Connection, team: str) -> list[str]:
    """The versions of the team's jobs, the last used first."""
    return column(
        db,
        """
        SELECT version FROM (
            SELECT setup->'team'->>'version' AS version, created_at FROM jobs
            WHERE team = :team AND part_of IS NULL ORDER BY created_at DESC LIMIT 200
        ) lately WHERE version <> '' GROUP BY 1 ORDER BY max(created_at) DESC
        """,
        team=team,
    )


def files(db: Connection, team: str, version: str) -> Files:
    """The start of a version's id is enough."""
    found = column(
        db,
        "SELECT files FROM team_versions WHERE team = :team AND starts_with(id, :start) LIMIT 2",
        team=team,
        start=version.strip().lower(),
    )
    if len(found) != 1:
        raise AgencyError(
            f"{team} has {'several versions' if found else 'no version'} like {version!r}. "
            f"`agency team history {team}` lists them."
        )
    return dict(found[0])


def log(db: Connection, team: str) -> list[Step]:
    listing = f"SELECT {', '.join(Step._fields)} FROM releases WHERE team = :team ORDER BY id"
    return list(map(Step._make, query(db, listing, team=team)))


def standing(db: Connection, team: str) -> Standing:
    steps = log(db, team)
    released = next((step for step in reversed(steps) if step.action != "canary"), None)
    return Standing(released, steps[-1] if steps and steps[-1].action == "canary" else None)


def lock(db: Connection, team: str) -> Standing:
    """Before a step that depends on how things stand."""
    take_lock(db, f"agency.release {team}")
    return standing(db, team)


def record(
    db: Connection,
    team: str,
    action: Action,
    version: str,
    reason: str,
    author: str | None = None,
    share: float | None = None,
) -> None:
    execute(
        db,
        "INSERT INTO releases (team, version, action, share, reason, author) "
        "VALUES (:team, :version, :action, :share, :reason, :author)",
        team=team,
        version=version,
        action=action,
        share=share,
        reason=reason,
        author=author,
    )
