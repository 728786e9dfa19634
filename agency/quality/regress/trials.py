"""Try cases as jobs. A case is one job, and its repeats are that job's inputs."""

import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from agency.errors import AgencyError
from agency.flow.budget import Ceilings
from agency.jobs import control
from agency.jobs.submitting import submit
from agency.jobs.submitting.files import File
from agency.jobs.submitting.order import LIBRARY_TOOLS, Order, place_order
from agency.jobs.system import System
from agency.quality.regress.cases import Case, check_fields
from agency.quality.regress.unattainable import unattainable
from agency.store.quality import trials
from agency.store.summaries import Summary
from agency.teams.files import Files
from agency.teams.load import GIVEN, build_team
from agency.teams.team import Team

OUTAGE_WAITS = 6
"""An outage is one that lasts this many times the first wait before a retry."""
UNATTENDED_SECONDS = 300
PROVIDER, BUDGET = "the provider did not answer", "its budget ran out"
NOT_THE_TEAMS_FAULT = {"transport_errors": PROVIDER, "ceiling": BUDGET}
"""By the code of a card that has stopped."""
_PAUSES = {"ceiling": BUDGET, "account": "the provider or the sandbox refused it"}


class Stop(NamedTuple):
    cause: str
    detail: str | None = None


@contextmanager
def scratch() -> Iterator[Path]:
    """For the cases' files, until they have been sent."""
    with tempfile.TemporaryDirectory(prefix="agency-cases-") as folder:
        yield Path(folder)


@contextmanager
def naming(case: Case) -> Iterator[None]:
    try:
        yield
    except AgencyError as error:
        raise AgencyError(f"Case {case.id}: {str(error).rstrip('.')}.") from None
    except OSError as error:
        raise AgencyError(
            f"Case {case.id}: cannot write {error.filename}: {error.strerror}."
        ) from None


def team_for(case: Case, name: str, texts: Files) -> Team:
    """With no gate and no overview. Raises AgencyError if the case does not suit the team."""
    team = build_team(name, texts, schema=case.output, any_schema=not case.output)
    if not case.output and needs_a_schema(team):
        raise AgencyError(f"say what {name} should look for: give fields or schema")
    check_fields(case.expected, team.output)
    if team.output and (fault := next(unattainable(case.expected, team.output), None)):
        raise AgencyError(fault)
    if (team.works_on == "documents") != (case.content is not None):
        raise AgencyError(
            f"{name} works on documents, so give text or file"
            if case.content is None
            else f"{name} works on a goal, so give goal and documents, and no text or file"
        )
    if team.works_on == "goal" and not (case.goal or "").strip():
        raise AgencyError(f"{name} works on a goal, so give goal")
    if case.documents and not (team.builds_software or team.tools & LIBRARY_TOOLS):
        raise AgencyError(f"no role of {name} can search or read, so remove documents")
    if case.expected.tests and not team.builds_software:
        raise AgencyError(f"{name} delivers no code, so remove tests")
    no_gate = {"gate": False}
    return team.revised(
        overview=None,
        gate=False,
        roles={key: role.model_copy(update=no_gate) for key, role in team.roles.items()},
        steps=[step.model_copy(update=no_gate) for step in team.steps],
        workspace=team.workspace.model_copy(
            update={"configuration": [], "large_refactor": sys.maxsize}
        ),
    )


def needs_a_schema(team: Team) -> bool:
    return any(role.schema_file == GIVEN for role in team.roles.values())


def order_for(case: Case, team: Team, repeats: int, folder: Path) -> Order:
    """It writes the case's files in the folder. The job knows them by their names alone."""
    own, shelf = folder / "input", folder / "documents"
    contents = {shelf / name: text.encode() for name, text in case.documents.items()}
    if case.content is not None:
        contents[own / case.name] = case.content
    for path, content in contents.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    documents = [str(shelf)] * bool(case.documents)
    if case.content is None:
        order = place_order(team, documents, goal=case.goal)
    else:
        order = place_order(team, [str(own / case.name)], goal=case.goal, references=documents)

    def named(file: File) -> File:
        inside = next((each for each in (own, shelf) if file.name.startswith(f"{each}/")), None)
        return File(str(file.path.relative_to(inside)), file.path) if inside else file

    inputs = list(map(named, order.inputs)) * repeats
    return replace(order, inputs=inputs, library=list(map(named, order.library)))


def send(system: System, order: Order, ceilings: Ceilings, run_id: str, job_id: str) -> None:
    """A job that an earlier try created gets the files that it still lacks."""
    job = submit.create(system, order, ceilings, job_id=job_id, part_of=run_id)
    system.do(trials.repoint, job_id, order.inputs[0].path, [file.path for file in order.library])
    submit.send_all(system, job)


def obstacle(system: System, run_id: str, parts: Sequence[Summary]) -> Stop | None:
    """Why the run's jobs will not all come to an end."""
    for job in parts:
        if job.state in ("paused", "cancelled"):
            return Stop(_PAUSES.get(job.pause_code or "", "it was stopped"), job.pause_reason)
    if any(job.state == "running" for job in parts):
        patience = OUTAGE_WAITS * system.settings.retry_seconds
        if error := system.do(trials.outage, run_id, patience):
            return Stop(PROVIDER, error)
        if system.do(trials.unattended, run_id, UNATTENDED_SECONDS):
            return Stop("no worker was running")
    return None


def cancel(system: System, run_id: str) -> None:
    unfinished = [
        job.id for job in system.do(trials.jobs_of, run_id) if job.state in ("running", "paused")
    ]
    for job_id in unfinished:
        control.cancel(system, job_id)
