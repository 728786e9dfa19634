"""Rows as inputs. Row 12 of a.csv goes by the name a.csv#12, wherever a file's name may stand."""

import os
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from agency.documents import Unreadable, load_file
from agency.documents.rows import Row, read_rows
from agency.jobs.files import File


def list_rows(files: Sequence[File]) -> Iterator[File]:
    for file in files:
        try:
            labels = list(_rows(file.path))
        except Unreadable:
            yield file  # It fails alone, with the cause, when it is sent.
        else:
            yield from (File(f"{file.name}#{n}", Path(f"{file.path}#{n}")) for n in labels)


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


@lru_cache(maxsize=1)
def _rows(path: Path) -> dict[str, Row]:
    return {row.label: row for row in read_rows(path.name, load_file(path))}
