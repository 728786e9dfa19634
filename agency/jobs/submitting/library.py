"""Filling a job's library: the documents that its search and read tools reach."""

import asyncio
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection

from agency.documents import Document, Readers, Unreadable, load_file
from agency.jobs.submitting.files import File
from agency.jobs.submitting.identity import document_id
from agency.jobs.system import System
from agency.store import documents, library
from agency.store.library import Entry, Unsent
from agency.tools import ranking

BATCH_FILES = 256
BATCH_BYTES = 16 * 2**20


def add(db: Connection, job_id: str, files: Sequence[File]) -> None:
    library.add(db, job_id, [file.name for file in files], [file.path for file in files])


def send(system: System, job_id: str, located: Callable[[Path], Path] = Path) -> Iterator[None]:
    """Read, store and index the files that are not there yet. It yields after each batch."""
    with closing(Readers()) as readers:
        while unsent := system.do(library.unsent, job_id, BATCH_FILES):
            here = [each._replace(path=located(each.path)) for each in unsent]
            _send_some(system, job_id, here, readers)
            yield


def _send_some(system: System, job_id: str, unsent: list[Unsent], readers: Readers) -> None:
    entries: list[Entry] = []
    ids: dict[Unsent, str] = {}
    contents: dict[str, tuple[str, bytes]] = {}
    size = 0
    for file in unsent:
        try:
            content = load_file(file.path)
        except Unreadable as error:
            entries.append(Entry(file.position, None, 0, error.message))
            continue
        ids[file] = document_id(file.path, content)
        contents[ids[file]] = file.name, content
        if (size := size + len(content)) >= BATCH_BYTES:
            break

    stored = system.do(documents.load, contents, most_bytes=0)
    read = {id: each for id, each in stored.items() if isinstance(each, Document)}
    unread = {id: each for id, each in contents.items() if id not in read}
    outcomes = asyncio.run(_read_all(readers, unread))
    read |= {id: each for id, each in outcomes.items() if isinstance(each, Document)}
    for file, id in ids.items():
        if document := read.get(id):
            problem = "; ".join(document.warnings) if document.incomplete else None
            entries.append(Entry(file.position, id, len(document.spans), problem))
        else:
            entries.append(Entry(file.position, None, 0, str(outcomes[id])))
    index = ranking.index((f.position, f.name, read[id]) for f, id in ids.items() if id in read)
    system.do(library.attach, job_id, entries, read, index)


async def _read_all(
    readers: Readers, contents: Mapping[str, tuple[str, bytes]]
) -> dict[str, Document | Unreadable]:
    async def read(name: str, content: bytes) -> Document | Unreadable:
        try:
            return await readers.read(name, content)
        except Unreadable as error:
            return error

    outcomes = await asyncio.gather(*(read(*each) for each in contents.values()))
    return dict(zip(contents, outcomes, strict=True))
