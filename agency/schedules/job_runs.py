"""The steps of a scheduled job. Each is safe to repeat after a crash."""

from sqlalchemy import Connection

from agency.flow.budget import Ceiling
from agency.jobs import control
from agency.jobs.output.export import Export
from agency.jobs.submitting import submit
from agency.jobs.submitting.order import Order
from agency.jobs.submitting.submission import order_for
from agency.operations import health
from agency.schedules import folders
from agency.schedules.attended import Attended
from agency.schedules.plan import not_here
from agency.store import jobs, summaries
from agency.store.scheduling import schedule_runs, seen_files
from agency.store.summaries import Summary
from agency.teams.team import Team


def advance(it: Attended) -> None:
    if it.run.state in ("running", "paused"):
        _collect(it)
    elif has_begun(it):
        _send(it)
    elif it.run.state == "carrying":
        _follow_carried(it)
    elif not (it.plan.new_only and _carry(it)):
        _submit(it, it.plan.budget)


def has_begun(it: Attended) -> bool:
    return it.system.do(jobs.exists, it.run.id)


def teams_of(order: Order) -> list[Team]:
    return [order.team, *filter(None, [order.canary])]


def _submit(it: Attended, budget: Ceiling) -> None:
    system, plan, run = it.system, it.plan, it.run
    plan.check_folders()
    asked = folders.with_files(plan.asked) if plan.new_only else plan.asked
    order = order_for(asked, system) if asked.inputs or not plan.new_only else None
    if order and plan.new_only:
        system.do(give_back, run.id)
        order = folders.only_new(system, run.schedule, run.id, order)
    if not (order and order.inputs):
        it.move("carried" if run.carries else "nothing_new", _carrying(it))
        return
    assert asked.out
    out = asked.out / f"{plan.timing.local(run.due_at):%Y-%m-%d-%H%M}-{run.id}"
    pinned = plan.system_for(teams_of(order), system)
    submit.create(pinned, order, plan.ceilings(system, budget), out, job_id=run.id)
    _send(it)


def give_back(db: Connection, job_id: str) -> None:
    """The files that were claimed for a job that does not exist."""
    if not jobs.exists(db, job_id):
        seen_files.give_back(db, job_id)


def _send(it: Attended) -> None:
    it.plan.check_folders()
    submit.send_all(it.system, it.system.do(jobs.load, it.run.id))
    it.move("running", _carrying(it))


def _carrying(it: Attended) -> str | None:
    return it.run.carries and f"Its budget went first to {it.run.carries}."


def _carry(it: Attended) -> bool:
    """Give this run's budget to an earlier job that stopped at its own, if there is one.

    To start its files afresh would pay twice for those half done, and might never finish any.
    """
    system, run, budget = it.system, it.run, it.plan.budget
    earlier = [each.id for each in system.do(schedule_runs.unfinished, run.schedule)]
    stopped = (each for id in earlier if _at_ceiling(each := system.do(_summary, id)))
    if not (job := system.do(_summary, run.carries) if run.carries else next(stopped, None)):
        return False
    ceiling = Ceiling.model_validate(
        run.carried_to
        or {
            "tokens": budget.tokens and budget.tokens + job.tokens,
            "cost": budget.cost and budget.cost + (job.cost or 0),
        }
    )
    system.do(schedule_runs.carry, run.id, job.id, ceiling)
    if _at_ceiling(job):
        control.resume(system, system.do(jobs.load, job.id), {"job": ceiling}, {})
    system.do(schedule_runs.move, job.id, "running")  # So that its next stop is noticed.
    it.move("carrying", f"Its budget goes first to {job.id}.")
    return True


def _follow_carried(it: Attended) -> None:
    assert it.run.carries
    job = it.system.do(_summary, it.run.carries)
    if job and job.is_working:
        return
    if job and not _at_ceiling(job) and (left := _left(Ceiling(**it.run.carried_to or {}), job)):
        _submit(it, left)
    else:
        note = (
            f"Its whole budget went to the files left in {it.run.carries}, so any new files wait "
            "for the next time. To raise the budget, add the schedule again with --replace."
        )
        it.move("carried", note, alert="schedule_behind")


def _left(ceiling: Ceiling, job: Summary) -> Ceiling | None:
    tokens = ceiling.tokens and ceiling.tokens - job.tokens
    cost = ceiling.cost and ceiling.cost - (job.cost or 0)
    used_up = any(left is not None and left <= 0 for left in (tokens, cost))
    return None if used_up else Ceiling(tokens=tokens, cost=cost)


def _collect(it: Attended) -> None:
    """Write the results of a job that has stopped."""
    system, run = it.system, it.run
    if not (job := system.do(_summary, run.id)):
        system.do(give_back, run.id)
        it.move("cancelled", "Its job was deleted.")
        return
    if job.state == "running":
        it.move("running")
        return
    if job.in_flight:
        return
    system.do(seen_files.settle, run.schedule, run.id)
    if job.state == "paused":
        health.check(system)  # Its alert, before a later run can resume it.
    else:
        system.do(seen_files.give_back, run.id)
    out = system.do(jobs.folders, run.id).out
    if not out.parent.is_dir():
        raise not_here(out.parent)
    Export(system, system.do(jobs.load, run.id)).everything()
    note = f"{job.done:,} of {job.inputs:,} done, in {out}"
    if job.state == "paused":
        it.move("paused", f"{note}. To go on: agency resume {job.id}")
    elif job.state == "cancelled":
        it.move("cancelled", note)
    elif job.failed:
        note = f"{note}. {job.failed:,} failed. To try again: agency retry {job.id}"
        it.move("finished", note, alert="schedule_inputs_failed")
    else:
        it.move("finished", note)


def _summary(db: Connection, job_id: str) -> Summary | None:
    return summaries.summary(db, job_id) if jobs.exists(db, job_id) else None


def _at_ceiling(job: Summary | None) -> bool:
    return bool(job and job.pause_code == "ceiling")
