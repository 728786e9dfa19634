"""`read`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from agency.cli.options import argument
from agency.cli.output import INCOMPLETE, show
from agency.terminal import say

app = typer.Typer()


@app.command()
def read(
    file: Annotated[
        Path, argument("FILE", "A document; or FILE#12, a row as --rows names it.", readable=False)
    ],
) -> None:
    """Print a file's text, exactly as roles see it.

    A citation's start and end count the characters of this text.

    \b
    Example:
      agency read reports/a.pdf
    """
    from agency.cli.files import read_document
    from agency.documents import Unreadable

    try:
        document = read_document(file)
    except Unreadable as error:
        say(f"{file}: {error.message} ({error.code})")
        raise typer.Exit(INCOMPLETE) from None
    if sys.stdout.isatty():
        show(document.text)
    else:  # Programs count its characters, so none is added or changed.
        print(document.text, end="", flush=True)
    for warning in document.warnings:
        say(f"Warning: {warning}")
