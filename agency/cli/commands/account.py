"""`account`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from agency.cli import options
from agency.cli.options import argument, flag, value
from agency.cli.output import INTERRUPTED, present, show
from agency.errors import AgencyError
from agency.terminal import say

if TYPE_CHECKING:
    from agency.jobs.system import System

Name = Annotated[str, argument("NAME", "What its owner signs in as.")]

app = typer.Typer(
    name="account",
    no_args_is_help=True,
    description="""Say who may use the console and the HTTP API.

    \b
    Example:
      agency account add mei --level checker
    """,
)


@app.command()
def add(
    name: Name,
    level: Annotated[
        Literal["viewer", "checker", "operator"],
        typer.Option(description="A viewer reads, a checker also answers, an operator spends."),
    ] = "viewer",
) -> None:
    """Add an account.

    It asks for the password, or reads it from a pipe.

    \b
    Example:
      agency account add mei --level checker
    """
    from agency.local.session import session
    from agency.web import accounts

    secret = _new_password()
    with session() as on:
        if not accounts.add(on.system, name, level, secret):
            raise AgencyError(f"There is an account {name!r} already. Choose another name.")
    say(f"Added the {level} {name}.")


@app.command("list")
def list_accounts(as_json: options.AsJson = False) -> None:
    """Show each account's level, and how many tokens it has.

    \b
    Example:
      agency account list
    """
    from agency.cli.reports.parts import table
    from agency.local.session import session
    from agency.store.web import accounts

    with session() as on:
        found = on.system.do(accounts.listed)
    present(
        as_json,
        [each._asdict() for each in found],
        table((each.name, each.level, f"{each.tokens} token(s)") for each in found),
        "There are no accounts. To add one: agency account add NAME --level operator",
    )


@app.command()
def remove(name: Name) -> None:
    """Remove an account, and end its sessions and tokens.

    Its jobs and edits stay.

    \b
    Example:
      agency account remove mei
    """
    from agency.store.web import accounts

    with _account(name) as (system, stored):
        system.do(accounts.remove, stored)
    say(f"Removed {stored}.")


@app.command()
def password(name: Name) -> None:
    """Change a password, and end the account's sessions.

    It asks for the password, or reads it from a pipe.

    \b
    Example:
      agency account password admin
    """
    from agency.web import accounts

    with _account(name) as (system, stored):
        accounts.set_password(system, stored, _new_password())
    say(f"Changed. To end its tokens too: agency account token {stored} --revoke")


@app.command()
def token(
    name: Name,
    days: Annotated[
        int | None, value("--days", "N", "How long it lasts. [default: for good]", ge=1, le=36500)
    ] = None,
    revoke: Annotated[
        bool, flag("--revoke", "End all the account's tokens, and make none.")
    ] = False,
) -> None:
    """Print a new bearer token for the HTTP API.

    It has the account's level, and is shown once.

    \b
    Example:
      agency account token admin --days 90
    """
    from datetime import timedelta

    from agency.store.web.accounts import revoke_all
    from agency.web.accounts import new_token

    with _account(name) as (system, stored):
        if revoke:
            system.do(revoke_all, stored, "token")
            say(f"{stored} has no tokens now.")
        else:
            show(new_token(system, stored, timedelta(days) if days else None))


@contextmanager
def _account(name: str) -> Iterator[tuple["System", str]]:
    from agency.local.session import session
    from agency.web.accounts import existing

    with session() as on:
        yield on.system, existing(on.system, name)


def _new_password() -> str:
    """Never an option, which other users of the machine could see."""
    if not sys.stdin.isatty():
        if not (line := sys.stdin.buffer.readline()):
            raise AgencyError("No password came. Pipe one in, or run this in a terminal.")
        return line.decode("utf-8-sig", errors="replace").rstrip("\r\n")
    try:
        return str(typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))
    except typer.Abort:
        raise typer.Exit(INTERRUPTED) from None
