"""Reading in child processes, so that a file that hangs or crashes its reader fails alone."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from queue import Empty, LifoQueue
from threading import Event

from agency import cores
from agency.documents import limits
from agency.documents.decoding import plain_utf8
from agency.documents.document import Document, Unreadable
from agency.documents.formats.sniffing import format_of
from agency.documents.pool.child import Assignment, Child, Gone
from agency.documents.reading import Read, read_document, read_or_refuse

_INLINE_BYTES = 64 * 1024
_STARTS = 3


class Readers:
    """Up to one reading process for each core. One is started when a file finds none idle."""

    def __init__(
        self,
        seconds: float = limits.READING_SECONDS,
        memory_bytes: int = limits.READER_MEMORY_BYTES,
        read: Read = read_document,
    ) -> None:
        self._seconds = seconds
        self._memory_bytes = memory_bytes
        self._read = read
        self._cores = cores.usable()
        self._threads = ThreadPoolExecutor(self._cores)
        self._idle = LifoQueue[Child]()
        self._in_hand: set[Event] = set()
        """For each file that waits or is being read, what tells that it is no longer wanted."""

    async def read(self, name: str, content: bytes) -> Document:
        limits.check_file_size(len(content))
        if _is_small_text(name, content):
            return read_or_refuse(self._read, name, content)
        self._in_hand.add(unwanted := Event())
        try:
            reading = self._threads.submit(self._read_in_child, name, content, unwanted)
            outcome = await asyncio.wrap_future(reading)
        finally:
            unwanted.set()
            self._in_hand.remove(unwanted)
        if isinstance(outcome, Unreadable):
            raise outcome
        return outcome

    def close(self) -> None:
        """Files still in hand are cancelled."""
        self._threads.shutdown(wait=False, cancel_futures=True)
        for unwanted in self._in_hand.copy():
            unwanted.set()
        self._threads.shutdown()
        while child := self._idle_child():
            child.stop()

    def _read_in_child(self, name: str, content: bytes, unwanted: Event) -> Document | Unreadable:
        starts = 0
        while starts < _STARTS:
            with suppress(Gone, OSError):
                if not (child := self._idle_child()):
                    starts += 1
                    child = Child(self._memory_bytes)
                share = max(self._cores // max(len(self._in_hand), 1), 1)
                assignment = Assignment(self._read, name, content, self._seconds, share)
                outcome = child.read(assignment, unwanted)
                self._idle.put(child)
                return outcome
        return Unreadable.crashed("its processes keep ending")

    def _idle_child(self) -> Child | None:
        with suppress(Empty):
            return self._idle.get_nowait()
        return None


def _is_small_text(name: str, content: bytes) -> bool:
    return (
        len(content) <= _INLINE_BYTES
        and format_of(name, content) in ("text", "csv")
        and plain_utf8(content) is not None
    )
