"""A process's documents. The first card that needs one has it read, and its text stored."""

import asyncio
from collections.abc import Sequence

from cachetools import LRUCache
from sqlalchemy import Connection, Engine

from agency import cores
from agency.documents import Document, Readers
from agency.engine.batching import in_transactions
from agency.roles.source import Source
from agency.store import documents
from agency.workspace.repository import Repository

CACHED_CHARACTERS = 8_000_000
LEAST_WEIGHT = 4000
CACHED_REPOSITORIES = 4
LONG_TEXT = 200_000

Stored = Document | bytes | None


class Library:
    def __init__(self, database: Engine) -> None:
        self._readers = Readers()
        self._cache = LRUCache[str, Source](CACHED_CHARACTERS, _weight)
        self._repositories = LRUCache[str, Repository](CACHED_REPOSITORIES)
        self._unpacking = asyncio.Lock()
        self._loading: dict[str, asyncio.Task[Source]] = {}
        self._large_files = asyncio.Semaphore(cores.usable())
        self._fetch = in_transactions(database, _fetch_small)
        self._fetch_large = in_transactions(database, _fetch_large)
        self._store = in_transactions(database, _store)

    async def source(self, document_id: str, name: str, begins_input: bool) -> Source:
        """Raises Unreadable.

        An input begins from the database: its document may have been deleted and sent again
        since it was cached, and then its text has to be stored again.
        """
        if not begins_input and (cached := self._cache.get(document_id)):
            return cached
        if document_id not in self._loading:
            self._loading[document_id] = asyncio.create_task(self._load(document_id, name))
        return await self._loading[document_id]

    async def repository(self, document_id: str) -> Repository:
        async with self._unpacking:
            if document_id not in self._repositories:
                packed = await self._fetch_large.submit(document_id)
                assert isinstance(packed, bytes)
                unpacked = await asyncio.to_thread(Repository, document_id, packed)
                self._repositories[document_id] = unpacked
            return self._repositories[document_id]

    def close(self) -> None:
        self._readers.close()

    async def _load(self, document_id: str, name: str) -> Source:
        try:
            if (stored := await self._fetch.submit(document_id)) is not None:
                document = await self._read(document_id, name, stored)
            else:
                async with self._large_files:  # A bundle of large files need not all be in memory.
                    stored = await self._fetch_large.submit(document_id)
                    assert stored is not None
                    document = await self._read(document_id, name, stored)
            long = len(document.text) > LONG_TEXT
            source = await asyncio.to_thread(Source, document) if long else Source(document)
            self._cache[document_id] = source
            return source
        finally:
            del self._loading[document_id]

    async def _read(self, document_id: str, name: str, stored: Document | bytes) -> Document:
        if isinstance(stored, Document):
            return stored
        document = await self._readers.read(name, stored)
        await self._store.submit((document_id, document))
        return document


def _weight(source: Source) -> int:
    """The shortest document takes memory too, and the largest still fits."""
    return min(max(len(source.document.text), LEAST_WEIGHT), CACHED_CHARACTERS // 2)


def _fetch_small(db: Connection, ids: Sequence[str]) -> list[Stored]:
    found = documents.load(db, ids)
    return [found[id] for id in ids]


def _fetch_large(db: Connection, ids: Sequence[str]) -> list[Stored]:
    found = documents.load(db, ids, most_bytes=None)
    return [found[id] for id in ids]


def _store(db: Connection, read: Sequence[tuple[str, Document]]) -> list[None]:
    documents.store_text(db, dict(read))
    return [None] * len(read)
