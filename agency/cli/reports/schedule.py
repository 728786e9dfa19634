"""Schedules and their runs."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from agency.cli.reports.parts import Part
from agency.local.session import Session
from agency.schedules import standing
from agency.schedules.plan import Plan
from agency.schedules.standing import Standing
from agency.store.scheduling import beats
from agency.store.scheduling.schedule_runs import Run


def overdue(on: Session) -> Part:
    found, late, lines = on.system.do(standing.every), [], []
    for each in found:
        if each.overdue:
            late.append({"schedule": each.name, "due_at": each.overdue})
            since = each.plan.timing.shown(each.overdue)
            lines.append(f"The schedule {each.name} is overdue since {since}.")
    if any(each.next_at for each in found) and (warning := missing_beat(on)):
        lines.append(warning)
    return Part({"overdue": late}, lines)


def missing_beat(on: Session) -> str | None:
    # One that `up` has only just started has no row yet.
    if on.system.do(beats.alive) or any(each.name == "beat" for each in on.stack.processes()):
        return None
    start = "agency beat" if on.given.database_url and on.given.broker_url else "agency up"
    return f"No beat is running, so no schedule will fire. To start one: {start}"


def plan_json(name: str, plan: Plan, next_at: datetime | None) -> dict[str, Any]:
    return {
        "name": name,
        "kind": "regression" if plan.regression else "job",
        "team": plan.asked.team,
        "inputs": plan.asked.inputs,
        "out": plan.asked.out and str(plan.asked.out),
        "cron": plan.timing.cron,
        "timezone": plan.timing.zone,
        "next_at": next_at and plan.timing.local(next_at),
        "max_tokens": plan.budget.tokens,
        "max_cost": plan.budget.cost,
    } | plan.model_dump(mode="json", include={"new_only", "overlap", "missed"})


def standing_json(schedule: Standing) -> dict[str, Any]:
    now = {"overdue": bool(schedule.overdue), "last": schedule.last and run_json(schedule.last)}
    return plan_json(schedule.name, schedule.plan, schedule.next_at) | now


def standing_lines(schedule: Standing) -> Iterator[str]:
    plan, timing = schedule.plan, schedule.plan.timing
    when = f"next {timing.shown(schedule.next_at)}" if schedule.next_at else "paused"
    if schedule.overdue:
        when = f"overdue since {timing.shown(schedule.overdue)}"
    yield f"{schedule.name}  {timing.cron} ({timing.zone})  {when}"
    yield f"    {plan.what}, within {plan.budget_in_words}"
    if schedule.last:
        yield f"    Last: {run_line(plan, schedule.last)}"


def run_json(run: Run) -> dict[str, Any]:
    named = run.id if run.is_named else None
    return {"due_at": run.due_at, "state": run.state, "id": named, "note": run.note}


def run_line(plan: Plan, run: Run) -> str:
    parts = (plan.timing.shown(run.due_at), run.state, run.is_named and run.id, run.note)
    return "  ".join(part for part in parts if part)
