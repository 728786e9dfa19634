"""The form that starts a job. It asks only for what the chosen team takes."""

from typing import NamedTuple

from fastapi import APIRouter, Request, Response
from sqlalchemy import Connection

from agency.errors import AgencyError
from agency.jobs.submitting.order import LIBRARY_TOOLS
from agency.quality import registry
from agency.quality.regress.trials import needs_a_schema
from agency.store.quality import versions
from agency.teams import files
from agency.teams.team import Team
from agency.web.access import Backend, Operator
from agency.web.console.rendering import render

router = APIRouter()


class Offer(NamedTuple):
    name: str
    description: str
    takes: list[str]
    """The form's parts. With none, the team cannot be started here."""


@router.get("/new-job")
def new_job_page(request: Request, account: Operator, system: Backend) -> Response:
    return render(request, account, "new_job.html", offers=system.do(_offers))


def _offers(db: Connection) -> list[Offer]:
    offers = []
    for name in dict.fromkeys([*files.built_in(), *versions.teams(db)]):
        if name in files.built_in() or versions.standing(db, name).released:
            try:
                offers.append(_offer(registry.find(db, name)))
            except AgencyError as error:
                offers.append(Offer(name, str(error), []))
    return sorted(offers, key=lambda offer: not offer.takes)


def _offer(team: Team) -> Offer:
    if team.builds_software:
        return Offer(team.name, "It runs code, so it starts only from the command line.", [])
    reads, reaches = team.works_on == "documents", bool(team.tools & LIBRARY_TOOLS)
    parts = {
        "files": reads or reaches,
        "references": reads and reaches,
        "question": not reads,
        "goal": reads,
        "rows": reads,
        "overview": bool(team.overview),
        "schema": needs_a_schema(team),
    }
    return Offer(team.name, team.description, [part for part, taken in parts.items() if taken])
