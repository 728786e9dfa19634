"""A request for a job, as every way in makes it, and the version of the team that serves it."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from agency.errors import AgencyError
from agency.flow.budget import Ceilings
from agency.jobs.submitting.order import LIBRARY_TOOLS, Order, place_order
from agency.jobs.system import System
from agency.store.quality import versions
from agency.store.quality.versions import Standing
from agency.teams import files
from agency.teams.load import build_team, load_team
from agency.teams.team import Team


class Submission(BaseModel, frozen=True):
    team: str
    """A built-in team, a folder, or the name of a team that has been released."""
    inputs: list[str] = []
    goal: str | None = None
    output: dict[str, Any] | None = None
    """The schema of what to extract, as `plain_schema` gives it."""
    template: Path | None = None
    references: list[str] = []
    rows: bool = False
    overview: bool = True
    draft: bool = False
    """Whether to use the team's files as they are now, even if a version has been released."""
    fresh: bool = False
    """Whether to reuse no reply from an earlier job."""
    batch: bool = False
    """Whether to send the calls through the provider's batch API."""
    out: Path | None = None
    ceilings: Ceilings = {}


def team_name(given: str) -> str:
    """A team's versions go by the name of its folder."""
    with suppress(AgencyError):
        return files.find(given).resolve().name
    return given


def order_for(asked: Submission, system: System | None) -> Order:
    """With no system, nothing has been released."""
    name = team_name(asked.team)
    standing = system.do(versions.standing, name) if system and not asked.draft else Standing()

    def team(step: versions.Step | None) -> Team:
        if system and step:
            texts = system.do(versions.files, name, step.version)
            found = build_team(name, texts, asked.template, asked.output)
        else:
            found = load_team(asked.team, asked.template, asked.output)
        return found if asked.overview else found.revised(overview=None)

    order = place_order(
        team(standing.released),
        asked.inputs,
        goal=asked.goal,
        references=asked.references,
        rows=asked.rows,
        out=asked.out,
    )
    order = replace(order, fresh=asked.fresh, batch=asked.batch)
    if standing.canary:
        return replace(order, canary=team(standing.canary), share=standing.canary.share or 0)
    return order


def can_share_a_job(one: Team, other: Team) -> bool:
    """Whether two versions take the same inputs, and fill the same table."""

    def shape(team: Team) -> tuple[object, ...]:
        reach = team.searches if team.tools & LIBRARY_TOOLS else None
        return team.works_on, team.builds_software, reach, team.output

    return shape(one) == shape(other)
