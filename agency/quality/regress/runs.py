"""Start a regression run, conclude it from any machine, and keep it as a team's baseline."""

from agency.errors import AgencyError
from agency.flow.budget import Ceilings
from agency.jobs.submitting.order import Order
from agency.jobs.submitting.submit import new_name
from agency.jobs.system import System
from agency.quality.regress import scoring, trials
from agency.quality.regress.cases import load_cases
from agency.quality.regress.measurement import Measurement, figures
from agency.quality.regress.reports import Report, report_on
from agency.quality.regress.scoring import MOST_REPEATS, Plan, Planned
from agency.quality.regress.trials import NOT_THE_TEAMS_FAULT, Stop
from agency.store.quality import regressions, versions
from agency.store.quality.regressions import Run
from agency.store.quality.trials import jobs_of, parked
from agency.teams import files
from agency.teams.files import Files
from agency.teams.load import build_team

REPEATS = 4
"""The fewest with which one case that goes from always right to never is a real drop."""
ABANDONED_SECONDS = 3600


def start(
    system: System,
    team: str,
    *,
    texts: Files | None = None,
    repeats: int | None = None,
    ceilings: Ceilings | None = None,
    run_id: str | None = None,
    baseline: Measurement | None = None,
) -> str:
    """Submit the team's cases, and return the run's id. With the same id, nothing is done twice.

    `texts` are tested in place of the team's files, and `baseline` replaces the stored one.
    """
    run_id, repeats = run_id or new_name("run"), repeats or REPEATS
    if not 1 <= repeats <= MOST_REPEATS:
        raise AgencyError(f"A case can be repeated 1 to {MOST_REPEATS} times.")
    if (earlier := system.do(regressions.load, run_id)) and (earlier.submitted or earlier.report):
        return run_id
    folder = files.find(team)
    name, texts = folder.resolve().name, texts or files.read(folder)
    tested = build_team(name, texts, any_schema=True, read_from=folder)
    with trials.scratch() as scratch:
        orders: dict[str, Order] = {}
        planned = {}
        for number, case in enumerate(load_cases(folder), 1):
            job_id = f"{run_id}-{number}"
            with trials.naming(case):
                ready = trials.team_for(case, name, texts)
                orders[job_id] = trials.order_for(case, ready, repeats, scratch / str(number))
            planned[job_id] = Planned(
                id=case.id, fingerprint=case.fingerprint, expected=case.expected
            )
        baseline = baseline or stored_baseline(system, name)
        plan = Plan(
            team=name, version=tested.version, repeats=repeats, cases=planned, baseline=baseline
        )
        system.do(versions.keep, tested)
        system.do(regressions.begin, run_id, name, plan.version, plan.model_dump_json())
        _submit(system, run_id, plan, orders, ceilings or {})
    return run_id


def _submit(
    system: System, run_id: str, plan: Plan, orders: dict[str, Order], ceilings: Ceilings
) -> None:
    if not (stored := _load(system, run_id).plan):
        return
    if Plan.model_validate(stored | {"baseline": plan.baseline}) != plan:
        stop(system, run_id, Stop("the team or its cases changed while it was being started"))
        return
    try:
        for job_id, order in orders.items():
            trials.send(system, order, ceilings, run_id, job_id)
    except AgencyError as error:
        stop(system, run_id, Stop("a case could not be submitted", str(error)))
        raise
    system.do(regressions.mark_submitted, run_id)
    if _load(system, run_id).report:  # It was stopped meanwhile, before its last jobs existed.
        trials.cancel(system, run_id)


def report(system: System, run_id: str) -> Report | None:
    """None while it runs. An obstacle ends it, and cancels its jobs."""
    run = _load(system, run_id)
    if not run.plan:
        return Report.model_validate(run.report)
    parts = system.do(jobs_of, run_id)
    cause = trials.obstacle(system, run_id, parts)
    for code, reason in system.do(parked, run_id, NOT_THE_TEAMS_FAULT).values():
        cause = cause or Stop(NOT_THE_TEAMS_FAULT[code], reason)
    if run.submitted and len(parts) < len(run.plan["cases"]):
        cause = Stop("its jobs were deleted")
    elif not run.submitted and run.age > ABANDONED_SECONDS:
        cause = Stop("its cases were never all submitted")
    if cause:
        return stop(system, run_id, cause)
    if not run.submitted or any(job.state != "finished" for job in parts):
        return None
    plan = Plan.model_validate(run.plan)
    try:
        measured = scoring.measure(system, run_id, plan)
    except AgencyError as error:
        return stop(system, run_id, Stop("it could not be scored here", str(error)))
    return _conclude(system, report_on(measured, plan.baseline))


def stop(system: System, run_id: str, cause: Stop) -> Report:
    """End a run as could_not_run, unless it has ended already."""
    run = _load(system, run_id)
    if not run.plan:
        return Report.model_validate(run.report)
    team, version = run.plan["team"], run.plan["version"]
    summary = f"The regression of {team} could not run: {cause.cause}."
    known = {"run": run_id, "team": team, "version": version, "summary": summary}
    # The jobs go first, so that a crash in between leaves nothing running for an ended run.
    trials.cancel(system, run_id)
    return _conclude(system, Report(**known, verdict="could_not_run", detail=cause.detail))


def set_baseline(system: System, run_id: str) -> None:
    measured = measurement_of(system, run_id)
    system.do(regressions.set_baseline, measured.team, measured.model_dump_json())


def measurement_of(system: System, run_id: str) -> Measurement:
    ended = report(system, run_id)
    if not (ended and ended.measurement):
        raise AgencyError(f"{run_id} has not run to its end, so it cannot be a baseline.")
    return ended.measurement


def can_compare(system: System, team: str) -> bool:
    """Whether the team's baseline has any of its cases as they now are."""
    folder = files.find(team)
    baseline = stored_baseline(system, folder.resolve().name)
    return any(baseline and baseline.has(c.id, c.fingerprint) for c in load_cases(folder))


def adopt(system: System, run_id: str) -> None:
    """Make the run the baseline, unless there is one that it could have been compared with."""
    measured = measurement_of(system, run_id)
    if not report_on(measured, stored_baseline(system, measured.team)).baseline:
        set_baseline(system, run_id)


def stored_baseline(system: System, team_name: str) -> Measurement | None:
    found = system.do(regressions.baseline, team_name)
    return Measurement.model_validate(found) if found else None


def _load(system: System, run_id: str) -> Run:
    if not (run := system.do(regressions.load, run_id)):
        raise AgencyError(f"There is no regression run {run_id!r}.")
    return run


def _conclude(system: System, ended: Report) -> Report:
    whole = ended.measurement and figures(ended.measurement, list(ended.measurement.cases))
    rates = (whole.success, whole.correctness) if whole else (None, None)
    system.do(regressions.conclude, ended.run, ended.model_dump_json(), ended.verdict, *rates)
    return Report.model_validate(_load(system, ended.run).report)
