"""`team release`, `promote` and `rollback`."""

from typing import TYPE_CHECKING, Annotated

import typer

from agency.cli import options
from agency.cli.options import argument, flag, value
from agency.terminal import say

if TYPE_CHECKING:
    from agency.flow.budget import Ceilings
    from agency.local.session import Session
    from agency.teams.team import Team

app = typer.Typer()


@app.command()
def release(
    team: options.TeamName,
    version: Annotated[
        str | None, value("--version", "VERSION", "A stored version, in place of the team's files.")
    ] = None,
    model: Annotated[
        str | None, value("--model", "NAME", "Put every role on this named model.")
    ] = None,
    percent: Annotated[
        int | None,
        value("--canary", "PERCENT", "Try it on this share of inputs first.", ge=1, le=99),
    ] = None,
    force: Annotated[bool, flag("--force", "Release with no regression run.")] = False,
    message: options.Reason = "",
    max_tokens: options.JobTokens = None,
    max_cost: options.JobCost = None,
) -> None:
    """Make new jobs use a version, if it passes its regression run.

    \b
    Example:
      agency team release contracts --canary 10 -m "Ask for net figures."
    """
    from agency.jobs.answering.people import user_name
    from agency.jobs.submitting.setup import casting
    from agency.local.session import session
    from agency.local.stack import with_local_model
    from agency.quality import releases
    from agency.teams import changes
    from agency.teams.load import build_team
    from agency.text import storable

    ceilings = options.ceilings(max_tokens=max_tokens, max_cost=max_cost)
    share = percent / 100 if percent else None
    with session() as on:
        new = version_or_files(on, team, version)
        if model:
            new = build_team(new.name, changes.with_model(new.files, model), any_schema=True)
        casting(new, with_local_model(on.given))
        on.system.do(releases.check, new, share)
        tested = "Forced, with no regression run." if force else _test(on, team, new, ceilings)
        reason = f"{storable(message)} {tested}".strip()
        on.system.do(releases.release, new, share, reason, user_name())
    who = f"{percent}% of new jobs' inputs go to" if percent else "New jobs use"
    say(f"{who} version {new.version}. To undo it: agency team rollback {team}")


@app.command()
def promote(team: options.TeamName, message: options.Reason = "Promoted by hand.") -> None:
    """Release the canary without waiting for the team's rule.

    \b
    Example:
      agency team promote contracts
    """
    from agency.jobs.answering.people import user_name
    from agency.jobs.submitting.submission import team_name
    from agency.local.session import session
    from agency.quality import releases
    from agency.text import storable

    with session() as on:
        name, reason = team_name(team), storable(message)
        say(f"New jobs use {on.system.do(releases.promote, name, reason, user_name())}.")


@app.command()
def rollback(
    team: options.TeamName,
    version: Annotated[
        str | None, argument("VERSION", "To go back to. [default: the one before]")
    ] = None,
    message: options.Reason = "Rolled back by hand.",
) -> None:
    """End the canary, or go back to an earlier version.

    The team's files are left as they are.

    \b
    Example:
      agency team rollback contracts
    """
    from agency.jobs.answering.people import user_name
    from agency.jobs.submitting.submission import team_name
    from agency.local.session import session
    from agency.quality import releases
    from agency.text import storable

    with session() as on:
        name, reason, by = team_name(team), storable(message), user_name()
        now = on.system.do(releases.roll_back, name, version, reason=reason, author=by)
    say(f"New jobs use version {now}. To see how the files differ: agency team diff {team}")


def version_or_files(on: "Session", team: str, version: str | None) -> "Team":
    from agency.jobs.submitting.submission import team_name
    from agency.quality import releases
    from agency.teams.load import load_team

    if version:
        return on.system.do(releases.stored, team_name(team), version)
    return load_team(team, any_schema=True)


def _test(stored: "Session", team: str, new: "Team", ceilings: "Ceilings") -> str:
    """Returns what the history should say of it. Unless it passes, the command ends."""
    from agency.cli.following.regression import check_sandbox
    from agency.local.session import session
    from agency.quality import releases
    from agency.quality.regress import runs

    check_sandbox(team)
    with session(stored.given, workers=True) as on:
        old = on.system.do(releases.predecessor, new)
        if old and not runs.can_compare(on.system, team):
            say(f"There is no baseline for these cases, so version {old} runs first.")
            _run(on, team, version_or_files(on, team, old), ceilings)
        return _run(on, team, new, ceilings)


def _run(on: "Session", team: str, tested: "Team", ceilings: "Ceilings") -> str:
    from agency.cli.following.regression import EXIT_STATUS, follow, new_run
    from agency.cli.reports import regression
    from agency.quality.regress import runs

    with new_run(on) as run_id:
        runs.start(on.system, team, texts=tested.files, ceilings=ceilings, run_id=run_id)
        say(f"{run_id}: the regression of version {tested.version}.")
        report = follow(on, run_id)
    say("\n".join(regression.lines(report)))
    if status := EXIT_STATUS[report.verdict]:
        say("Nothing was released.")
        raise typer.Exit(status)
    if report.verdict == "no_baseline":
        runs.set_baseline(on.system, run_id)
        return f"{run_id} is the first baseline."
    return f"{run_id} found no regression."
