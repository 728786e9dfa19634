"""`team list`, `show`, `new`, `check` and `schema`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from agency.cli import completion, options
from agency.cli.commands import team_history, team_release, team_try
from agency.cli.options import argument
from agency.cli.output import present, show, show_json
from agency.errors import AgencyError
from agency.terminal import say

if TYPE_CHECKING:
    from agency.teams.team import Team

app = typer.Typer(
    name="team",
    no_args_is_help=True,
    description="""Write, check, try and release teams.

    \b
    Example:
      agency team new contracts --from review
    """,
)
for more in (team_try, team_history, team_release):
    app.add_typer(more.app)

SCHEMA_FILE = "team.schema.json"


@app.command("list")
def list_teams(as_json: options.AsJson = False) -> None:
    """List the built-in teams, and the team folders near here.

    It looks in the working folder, and one level below.

    \b
    Example:
      agency team list
    """
    from agency.cli.reports.parts import table
    from agency.teams.files import built_in

    described = {}
    for name in [*built_in(), *(f"./{folder}" for folder in completion.team_folders(Path()))]:
        try:
            described[name] = _load(name).description
        except AgencyError:
            described[name] = f"Has a mistake: agency team check {name}"
    rows = [{"team": name, "description": described[name]} for name in described]
    present(as_json, rows, table(described.items()))


@app.command("show")
def show_team(team: options.TeamName, as_json: options.AsJson = False) -> None:
    """Show a team's roles, steps, routes and limits.

    \b
    Example:
      agency team show review
    """
    from agency.cli.reports.team import outline
    from agency.teams.files import find

    found = _load(team)
    if as_json:
        show_json(found.model_dump(mode="json", by_alias=True))
    else:
        show(outline(found, find(team)))


@app.command()
def new(
    folder: Annotated[Path, argument("FOLDER", "The new team's folder, and so its name.")],
    original: Annotated[str, options.team_option("The team to copy.", "--from")] = "digest",
) -> None:
    """Start a team of your own, as a copy of another.

    \b
    Example:
      agency team new contracts --from review
    """
    from agency.teams import files
    from agency.teams.team import Team

    files.copy(original, folder)
    (folder / SCHEMA_FILE).write_text(json.dumps(Team.model_json_schema(), indent=2), "utf-8")
    file = folder / files.TEAM_FILE
    if not (text := files.text(file)).startswith("#:schema"):
        file.write_text(f"#:schema ./{SCHEMA_FILE}\n{text}", "utf-8")
    say(f"Edit {file} and the files beside it. Then: agency team check {folder}")


@app.command()
def check(team: options.TeamName) -> None:
    """Check a team's files, models and tools.

    It calls no model.

    \b
    Example:
      agency team check contracts
    """
    from agency.jobs.submitting.setup import casting, equipped
    from agency.local.stack import with_local_model
    from agency.settings import load_settings

    found, settings = _load(team), with_local_model(load_settings())
    casting(found, settings)
    equipped(found, settings, has_library=True)
    say(f"{team} is in order: {len(found.roles)} role(s), {len(found.tools)} tool(s).")


@app.command()
def schema() -> None:
    """Print the JSON Schema of team.toml, for editors.

    \b
    Example:
      agency team schema > team.schema.json
    """
    from agency.teams.team import Team

    show(json.dumps(Team.model_json_schema(), indent=2))


def _load(name: str) -> "Team":
    """With a stand-in for a schema that comes with each job."""
    from agency.teams.load import load_team

    return load_team(name, any_schema=True)
