"""`metrics`."""

from datetime import datetime
from typing import Annotated, Any, Literal

import typer

from agency.cli import options
from agency.cli.options import value
from agency.cli.output import show, show_json
from agency.errors import AgencyError
from agency.terminal import say

app = typer.Typer()


def _day(name: str, which: str) -> Any:
    return value(name, "YYYY-MM-DD", f"The {which} day, in UTC.", formats=["%Y-%m-%d"])


@app.command()
def metrics(
    team: Annotated[str | None, options.team_option("Only this team.")] = None,
    version: Annotated[
        str | None, value("--version", "VERSION", "Only this version of a team.")
    ] = None,
    role: Annotated[str | None, value("--role", "ROLE", "Only this role.")] = None,
    model: Annotated[str | None, value("--model", "MODEL", "Only this model.")] = None,
    since: Annotated[datetime | None, _day("--since", "first")] = None,
    until: Annotated[datetime | None, _day("--until", "last")] = None,
    by: Annotated[
        str, value("--by", "LIST", "Group by some of team, version, role, model and prompt.")
    ] = "team,version,role,model",
    every: Annotated[
        Literal["day", "week", "month", "all"],
        typer.Option(description="The time that one row covers."),
    ] = "day",
    as_json: options.AsJson = False,
) -> None:
    """Show quality and spending over time.

    It covers success, rework, pass rates, probes, audits, tokens, cost and regression runs.

    \b
    Example:
      agency metrics --team digest --by version,prompt --every week
    """
    from dataclasses import asdict
    from pathlib import PurePath
    from typing import get_args

    import orjson

    from agency.cli.reports.metrics import tables
    from agency.local.session import session
    from agency.quality import metrics as found

    known, asked = get_args(found.Dimension), by.replace(",", " ").split()
    if unknown := set(asked) - set(known):
        raise AgencyError(f"--by has no {min(unknown)!r}. Give some of: {', '.join(known)}.")
    groups = [name for name in known if name in asked]
    only = found.Filter(
        team=team and PurePath(team).name,
        version=version,
        role=role,
        model=model,
        since=since.date() if since else None,
        until=until.date() if until else None,
    )
    with session() as on:
        rows = found.series(on.system, only, groups, every)
        windows, runs = found.windows(on.system, only), found.regression_runs(on.system, only)
    if as_json:
        figures = {
            "rows": rows,
            "windows": [asdict(each) | {"pass_rate": each.pass_rate} for each in windows],
            "regressions": [{"team": name, **run._asdict()} for name in runs for run in runs[name]],
        }
        show_json(orjson.loads(orjson.dumps(figures)))
    elif text := tables(rows, groups, windows, runs):
        show(text)
    else:
        say("Nothing has been counted that matches.")
