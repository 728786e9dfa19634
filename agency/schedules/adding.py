"""Add a schedule, and refuse now what would fail at night."""

import re
from datetime import datetime
from pathlib import Path

from sqlalchemy import Connection

from agency.errors import AgencyError
from agency.jobs.output.destination import check_writable
from agency.jobs.submitting.order import Order
from agency.jobs.submitting.setup import freeze
from agency.jobs.submitting.submission import order_for
from agency.jobs.system import System
from agency.quality.regress import trials
from agency.quality.regress.cases import load_cases
from agency.quality.regress.scoring import MOST_REPEATS
from agency.schedules import folders, job_runs, regression_runs
from agency.schedules.pinning import Pinned
from agency.schedules.plan import Plan
from agency.store import clock
from agency.store.scheduling import beats, schedules
from agency.teams import files

NAME = re.compile(r"\w[\w.-]{0,79}")
ANY_FILE = __file__
"""Stands for the files of a folder that is still empty."""


def add(
    system: System, name: str, plan: Plan, replace: bool = False
) -> tuple[Plan, datetime, list[str]]:
    """Returns the plan as it is stored, its next time, and the names of its models."""
    if not NAME.fullmatch(name):
        raise AgencyError(
            f"{name!r} cannot name a schedule. Give a --name of up to 80 letters, digits, "
            "dots and hyphens."
        )
    asked = folders.anchored(plan.asked)
    reads = list(map(folders.fixed_part, asked.inputs + asked.references))
    plan = plan.model_copy(update={"asked": asked, "reads": reads})
    try:
        plan.model_dump_json()
    except ValueError:
        raise AgencyError("A schedule's paths and goal must be UTF-8. Rename the folder.") from None
    order = _regression_order(system, plan) if plan.regression else _job_order(system, plan)
    setup = freeze(order, plan.models.applied_to(system.settings), plan.asked.ceilings)
    _check_beats(system, plan, order)
    if not plan.regression:
        out = asked.out or (order.results(system.settings) / name).absolute()
        _prepare(out, reads, order)
        plan = plan.model_copy(update={"asked": asked.model_copy(update={"out": out})})
    models = list(dict.fromkeys(model.name for model in setup.models.values()))
    return plan, system.do(_store, name, plan, replace), models


def _job_order(system: System, plan: Plan) -> Order:
    asked = plan.asked
    if missing := [path for path in plan.missing() if path != asked.out]:
        raise AgencyError(f"There is no {missing[0]}. Check the path.")
    if plan.new_only and asked.inputs:
        asked = asked.model_copy(update={"inputs": folders.with_files(asked).inputs or [ANY_FILE]})
    order = order_for(asked, system)
    if plan.new_only and order.team.works_on != "documents":
        raise AgencyError(f"{order.team.name} works on one goal, so --new-only is no use.")
    return order


def _regression_order(system: System, plan: Plan) -> Order:
    """That of the first case."""
    if (plan.repeats or 1) > MOST_REPEATS:
        raise AgencyError(f"--repeats can be at most {MOST_REPEATS}.")
    team = regression_runs.tested(system, plan.asked.team, plan.asked.draft)
    case = load_cases(files.find(plan.asked.team))[0]
    with trials.scratch() as scratch, trials.naming(case):
        return trials.order_for(case, trials.team_for(case, team.name, team.files), 1, scratch)


def _check_beats(system: System, plan: Plan, order: Order) -> None:
    for models in system.do(beats.alive).values():
        plan.models.check(job_runs.teams_of(order), Pinned.model_validate(models))


def _prepare(out: Path, reads: list[Path], order: Order) -> None:
    read = [path.resolve() for path in reads]
    if out.resolve() in read or (
        order.repository and out.resolve().is_relative_to(order.repository)
    ):
        raise AgencyError(f"Results in {out} would be read as inputs. Choose another --out.")
    check_writable(out)
    out.mkdir(parents=True, exist_ok=True)


def _store(db: Connection, name: str, plan: Plan, replace: bool) -> datetime:
    next_at = plan.timing.next_after(clock.read(db))
    if schedules.add(db, name, plan.model_dump_json(), next_at):
        return next_at
    old = schedules.lock(db, name)
    if not replace:
        raise AgencyError(f"There is a schedule {name} already. Give a --name, or --replace.")
    if Plan.model_validate(old.plan).regression != plan.regression:
        raise AgencyError(f"{name} cannot change between a job and a regression. Give a --name.")
    schedules.replan(db, name, plan.model_dump_json())
    schedules.set_next(db, name, next_at)
    return next_at
