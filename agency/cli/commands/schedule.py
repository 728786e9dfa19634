"""`schedule list`, `runs`, `remove`, `pause` and `resume`."""

from itertools import chain
from typing import Annotated

import typer

from agency.cli import options
from agency.cli.commands import schedule_add
from agency.cli.options import argument, value
from agency.cli.output import present
from agency.terminal import say

app = typer.Typer(
    name="schedule",
    no_args_is_help=True,
    description="""Run jobs and regressions at set times.

    \b
    Example:
      agency schedule add digest reports/ --new-only --cron @daily
    """,
)
app.add_typer(schedule_add.app)

Name = Annotated[str, argument("NAME", "As `schedule list` prints it.")]


@app.command("list")
def listing(as_json: options.AsJson = False) -> None:
    """Show each schedule, with its next time and its last run.

    \b
    Example:
      agency schedule list --json
    """
    from agency.cli.reports.schedule import missing_beat, standing_json, standing_lines
    from agency.local.session import session
    from agency.schedules import standing

    with session() as on:
        found = on.system.do(standing.every)
        warning = found and missing_beat(on)
    present(
        as_json,
        list(map(standing_json, found)),
        chain.from_iterable(map(standing_lines, found)),
        "There are no schedules. See `agency schedule add --help`.",
    )
    if warning:
        say(warning)


@app.command()
def runs(
    name: Name,
    most: Annotated[int, value("--last", "N", "How many times to show.", ge=1, le=10**6)] = 20,
    as_json: options.AsJson = False,
) -> None:
    """Show what became of a schedule's latest times.

    \b
    Example:
      agency schedule runs digest --last 7
    """
    from agency.cli.reports.schedule import run_json, run_line
    from agency.local.session import session
    from agency.schedules.plan import plan_of
    from agency.store.scheduling import schedule_runs

    with session() as on:
        plan = on.system.do(plan_of, name)
        found = on.system.do(schedule_runs.latest, name, most)[::-1]
    lines = (run_line(plan, run) for run in found)
    present(as_json, list(map(run_json, found)), lines, f"{name} has not run yet.")


@app.command()
def remove(name: Name) -> None:
    """Remove a schedule, and its memory of files.

    Its jobs and results stay.

    \b
    Example:
      agency schedule remove digest
    """
    from agency.local.session import session
    from agency.schedules import standing

    with session() as on:
        left = on.system.do(standing.remove, name)
    say(f"Removed {name}.")
    for job_id in left:
        say(f"Its job's results will not be written for you. To get them: agency wait {job_id}")


@app.command()
def pause(name: Name) -> None:
    """Start no new run until `resume`.

    A run under way goes on.

    \b
    Example:
      agency schedule pause digest
    """
    from agency.local.session import session
    from agency.schedules import standing

    with session() as on:
        on.system.do(standing.pause, name)
    say(f"Paused. To go on: agency schedule resume {name}")


@app.command()
def resume(name: Name) -> None:
    """Go on from the next time.

    Those that passed in the pause do not run.

    \b
    Example:
      agency schedule resume digest
    """
    from agency.cli.reports.schedule import missing_beat
    from agency.local.session import session
    from agency.schedules import standing

    with session() as on:
        say(f"Next: {on.system.do(standing.resume, name)}.")
        if warning := missing_beat(on):
            say(warning)
