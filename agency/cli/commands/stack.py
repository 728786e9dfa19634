"""`up`, `down` and `doctor`."""

from typing import Annotated

import typer

from agency.cli import options
from agency.cli.options import value
from agency.cli.output import DONE, INCOMPLETE, present
from agency.terminal import say

app = typer.Typer()


@app.command()
def up(
    workers: Annotated[
        int | None, value("--workers", "N", "How many worker processes to run.", ge=1, le=256)
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Start the local stack, with the console and Flower.

    It returns when all is ready, and the stack stays up until `agency down`.

    \b
    Example:
      agency up --workers 4
    """
    from agency.cli.reports.stack import report, ways_to_sign_in
    from agency.local.stack import Need, Stack
    from agency.settings import load_settings

    stack = Stack(load_settings())
    with stack.use(Need.WORKERS, workers=workers, keep=True, insist=True):
        found = report(stack)
        present(as_json, found.keys, found.lines)
        for line in ways_to_sign_in(stack):
            say(line)


@app.command()
def down() -> None:
    """Stop the local stack, once the calls in flight are saved.

    Its data stays.

    \b
    Example:
      agency down
    """
    from agency.local.stack import Stack
    from agency.settings import load_settings

    say("The stack is stopped." if Stack(load_settings()).down() else "No stack was up.")


@app.command()
def doctor(as_json: options.AsJson = False) -> None:
    """Check this machine, the settings, the services and the model.

    \b
    Example:
      agency doctor
    """
    from agency.local.doctor import checks
    from agency.settings import load_settings

    found = checks(load_settings())
    present(
        as_json,
        [{"name": check.name, "ok": check.ok, "detail": check.detail} for check in found],
        (f"{'ok' if check.ok else 'FAIL':<6}{check.name}: {check.detail}" for check in found),
    )
    raise typer.Exit(DONE if all(check.ok for check in found) else INCOMPLETE)
