"""Rows as inputs. Row 12 of a.csv goes by the name a.csv#12, wherever a file's name may stand."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from agency.documents import Unreadable, load_file
from agency.documents.rows import Row, read_rows
from agency.jobs.submitting.listing import Entry, File, Listing


def list_rows(files: Sequence[File]) -> Listing:
    return Listing(entry for file in files for entry in _entries(file))


def _entries(file: File) -> Iterator[Entry]:
    try:
        labels = _rows(file.path)
    except Unreadable:
        yield file.name, str(file.path)  # It fails alone, with the cause, when it is sent.
    else:
        yield from ((f"{file.name}#{label}", f"{file.path}#{label}") for label in labels)


def split(path: Path) -> tuple[Path, str] | None:
    """The file and the row's label, if the path names a row."""
    marks = [at for at, letter in enumerate(path.name) if letter == "#" and at]
    for at in [] if os.path.lexists(path) else marks:
        if (file := path.with_name(path.name[:at])).is_file():
            return file, path.name[at + 1 :]
    return None


def load_row(path: Path) -> bytes:
    file, label = split(path) or (path, "")
    if not (row := _rows(file).get(label)):
        raise Unreadable("not_found", "The file has no such row. Check its number.")
    if row.error:
        raise row.error
    return row.text.encode()


class _Latest(threading.local):
    """The file last read. Each thread has its own, or two jobs would keep evicting each other's."""

    stamp: object = None
    rows: dict[str, Row]


_latest = _Latest()


def _rows(path: Path) -> dict[str, Row]:
    stamp = None
    with suppress(OSError):  # `load_file` tells the cause.
        found = path.stat()
        stamp = path, found.st_ino, found.st_size, found.st_ctime_ns
    if not stamp or stamp != _latest.stamp:
        _latest.rows = {row.label: row for row in read_rows(path.name, load_file(path))}
        _latest.stamp = stamp
    return _latest.rows
