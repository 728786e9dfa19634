"""Turn files, folders and globs into a list of inputs."""

import glob
import os
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from agency.errors import AgencyError

RESULTS = Path("agency-results")
_CLUTTER = ("thumbs.db", "desktop.ini", "__macosx", RESULTS.name)


class File(NamedTuple):
    name: str
    """As the user would type it."""
    path: Path


def list_files(given: Sequence[str], out: Path | None = None) -> list[File]:
    """In the order given, each folder sorted by name, each file once."""
    if not given:
        raise AgencyError("Name at least one file, folder or glob to work on.")
    results = {os.path.realpath(out)} if out else set()
    visited = set(results)
    files: dict[Path, File] = {}
    for pattern in given:
        for match in _matches(pattern, results):
            for name in _walk(match, visited):
                path = Path(os.path.abspath(name))  # noqa: PTH100 - resolving would follow links
                files.setdefault(path, File(os.fsencode(name).decode(errors="replace"), path))
    if not files:
        raise AgencyError(f"There are no files in {', '.join(given)}. Name a folder that has some.")
    return list(files.values())


def _matches(pattern: str, results: set[str]) -> list[str]:
    pattern = os.path.expanduser(pattern)  # noqa: PTH111 - Path would respell the name
    if os.path.lexists(pattern):
        return [pattern]
    spelled_out = len(list(takewhile(lambda part: glob.escape(part) == part, Path(pattern).parts)))

    def wanted(match: Path) -> bool:
        """A wildcard passes over what a walk through the folder would."""
        return not any(
            _is_clutter(path.name) or (results and os.path.realpath(path) in results)
            for path in (match, *match.parents)
            if len(path.parts) > spelled_out
        )

    matches = glob.glob(pattern, recursive=True)  # noqa: PTH207 - Path.glob takes no absolute one
    if matches := sorted(match for match in matches if wanted(Path(match))):
        return matches
    raise AgencyError(f"No file or folder matches {pattern}. Check the path.")


def _walk(name: str, visited: set[str], named: bool = True) -> Iterator[str]:
    if not Path(name).is_dir():
        yield name
        return
    real = os.path.realpath(name)
    if real in visited and not named:  # The results' folder, or a link that leads back.
        return
    visited.add(real)
    try:
        entries = sorted(os.scandir(name), key=lambda entry: entry.name)
    except OSError as error:
        raise AgencyError(f"Cannot list {name}: {error.strerror}.") from None
    for entry in entries:
        if not _is_clutter(entry.name):
            yield from _walk(entry.path, visited, named=False) if entry.is_dir() else [entry.path]


def _is_clutter(name: str) -> bool:
    """Hidden files, and what Office and file managers leave behind."""
    return name.startswith((".", "~$")) or name.lower() in _CLUTTER
