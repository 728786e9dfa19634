"""`regress`, with `regress add` behind it."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from agency.cli import completion, options
from agency.cli.commands import regress_add
from agency.cli.options import argument, flag, value
from agency.cli.output import DONE, present
from agency.errors import AgencyError
from agency.terminal import say

app = typer.Typer()


class _OrAdd(TyperCommand):
    """A group could not take a team's name where its subcommand goes."""

    def make_context(self, info_name: str | None, args: list[str], *rest: Any, **more: Any) -> Any:
        if args[:1] != ["add"]:
            return super().make_context(info_name, args, *rest, **more)
        add = typer.main.get_command(regress_add.app)
        return add.make_context(f"{info_name} add", args[1:], *rest, **more)


def _teams_or_add(incomplete: str) -> list[str]:
    return ["add", *completion.teams(incomplete)]


@app.command(cls=_OrAdd)
def regress(
    team: Annotated[
        str, argument("TEAM", "A built-in team, or a folder.", autocompletion=_teams_or_add)
    ],
    set_baseline: Annotated[
        bool, flag("--set-baseline", "Keep this run as the one to compare with.")
    ] = False,
    baseline: Annotated[
        Path | None,
        value("--baseline", "FILE", "The baseline is in this file, not in the database."),
    ] = None,
    repeats: Annotated[
        int | None, value("--repeats", "N", "Times to try each case. [default: 4]", ge=1)
    ] = None,
    junit: Annotated[
        Path | None, value("--junit", "FILE", "Write the report as JUnit XML too.")
    ] = None,
    max_tokens: options.JobTokens = None,
    max_cost: options.JobCost = None,
    as_json: options.AsJson = False,
) -> None:
    """Run a team's cases, and compare the results with its baseline.

    The exit status is 1 for a regression, and 3 if it could not run.
    `agency regress add --help` tells how to add a case.

    \b
    Examples:
      agency regress contracts --set-baseline
      agency regress contracts --junit regression.xml
    """
    from agency.cli.files import check_can_write, write_whole
    from agency.cli.following.regression import EXIT_STATUS, check_sandbox, follow, new_run
    from agency.cli.reports import regression
    from agency.local.session import session
    from agency.quality.regress import runs
    from agency.quality.regress.cases import load_cases
    from agency.quality.regress.junit import as_junit
    from agency.quality.regress.measurement import read_baseline
    from agency.teams import files

    ceilings = options.ceilings(max_tokens=max_tokens, max_cost=max_cost)
    count = len(load_cases(files.find(team)))
    check_can_write(junit, baseline if set_baseline else None)
    check_sandbox(team)
    if baseline and not (baseline.exists() or set_baseline):
        raise AgencyError(f"There is no {baseline}. Add --set-baseline to make it.")
    earlier = read_baseline(baseline) if baseline and baseline.exists() else None
    with session(workers=True) as on, new_run(on) as run_id:
        runs.start(
            on.system, team, repeats=repeats, ceilings=ceilings, run_id=run_id, baseline=earlier
        )
        say(f"{run_id}: {count:,} case(s) of {team}, {repeats or runs.REPEATS} time(s) each.")
        report = follow(on, run_id)
        if set_baseline and not baseline and report.measurement:
            runs.set_baseline(on.system, run_id)
    present(as_json, regression.as_json(report), regression.lines(report))
    if junit:
        write_whole(junit, as_junit(report))
    if set_baseline and report.measurement:
        if baseline:
            write_whole(baseline, report.measurement.model_dump_json(indent=1) + "\n")
        say(f"This run is now the baseline of {report.team}{f', in {baseline}' * bool(baseline)}.")
        raise typer.Exit(DONE)
    if report.verdict == "no_baseline":
        say(f"Nothing was compared. To make a baseline: agency regress {team} --set-baseline")
    raise typer.Exit(EXIT_STATUS[report.verdict])
