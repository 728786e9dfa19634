"""Turn files, folders and globs into a list of inputs.

Paths are strings here: a Path for each of 100,000 files would take seconds, and much memory.
"""
# ruff: noqa: PTH100, PTH111, PTH112, PTH114, PTH118, PTH119, PTH206, PTH207

import glob
import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import filterfalse, takewhile
from pathlib import Path
from typing import NamedTuple

from agency.errors import AgencyError
from agency.jobs.submitting.listing import Entry, File, Listing

__all__ = ["RESULTS", "File", "NoFiles", "is_clutter", "list_files"]

RESULTS = Path("agency-results")
_CLUTTER = ("thumbs.db", "desktop.ini", "__macosx", RESULTS.name)


class NoFiles(AgencyError):
    pass


class _Matches(NamedTuple):
    """What one of the user's patterns stands for."""

    names: list[str]
    through_links: set[str]
    """Those in which a wildcard stood for a link, which the user may never have seen."""


def list_files(given: Sequence[str], out: Path | None = None) -> Listing:
    """In the order given, each folder sorted by name, each file once.

    A link that leads out of all that was named is left out, with a warning.
    """
    if not given:
        raise AgencyError("Name at least one file, folder or glob to work on.")
    results = {os.path.realpath(out)} if out else set()
    matches = [_matches(pattern, results) for pattern in given]
    entries = _Walk(matches, results).entries()
    may_repeat = len(given) > 1 or "**" in given[0] or ".." in given[0]
    if not (files := Listing(_once_each(entries) if may_repeat else entries)):
        raise NoFiles(f"There are no files in {', '.join(given)}. Name a folder that has some.")
    return files


def _once_each(entries: Iterable[Entry]) -> Iterator[Entry]:
    seen: set[str] = set()
    for name, path in entries:
        if path not in seen:
            seen.add(path)
            yield name, path


def _matches(pattern: str, results: set[str]) -> _Matches:
    pattern = os.path.expanduser(pattern)
    if os.path.lexists(pattern):
        return _Matches([pattern], set())
    parts = Path(pattern).parts
    spelled_out = Path(*takewhile(lambda part: glob.escape(part) == part, parts))
    depth = _depth(str(spelled_out))
    found = _Matches([], set())
    for match in glob.iglob(pattern, recursive=True):
        ways = list(_ways_to(match, _depth(match) - depth))
        # A wildcard passes over what a walk through the folder would.
        if not any(is_clutter(os.path.basename(way)) or _is_among(way, results) for way in ways):
            found.names.append(match)
            found.through_links.update([match] * any(map(os.path.islink, ways)))
    if not found.names:
        raise NoFiles(f"No file or folder matches {pattern}. Check the path.")
    found.names.sort()
    return found


def _depth(name: str) -> int:
    return sum(part not in ("", ".") for part in name.split(os.sep))


def _ways_to(name: str, count: int) -> Iterator[str]:
    """The name and the folders above it, so many in all."""
    while count > 0:
        above, last = os.path.split(name)
        if last not in ("", "."):
            yield name
            count -= 1
        name = above


def _is_among(name: str, folders: set[str]) -> bool:
    return bool(folders) and os.path.isdir(name) and os.path.realpath(name) in folders


class _Walk:
    def __init__(self, matches: list[_Matches], results: set[str]) -> None:
        self._matches = matches
        self._visited = set(results)

    def entries(self) -> Iterator[Entry]:
        for names, through_links in self._matches:
            for match in names:
                if match in through_links and self._leads_outside(match):
                    continue
                for name in self._below(match, top=True) if os.path.isdir(match) else [match]:
                    yield os.fsencode(name).decode(errors="replace"), os.path.abspath(name)

    def _below(self, folder: str, top: bool = False) -> Iterator[str]:
        real = os.path.realpath(folder)
        if real in self._visited and not top:  # The results' folder, or a link that leads back.
            return
        self._visited.add(real)
        names, not_plain = [], set()
        try:
            for entry in os.scandir(folder):
                names.append(entry.name)
                if not entry.is_file(follow_symlinks=False):
                    not_plain.add(entry.name)
        except OSError as error:
            raise AgencyError(f"Cannot list {folder}: {error.strerror}.") from None
        names.sort()
        for name in filterfalse(is_clutter, names):
            path = os.path.join(folder, name)
            if name not in not_plain:
                yield path
            elif not (os.path.islink(path) and self._leads_outside(path)):
                yield from self._below(path) if os.path.isdir(path) else [path]

    def _leads_outside(self, link: str) -> bool:
        target = Path(os.path.realpath(link))
        if outside := self._named.isdisjoint(map(str, (target, *target.parents))):
            logging.getLogger(__name__).warning(
                "%r is left out: it links to %r, outside what you named. Name it to include it.",
                link,
                str(target),
            )
        return outside

    @cached_property
    def _named(self) -> set[str]:
        return {
            os.path.realpath(name)
            for names, through_links in self._matches
            for name in names
            if name not in through_links
        }


def is_clutter(name: str) -> bool:
    """Hidden files, and what Office and file managers leave behind."""
    return name.startswith((".", "~$")) or name.lower() in _CLUTTER
