"""Change a job's goal, at any stage."""

from pathlib import Path

from sqlalchemy import Connection

from agency.errors import AgencyError
from agency.flow.cards import GATE
from agency.jobs.control import INTERRUPTED, refuse_cancelled
from agency.jobs.submitting.identity import document_id
from agency.jobs.submitting.setup import with_goal
from agency.jobs.system import System
from agency.store import admission, documents, jobs, recovery, revisions, summaries
from agency.store.cards import Ready
from agency.store.jobs import Job
from agency.store.setup import Earlier
from agency.teams.parts import GOAL, Kind
from agency.teams.team import Team
from agency.text import storable


def revise(system: System, job_id: str, goal: str) -> Job:
    """One transaction, so that no result for the old goal can pass for a new one."""
    if not (goal := storable(goal).strip()):
        raise AgencyError("The goal is empty. Give the whole new goal.")
    job, ready = system.do(_revise, job_id, goal)
    system.dispatch(ready)
    return job


def _revise(db: Connection, job_id: str, goal: str) -> tuple[Job, list[Ready]]:
    documents.exclude_submitters(db)
    now, boundary = revisions.lock(db, job_id)
    refuse_cancelled(db, job_id)
    before, summary = jobs.load(db, job_id).setup, summaries.summary(db, job_id)
    if goal == before.goal:
        return Job(job_id, before), []
    ended = Earlier(until=now, boundary=boundary, instructions=before.instructions)
    job, team = Job(job_id, with_goal(before, goal, ended)), before.team
    going_on = [team.crew[Kind.DEVELOPER]] if team.builds_software else []
    revisions.supersede(db, job_id, going_on, _reusable(team))
    revisions.record_goal(db, job_id, job.setup.goal_version, goal)
    if team.works_on == "goal":
        document = document_id(Path(before.read_as(goal)), goal.encode())
        documents.add(db, {document: goal.encode()})
        documents.drop_unused(db, revisions.replace_input(db, job_id, goal, document))
    reopened = revisions.start_again(db, job_id)
    jobs.revise(db, job)
    if summary.pause_code in (GATE, INTERRUPTED):
        jobs.leave_pause(db, job_id, "running")
    jobs.tally(db, job_id, reopened)
    ready = admission.admit(db, job)
    if summary.pause_code == INTERRUPTED:
        recovery.wake(db, job_id)
    return job, ready


def _reusable(team: Team) -> list[str]:
    """Workers whose results may outlast the goal: they answer the planner, or never see it."""
    asked = team.workers_of(team.first_role) if team.works_on == "goal" else []
    blind = (name for name, role in team.roles.items() if role.forbidden.bars_entry(GOAL))
    return [*asked, *(name for name in blind if team.roles[name].kind == Kind.WORKER)]
