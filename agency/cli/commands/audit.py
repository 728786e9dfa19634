"""`audit`."""

import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

from agency.cli import options
from agency.cli.options import value
from agency.cli.output import show, show_json
from agency.terminal import say

if TYPE_CHECKING:
    from agency.local.session import Session
    from agency.store.jobs import Job
    from agency.store.quality.audits import Drawn

app = typer.Typer()

_ANSWERS = {"r": "right", "w": "wrong", "s": "skip", "q": "quit"}


def _rows(verdict: str) -> Any:
    return value(f"--{verdict}", "ROW", f"A {verdict} row, by number or input; repeat it.")


@app.command()
def audit(
    job_id: options.JobName,
    size: Annotated[
        int | None, value("--size", "N", "How many rows to draw. [default: 30]", ge=1, le=1000)
    ] = None,
    seed: Annotated[
        str | None, value("--seed", "TEXT", "The draw's seed. [default: the job's name]")
    ] = None,
    right: Annotated[list[str] | None, _rows("right")] = None,
    wrong: Annotated[list[str] | None, _rows("wrong")] = None,
    by: Annotated[
        str | None, value("--by", "NAME", "Who judges. [default: your user name]")
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Judge a sample of a job's done rows, and get its error rate.

    On a terminal it asks about each row. Anywhere else it lists them, for --right and --wrong.

    \b
    Examples:
      agency audit job-270104-9f2c1a07be --size 50
      agency audit job-270104-9f2c1a07be --right 1 --wrong 2
    """
    from agency.cli.reports import audit as reports
    from agency.jobs.answering.people import user_name
    from agency.local.session import session
    from agency.quality.watch.audit import draw, judge, report
    from agency.text import storable

    verdicts = [(row, True) for row in right or ()] + [(row, False) for row in wrong or ()]
    with session() as on:
        job, author = on.job(job_id), storable(by or user_name())
        rows = on.system.do(draw, job, size, seed and storable(seed))
        if verdicts:
            rows = on.system.do(judge, job, verdicts, author)
        if as_json:
            show_json(reports.as_json(on, job, rows))
            return
        if not verdicts:
            rows = _go_through(on, job, rows, author)
    found = report(rows)
    show(f"\n{reports.error_rate_line(found)}")
    if found.judged < found.sample:
        say(f"To go on: agency audit {job.id} on a terminal, or with --right ROW and --wrong ROW")


def _go_through(on: "Session", job: "Job", rows: list["Drawn"], author: str) -> list["Drawn"]:
    """Show each row that has no verdict. One that is given is saved at once."""
    from agency.cli.reports.audit import row_lines
    from agency.quality.watch.audit import judge

    for row in [row for row in rows if row.is_right is None]:
        show("\n".join(row_lines(on, job, row, len(rows))))
        answer = _ask() if sys.stdin.isatty() and sys.stdout.isatty() else "skip"
        if answer == "quit":
            break
        if answer != "skip":
            rows = on.system.do(judge, job, [(str(row.number), answer == "right")], author)
    return rows


def _ask() -> str:
    while True:
        try:
            typed = input("[r]ight, [w]rong, [s]kip or [q]uit? ").strip().lower()
        except EOFError:
            return "quit"
        if (answer := _ANSWERS.get(typed, typed)) in _ANSWERS.values():
            return answer
