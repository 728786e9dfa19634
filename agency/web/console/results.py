"""An input's result, beside its source."""

import re

from fastapi import APIRouter, Request, Response
from sqlalchemy import Connection

from agency.flow.cards import card_name
from agency.flow.notes import Cite
from agency.jobs.answering import inbox
from agency.jobs.output import overview, results
from agency.jobs.output.results import ASSUMPTIONS, Result
from agency.store import history
from agency.store.inputs import Input
from agency.store.jobs import Job
from agency.store.web import boards
from agency.teams.team import Team
from agency.web.access import Backend, Viewer
from agency.web.console.claims import Citing, Claim, beyond_doubts
from agency.web.console.progress import OfInput, OfJob
from agency.web.console.rendering import render

router = APIRouter()

_CARD = re.compile(r"^TASK-\d+: ")


@router.get("/jobs/{job_id}/inputs/{position}")
def result_page(
    request: Request, account: Viewer, system: Backend, progress: OfJob, listed: OfInput
) -> Response:
    result = system.do(_result, progress.job, listed)
    team = progress.job.arm(listed.canary).setup.team
    address = f"{progress.address}/inputs/{listed.position}"
    sections = _sections(result, team, address)
    return render(
        request,
        account,
        "result.html",
        progress=progress,
        input=listed,
        result=result,
        team=team,
        assumptions=sections.pop(ASSUMPTIONS, []),
        sections=sections,
        warnings=_warnings(result),
        waiting=[tile for tile in system.do(boards.tiles, [listed.id]) if tile.needs_human],
        answers=[
            (each.at, card_name(each.card), inbox.told(each.by, each.verdict, each.item))
            for each in system.do(history.answers, listed.id)
        ],
    )


def _result(db: Connection, job: Job, listed: Input) -> Result:
    is_overview = listed.position < 0 and listed.status != "cancelled"
    return (overview.load(db, job) if is_overview else None) or results.load(db, job, [listed])[0]


def _warnings(result: Result) -> list[str]:
    """Less those that only repeat the doubts which are shown in their places."""
    points = result.note.points if result.note else []
    return [each for each in result.warnings if beyond_doubts(_CARD.sub("", each), points)]


def _sections(result: Result, team: Team, address: str) -> dict[str, list[Claim]]:
    marks: dict[Cite, int] = {}
    citing = Citing(address, result.document, lambda cite: marks.setdefault(cite, len(marks) + 1))
    if result.extracted:
        return {
            "fields": [citing.value(each.pointer, each.point) for each in result.extracted.leaves]
        }
    return {
        name: [citing.point(point, team.sections.get(point.section)) for point in points]
        for name, points in result.sections(team).items()
        if points
    }
