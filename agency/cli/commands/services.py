"""`worker`, `beat`, `flower`, `web`, `migrate` and `health`."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from agency.cli import completion
from agency.cli.options import flag, value
from agency.cli.output import INCOMPLETE, show
from agency.errors import AgencyError
from agency.terminal import say

if TYPE_CHECKING:
    from agency.settings import Settings

LOOPBACK = "127.0.0.1"

Host = Annotated[str, value("--host", "ADDRESS", "Where to listen. 0.0.0.0 is every interface.")]
Port = Annotated[int, value("--port", "N", "The port to listen on.", ge=1, le=65535)]

app = typer.Typer()


@app.command()
def worker(
    roles: Annotated[
        list[str] | None,
        value(
            "--roles",
            "KIND,...",
            "The kinds of role to take. [default: all]",
            autocompletion=completion.kinds_of_role,
        ),
    ] = None,
    more_roles: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="KIND")] = None,
) -> None:
    """Run one worker on your own Postgres and Redis.

    On SIGTERM it finishes its calls first.

    \b
    Example:
      agency worker --roles worker,reviewer
    """
    import os

    from agency.engine.broker import UPKEEP
    from agency.operations.launch import WORKER_OPTIONS, become
    from agency.teams.parts import Kind

    given = ",".join([*(roles or ()), *(more_roles or ())]).replace(",", " ").split()
    if set(given) - set(Kind) or (roles and not given):
        raise AgencyError(
            f"--roles takes kinds of role, which are {', '.join(Kind)}. "
            "A team's file gives the kind of each of its roles."
        )
    _checked()
    kinds = [kind for kind in Kind if kind in given]
    name = f"{'+'.join(kinds) or 'all-roles'}-{os.getpid()}@%h"
    queues = ",".join([*(kinds or Kind), UPKEEP])
    become("tasks", "worker", "--hostname", name, "--queues", queues, *WORKER_OPTIONS)


@app.command()
def beat() -> None:
    """Run the schedules and the health checks.

    It is for your own Postgres and Redis. `agency up` starts one for the local stack.

    \b
    Example:
      agency beat
    """
    from agency.operations.launch import become

    _checked()
    become("beat", "beat")


@app.command()
def flower(host: Host = LOOPBACK, port: Port = 5555) -> None:
    """Serve Flower: queues, workers, failures and the backlog.

    The user is `agency`, and AGENCY_FLOWER_PASSWORD sets the password.

    \b
    Example:
      agency flower --port 5555
    """
    from agency.operations.flower import serve

    with _page("flower", host, port) as settings:
        serve(settings, host, port)


@app.command()
def web(host: Host = LOOPBACK, port: Port = 8000) -> None:
    """Serve the console and the HTTP API.

    The metrics and the health endpoints are on the same port.

    \b
    Example:
      agency web --port 8000
    """
    from agency.web.serving import serve

    with _page("web", host, port) as settings:
        serve(settings, host, port)


@app.command()
def migrate() -> None:
    """Create the database's tables, or bring them up to this version.

    Stop the workers first.

    \b
    Example:
      agency migrate
    """
    from agency.local.stack import Need, Stack
    from agency.operations import reach
    from agency.settings import load_settings
    from agency.store import migrate as schema

    settings = load_settings()
    if settings.database_url:
        reach.require(settings, with_broker=False)
        schema.migrate(settings.database_url.get_secret_value(), unless_in_use=True)
    else:
        with Stack(settings).use(Need.DATABASE):  # Which migrates its own database.
            pass
    say(f"The schema is current ({schema.REVISIONS[-1]}).")


@app.command()
def health(
    worker: Annotated[bool, flag("--worker", "Also need a live worker on this host.")] = False,
) -> None:
    """Check your own Postgres and Redis, as a probe would.

    The exit status is 0 if both answer and the schema is current, and 1 if not.

    \b
    Example:
      agency health --worker
    """
    from agency.operations.deployment import has_worker_here

    try:
        settings = _checked()
        if worker and not has_worker_here(settings):
            raise AgencyError("No worker is alive on this host. To start one: agency worker")
    except AgencyError as error:
        say(str(error))
        raise typer.Exit(INCOMPLETE) from None
    show("ok")


def _checked() -> "Settings":
    from agency.operations import reach
    from agency.operations.deployment import wait_for_schema
    from agency.settings import load_settings

    settings = load_settings()
    settings.services()
    reach.require(settings)
    wait_for_schema(settings)
    return settings


@contextmanager
def _page(page: Literal["flower", "web"], host: str, port: int) -> Iterator["Settings"]:
    """On the user's own services, or else on the local stack. A signal is its normal end."""
    import logging

    from pydantic import SecretStr

    from agency.cli.reports.stack import how_to_sign_in
    from agency.local.stack import Need, Stack
    from agency.operations import logs
    from agency.settings import load_settings

    given, url = load_settings(), f"http://{f'[{host}]' if ':' in host else host}:{port}"
    logs.configure(given)
    with suppress(KeyboardInterrupt):
        if given.database_url and given.broker_url:
            settings = _checked()
            logging.getLogger(__name__).info("Starting %s at %s", page, url)
            yield settings
            return
        stack, field = Stack(given), f"{page}_password"
        with stack.use(Need.WORKERS if page == "web" else Need.SERVICES) as settings:
            generated = None if getattr(given, field) else stack.password(page)
            say(how_to_sign_in(page, url, generated))
            yield settings.model_copy(update={field: SecretStr(generated)} if generated else {})
