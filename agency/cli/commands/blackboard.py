"""`blackboard`: the project entries that jobs are given."""

from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING, Annotated

import typer

from agency.cli import options
from agency.cli.options import argument, value
from agency.cli.output import local_time, present
from agency.errors import AgencyError
from agency.terminal import say

if TYPE_CHECKING:
    from agency.store.project import Kept

app = typer.Typer(name="blackboard", invoke_without_command=True)

LONGEST_ENTRY = 100_000

Key = Annotated[str, argument("KEY", "The entry's name, such as glossary.")]
ForTeam = Annotated[str | None, options.team_option("Only for this team.")]


@app.callback()
def listing(
    context: typer.Context,
    job_id: Annotated[str | None, options.job_option("Those frozen into this job.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """List or change the project entries that jobs are given.

    They hold background, constraints or a glossary, and go into every prompt.

    \b
    Example:
      agency blackboard --job job-270104-9f2c1a07be
    """
    if context.invoked_subcommand:
        return
    from agency.local.session import session
    from agency.store import project

    with session() as on:
        do = on.system.do
        _show(do(project.frozen_in, on.job(job_id).id) if job_id else do(project.current), as_json)


@app.command("set")
def set_entry(
    key: Key,
    text: Annotated[str | None, argument("TEXT", "What the entry says.")] = None,
    file: Annotated[Path | None, value("--file", "FILE", "A document, in place of TEXT.")] = None,
    team: ForTeam = None,
) -> None:
    """Give later jobs this entry, as a new version.

    \b
    Example:
      agency blackboard set glossary --file terms.md
    """
    from agency.cli.files import read_document
    from agency.documents import Unreadable
    from agency.text import storable

    if bool(file) == bool(text and text.strip()):
        raise AgencyError("Give the entry's text, or --file.")
    try:
        text = read_document(file).text if file else storable(text or "")
    except Unreadable as error:
        raise AgencyError(f"{file}: {error.message}") from None
    if len(text) > LONGEST_ENTRY:
        raise AgencyError(
            f"An entry goes into every prompt, so it may have {LONGEST_ENTRY:,} characters at "
            "most. Give longer material as --reference."
        )
    say(f"{key} is at version {_write(team, key, text.strip())}.")


@app.command()
def remove(key: Key, team: ForTeam = None) -> None:
    """Leave this entry out of later jobs.

    Its versions stay.

    \b
    Example:
      agency blackboard remove glossary
    """
    _write(team, key, None)
    say(f"Removed {key}.")


@app.command()
def history(key: Key, as_json: options.AsJson = False) -> None:
    """Show every version of an entry.

    \b
    Example:
      agency blackboard history glossary
    """
    from agency.local.session import session
    from agency.store import project

    with session() as on:
        versions = [each for each in on.system.do(project.history) if each.key == key]
    if not versions:
        raise _no_entry(key)
    _show(versions, as_json)


def _write(team: str | None, key: str, text: str | None) -> int:
    from agency.local.session import session
    from agency.store import project
    from agency.teams.files import find
    from agency.text import storable

    name, key = find(team).resolve().name if team else "", storable(key).strip()
    if not 0 < len(key) <= 200:
        raise AgencyError("A key must have 1 to 200 characters.")
    with session() as on:
        kept = {(each.team, each.key) for each in on.system.do(project.current)}
        if text is None and (name, key) not in kept:
            raise _no_entry(key)
        return on.system.do(project.write, name, key, text)


def _no_entry(key: str) -> AgencyError:
    return AgencyError(f"There is no entry {key!r}. `agency blackboard` lists them.")


def _show(entries: list["Kept"], as_json: bool) -> None:
    def lines(entry: "Kept") -> str:
        facts = [entry.version and f"version {entry.version}", entry.team, local_time(entry.at)]
        listed = ", ".join(fact for fact in facts if fact)
        return f"{entry.key} ({listed})\n{indent(entry.value or '(removed)', '    ')}"

    present(
        as_json,
        [each._asdict() for each in entries],
        map(lines, entries),
        "There are no entries. To add one: agency blackboard set KEY TEXT",
    )
