"""`status`."""

import typer

from agency.cli import options
from agency.cli.output import present
from agency.terminal import say

RECENT_JOBS = 20

app = typer.Typer()


@app.command()
def status(job_id: options.OptionalJob = None, as_json: options.AsJson = False) -> None:
    """Show a job, or else the stack and the recent jobs.

    \b
    Examples:
      agency status
      agency status job-270104-9f2c1a07be --json
    """
    if job_id:
        _of_job(job_id, as_json)
    else:
        _of_everything(as_json)


def _of_job(job_id: str, as_json: bool) -> None:
    from agency.cli.reports import audit, checks, health, revision
    from agency.cli.reports.job import (
        changed_since_export,
        counts_and_spending,
        next_steps,
        screening,
    )
    from agency.cli.reports.parts import Part
    from agency.jobs.progress import summary_json
    from agency.local.session import session
    from agency.store import summaries

    with session() as on:
        job, summary = on.job(job_id), on.summary(job_id)
        lines = [f"{job_id} ({summary.team}) is {summary.state}: {counts_and_spending(summary)}."]
        why = on.system.do(summaries.waiting_for, job_id) if summary.state == "running" else None
        lines += [f"Waiting: {why}"] * bool(why) + next_steps(summary)
        report = (
            Part(summary_json(summary, why), lines)
            + screening(on, job)
            + revision.report(on, job)
            + health.report(on, job_id)
            + checks.report(on, job)
            + audit.report(on, job)
            + changed_since_export(on, job)
        )
    present(as_json, report.keys, report.lines)


def _of_everything(as_json: bool) -> None:
    from agency.cli.reports import health, inbox, schedule, stack
    from agency.cli.reports.job import counts_and_spending
    from agency.cli.reports.parts import Part, table
    from agency.jobs.progress import summary_json
    from agency.local.session import session
    from agency.local.stack import Stack
    from agency.settings import load_settings
    from agency.store import summaries

    settings = load_settings()
    local = Stack(settings)
    report = stack.report(local) + Part({"jobs": []})  # Before the session starts Postgres.
    if settings.has_stored:
        with session(settings) as on:
            recent = on.system.do(summaries.recent, RECENT_JOBS)
            rows = [(job.id, job.team, job.state, counts_and_spending(job)) for job in recent]
            report += Part({"jobs": list(map(summary_json, recent))}, list(table(rows)))
            report += health.report(on) + schedule.overdue(on) + inbox.alert_count(on)
    present(as_json, report.keys, report.lines)
    for line in stack.ways_to_sign_in(local):
        say(line)
