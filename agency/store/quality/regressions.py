"""Regression runs, each with its plan until it has a report, and the teams' baselines."""

from datetime import datetime
from typing import Any, Literal, NamedTuple, get_args

from sqlalchemy import (
    JSON,
    Boolean,
    CheckConstraint,
    Column,
    Connection,
    Double,
    Index,
    Table,
    Text,
)

from agency.store.database import column, execute, query
from agency.store.tables import metadata, now, one_of, required

Verdict = Literal["passed", "regression", "could_not_run", "no_baseline"]

regression_runs = Table(
    "regression_runs",
    metadata,
    Column("id", Text, primary_key=True),
    *(required(name, Text) for name in ("team", "version")),
    Column("plan", JSON),
    required("submitted", Boolean, server_default="false"),
    Column("report", JSON),
    Column("verdict", Text),
    *(Column(name, Double) for name in ("success", "correctness")),
    now("at"),
    CheckConstraint("(plan IS NULL) <> (report IS NULL)", "plan_or_report"),
    one_of("verdict", get_args(Verdict), "run_verdict"),
    Index("runs_by_team", "team", "at"),
)
baselines = Table(
    "baselines", metadata, Column("team", Text, primary_key=True), required("measurement", JSON)
)


class Run(NamedTuple):
    plan: dict[str, Any] | None
    submitted: bool
    report: dict[str, Any] | None
    age: float
    """Seconds since it was last started."""


class Ended(NamedTuple):
    at: datetime
    version: str
    verdict: Verdict
    success: float | None
    correctness: float | None
    """Both from 0 to 1, and None where nothing was measured."""
    run: str


def begin(db: Connection, run_id: str, team: str, version: str, plan: str) -> None:
    """A run that was begun before keeps its plan."""
    execute(
        db,
        """
        INSERT INTO regression_runs AS r (id, team, version, plan)
        VALUES (:id, :team, :version, :plan)
        ON CONFLICT (id) DO UPDATE SET at = now() WHERE r.report IS NULL
        """,
        id=run_id,
        team=team,
        version=version,
        plan=plan,
    )


def mark_submitted(db: Connection, run_id: str) -> None:
    execute(db, "UPDATE regression_runs SET submitted = true WHERE id = :id", id=run_id)


def load(db: Connection, run_id: str) -> Run | None:
    rows = query(
        db,
        "SELECT plan, submitted, report, extract(epoch FROM now() - at)::float "
        "FROM regression_runs WHERE id = :id",
        id=run_id,
    )
    return Run._make(rows[0]) if rows else None


def conclude(
    db: Connection,
    run_id: str,
    report: str,
    verdict: Verdict,
    success: float | None,
    correctness: float | None,
) -> None:
    """The first report stands."""
    execute(
        db,
        """
        UPDATE regression_runs SET plan = NULL, report = :report, verdict = :verdict,
            success = :success, correctness = :correctness
        WHERE id = :id AND report IS NULL
        """,
        id=run_id,
        report=report,
        verdict=verdict,
        success=success,
        correctness=correctness,
    )


def history(db: Connection, team: str, most: int = 1000) -> list[Ended]:
    """The latest runs that have ended, oldest first."""
    rows = query(
        db,
        "SELECT at, version, verdict, success, correctness, id FROM regression_runs "
        "WHERE team = :team AND verdict IS NOT NULL ORDER BY at DESC LIMIT :most",
        team=team,
        most=most,
    )
    return list(map(Ended._make, reversed(rows)))


def baseline(db: Connection, team: str) -> dict[str, Any] | None:
    found = column(db, "SELECT measurement FROM baselines WHERE team = :team", team=team)
    return found[0] if found else None


def set_baseline(db: Connection, team: str, measurement: str) -> None:
    execute(
        db,
        "INSERT INTO baselines (team, measurement) VALUES (:team, :measurement) "
        "ON CONFLICT (team) DO UPDATE SET measurement = excluded.measurement",
        team=team,
        measurement=measurement,
    )
