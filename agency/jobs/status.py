"""A job's status as programs get it: what `agency status --json` gives, and more."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict
from sqlalchemy import Connection

from agency.jobs.progress import seconds_left, summary_json
from agency.store import course, summaries
from agency.store.summaries import Summary


class Status(BaseModel):
    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)

    job: str
    team: str
    created_at: datetime
    state: Literal["running", "paused", "finished", "cancelled"]
    reason: str | None
    """Why it is paused, or what it waits for."""
    inputs: int
    done: int
    needs_human: int
    failed: int
    cancelled: int
    gated: int
    calls: int
    tokens: int
    cached_tokens: int
    """Those of the tokens that a provider read from its prompt cache."""
    cost: float | None
    """In US dollars. Null if a model's price is unknown."""
    reused: int
    """Replies that were reused, and so took no call."""
    max_tokens: int | None
    max_cost: float | None
    seconds_left: float | None
    """Null unless it is running and some input has ended."""


def status(db: Connection, job_id: str) -> Status:
    return _completed(db, summaries.summary(db, job_id))


def recent(db: Connection, most: int) -> list[Status]:
    """The newest first."""
    return [_completed(db, job) for job in reversed(summaries.recent(db, most))]


def _completed(db: Connection, job: Summary) -> Status:
    running, ceiling = job.state == "running", course.ceiling(db, job.id)
    return Status(
        **summary_json(job, summaries.waiting_for(db, job.id) if running else None),
        team=job.team,
        created_at=job.created_at,
        gated=job.gated,
        max_tokens=ceiling.tokens,
        max_cost=ceiling.cost,
        seconds_left=seconds_left(job, *course.pace(db, job.id)) if running else None,
    )
