"""`team history` and `team diff`."""

from typing import Annotated

import typer

from agency.cli import options
from agency.cli.options import argument
from agency.cli.output import local_time, show, show_json
from agency.errors import AgencyError
from agency.terminal import say

app = typer.Typer()


@app.command()
def history(team: options.TeamName, as_json: options.AsJson = False) -> None:
    """List a team's versions and releases, and its canary's figures.

    \b
    Example:
      agency team history contracts
    """
    from agency.jobs.submitting.submission import team_name
    from agency.local.session import session
    from agency.quality import canary
    from agency.store.quality import versions
    from agency.teams.files import find

    name = team_name(team)
    with session() as on:
        canary.judge(on.system)
        kept, log = on.system.do(versions.of_team, name), on.system.do(versions.log, name)
        standing, trial = on.system.do(versions.standing, name), on.system.do(canary.trial, name)
    if not kept:
        find(team)  # A name with neither versions nor a folder is a mistake.
    if as_json:
        in_use = {part: step and step.version for part, step in standing._asdict().items()}
        listed = {
            key: [each._asdict() for each in rows]
            for key, rows in (("versions", kept), ("releases", log))
        }
        show_json({"team": name} | in_use | listed)
        return
    lines = [(each.at, each.id, "stored", each.author, "") for each in kept]
    for step in log:
        share = f"{step.share:.0%} of inputs. " if step.share else ""
        lines.append((step.at, step.version, step.action, step.author, share + step.reason))
    for at, version, action, author, reason in sorted(lines, key=lambda line: line[0]):
        by = f"by {author}. " * bool(author)
        show(f"{local_time(at)}  {version}  {action:<9} {by}{reason}".rstrip())
    if not kept:
        say(f"No version of {name} is stored yet. Its first job or release stores one.")
    elif not standing.released:
        show("Nothing is released, so jobs use the team's files.")
    else:
        show(f"Jobs use {standing.released.version}.")
    if trial:
        show(f"{trial} The verdict takes {trial.rule.canary_inputs:,} inputs on each.")


@app.command()
def diff(
    team: options.TeamName,
    old: Annotated[str | None, argument("OLD", "A version. [default: the one in use]")] = None,
    new: Annotated[str | None, argument("NEW", "A version. [default: the team's files]")] = None,
) -> None:
    """Show how two versions differ.

    \b
    Example:
      agency team diff contracts 3f9a1c 77b2e0
    """
    from agency.cli.commands.team_release import version_or_files
    from agency.local.session import session
    from agency.quality import releases
    from agency.store.quality import versions
    from agency.teams import changes

    with session() as on:
        after = version_or_files(on, team, new)
        if not (old := old or on.system.do(releases.predecessor, after)):
            raise AgencyError(
                f"No other version of {after.name} has been in use, to compare with. "
                f"To see the stored ones: agency team history {team}"
            )
        lines = changes.diff(on.system.do(versions.files, after.name, old), after.files)
    show("\n".join(lines)) if lines else say("They are the same.")
