"""The steps of a scheduled regression. Each is safe to repeat after a crash."""

import shlex

from agency.errors import AgencyError
from agency.jobs.submitting.submission import team_name
from agency.jobs.system import System
from agency.quality.regress import runs
from agency.quality.regress.trials import Stop
from agency.schedules.attended import Attended
from agency.store.quality import regressions, versions
from agency.teams import files
from agency.teams.load import build_team
from agency.teams.team import Team


def advance(it: Attended) -> None:
    if it.run.state == "starting":
        _start(it)
    elif not (report := runs.report(it.system, it.run.id)):
        return
    elif report.verdict == "no_baseline":
        runs.adopt(it.system, it.run.id)
        it.move("baseline", f"{report.team} had no baseline for these cases, and has one now.")
    elif report.verdict == "passed":
        it.move("passed", report.summary)
    else:
        way_on = f"To see the cases: agency regress {shlex.quote(it.plan.asked.team)}"
        it.move(report.verdict, f"{report.summary} {way_on}", alert=report.verdict)


def has_begun(it: Attended) -> bool:
    return bool(it.system.do(regressions.load, it.run.id))


def tested(system: System, given: str, draft: bool) -> Team:
    """The version that `run` would use."""
    folder, name = files.find(given), team_name(given)
    released = None if draft else system.do(versions.standing, name).released
    texts = system.do(versions.files, name, released.version) if released else files.read(folder)
    return build_team(name, texts, any_schema=True, read_from=folder)


def _start(it: Attended) -> None:
    system, plan = it.system, it.plan
    try:
        team = tested(system, plan.asked.team, plan.asked.draft)
        runs.start(
            plan.system_for([team], system),
            plan.asked.team,
            texts=team.files,
            repeats=plan.repeats,
            ceilings=plan.ceilings(system, plan.budget),
            run_id=it.run.id,
        )
    except AgencyError as error:
        if not has_begun(it):
            raise
        runs.stop(system, it.run.id, Stop("it could not be fully submitted", str(error)))
    it.move("running")
