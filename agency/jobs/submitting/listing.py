"""A list of files that takes a few bytes of memory for each."""

import marshal
import os
import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple, overload

PAGE = 2000

Entry = tuple[str, str]
"""A file's name and its absolute path."""


class File(NamedTuple):
    name: str
    """As the user would type it."""
    path: Path


class Listing(Sequence[File]):
    """It is kept in compressed pages, so it is quick to go through in order."""

    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self.folders: set[str] = set()
        """Those in which the files lie."""
        self._packed: list[bytes] = []
        self._length = 0
        self._open: tuple[int, list[Entry]] = (-1, [])
        rest = iter(entries)
        while page := list(islice(rest, PAGE)):
            self.folders.update(path.rpartition(os.sep)[0] or os.sep for _, path in page)
            self._packed.append(zlib.compress(marshal.dumps(page), 1))
            self._length += len(page)

    @staticmethod
    def of(files: Sequence[File]) -> "Listing":
        if isinstance(files, Listing):
            return files
        return Listing((file.name, str(file.path)) for file in files)

    def pages(self) -> Iterator[list[Entry]]:
        return map(self._page, range(len(self._packed)))

    def __len__(self) -> int:
        return self._length

    def __add__(self, other: "Listing") -> "Listing":
        if not other:
            return self
        return Listing(chain.from_iterable(chain(self.pages(), other.pages())))

    @overload
    def __getitem__(self, index: int) -> File: ...
    @overload
    def __getitem__(self, index: slice) -> list[File]: ...
    def __getitem__(self, index: int | slice) -> File | list[File]:
        places = range(self._length)
        if isinstance(index, slice):
            return [self[place] for place in places[index]]
        number, place = divmod(places[index], PAGE)
        name, path = self._page(number)[place]
        return File(name, Path(path))

    def _page(self, number: int) -> list[Entry]:
        opened, page = self._open
        if opened != number:
            page = marshal.loads(zlib.decompress(self._packed[number]))
            self._open = number, page
        return page
