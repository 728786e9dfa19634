"""Printing results, which alone go to stdout."""

import json
import sys
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import Any

from agency.terminal import CONTROL, harmless, say

DONE, INCOMPLETE, USAGE, PAUSED, INTERRUPTED = 0, 1, 2, 3, 130


def show(text: str) -> None:
    print(harmless(text))


def show_json(value: Any, for_editing: bool = False) -> None:
    indent = 2 if for_editing or sys.stdout.isatty() else None
    text = json.dumps(value, ensure_ascii=False, indent=indent, default=datetime.isoformat)
    print(CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text))


def present(as_json: bool, value: Any, lines: Iterable[str], if_none: str = "") -> None:
    """The value for `--json`, or else the lines for people."""
    if as_json:
        show_json(value)
    elif text := "\n".join(lines):
        show(text)
    elif if_none:
        say(if_none)


def one_line(text: str) -> str:
    """A file's name or a model's words must not pass for further lines of a list."""
    return " ".join(text.splitlines())


def local_time(moment: datetime) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M}"


def short_path(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
