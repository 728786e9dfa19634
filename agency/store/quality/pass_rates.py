"""Each reviewer's passes in each full window of reviews, and how its next window stands."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any, NamedTuple

from sqlalchemy import Column, Connection, Date, Integer, Table, Text

from agency.store.database import execute, query, to_json
from agency.store.quality.metrics import MATCHES, Filter
from agency.store.tables import Moment, metadata, required

WINDOW = 50


class Reviewer(NamedTuple):
    team: str
    version: str
    role: str
    model: str


def _reviewer() -> list[Column[Any]]:
    return [Column(name, Text, primary_key=True) for name in Reviewer._fields]


review_windows = Table(
    "review_windows",
    metadata,
    *_reviewer(),
    Column("number", Integer, primary_key=True),
    required("day", Date),
    required("passes", Integer),
)

reviewers = Table(
    "reviewers",
    metadata,
    *_reviewer(),
    *(required(name, Integer) for name in ("reviews", "passes", "streak")),
    *(required(name, Text) for name in ("side", "alarm")),
    Column("alert_due", Moment),
)


@dataclass(frozen=True)
class Window:
    team: str
    version: str
    role: str
    model: str
    number: int
    day: date
    """Of its last review."""
    passes: int

    @property
    def pass_rate(self) -> float:
        return self.passes / WINDOW


@dataclass
class Standing:
    reviewer: Reviewer
    reviews: int = 0
    passes: int = 0
    """In the window that is being filled."""
    streak: int = 0
    side: str = "normal"
    """The last `streak` windows were all high, low or normal."""
    alarm: str = "normal"
    """The side on which the rate last stayed."""
    alert_due: datetime | None = None


def standings(db: Connection, wanted: Collection[Reviewer]) -> dict[Reviewer, Standing]:
    """With those whose alerts have yet to be raised."""
    rows = query(
        db,
        """
        SELECT * FROM reviewers
        WHERE alert_due IS NOT NULL OR version = ANY(CAST(:versions AS text[]))
        """,
        versions=[each.version for each in wanted],
    )
    found = [Standing(Reviewer(*row[:4]), *row[4:]) for row in rows]
    return {each: Standing(each) for each in wanted} | {
        each.reviewer: each for each in found if each.alert_due or each.reviewer in wanted
    }


def save(db: Connection, changed: Collection[Standing], filled: Sequence[Window]) -> None:
    execute(
        db,
        """
        WITH filled AS (
            INSERT INTO review_windows
            SELECT * FROM json_populate_recordset(NULL::review_windows, :filled)
        )
        INSERT INTO reviewers SELECT * FROM json_populate_recordset(NULL::reviewers, :changed)
        ON CONFLICT (team, version, role, model) DO UPDATE
        SET reviews = excluded.reviews, passes = excluded.passes, streak = excluded.streak,
            side = excluded.side, alarm = excluded.alarm, alert_due = excluded.alert_due
        """,
        filled=to_json(filled),
        changed=to_json([vars(each) | each.reviewer._asdict() for each in changed]),
    )


def windows(db: Connection, only: Filter, most: int) -> list[Window]:
    """The latest `most` of each reviewer, oldest first."""
    rows = query(
        db,
        f"""
        SELECT latest.* FROM reviewers r, LATERAL (
            SELECT * FROM review_windows w
            WHERE (w.team, w.version, w.role, w.model) = (r.team, r.version, r.role, r.model)
                AND {MATCHES}
            ORDER BY number DESC LIMIT :most
        ) latest
        ORDER BY 1, 2, 3, 4, 5
        """,
        most=most,
        **vars(only),
    )
    return [Window(*row) for row in rows]
