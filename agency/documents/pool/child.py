"""A reading process, as its parent sees it."""

import os
import signal
import subprocess
import sys
from concurrent.futures import CancelledError
from contextlib import suppress
from multiprocessing import Pipe
from threading import Event
from typing import NamedTuple

from agency.documents import hangs, limits
from agency.documents.document import Document, Unreadable
from agency.documents.reading import Read

TAKEN = "taken"
OUT_OF_MEMORY = os.EX_TEMPFAIL
_NOTICE_SECONDS = 0.1


class Assignment(NamedTuple):
    read: Read
    name: str
    content: bytes
    seconds: float
    cores: int


class Gone(Exception):
    """The process ended before it took the file, which is therefore not to blame."""


class Child:
    """It is stopped if `read` raises."""

    def __init__(self, memory_bytes: int) -> None:
        self._memory_bytes = memory_bytes
        self._pipe, theirs = Pipe()
        with theirs:
            numbers = map(str, (theirs.fileno(), os.getpid(), memory_bytes))
            self._process = subprocess.Popen(
                # With -P, so that no file in the working folder shadows a module.
                [sys.executable, "-P", "-m", "agency.documents.pool.reader", *numbers],
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                process_group=0,  # Out of reach of Ctrl-C, and stopped with its Tesseracts.
            )

    def read(self, assignment: Assignment, unwanted: Event) -> Document | Unreadable:
        taken = False
        try:
            self._pipe.send(assignment)
            taken = self._pipe.recv() == TAKEN
            while not self._pipe.poll(_NOTICE_SECONDS):
                if unwanted.is_set():
                    raise CancelledError
            outcome: Document | Unreadable = self._pipe.recv()
            return outcome
        except (EOFError, OSError):
            status = self.stop()
            raise (self._refusal(status, assignment.seconds) if taken else Gone()) from None
        except BaseException:
            self.stop()
            raise

    def stop(self) -> int:
        """Returns its exit status."""
        with suppress(ProcessLookupError, PermissionError):  # The second is macOS's, for a zombie.
            os.killpg(self._process.pid, signal.SIGKILL)
        self._pipe.close()
        return self._process.wait()

    def _refusal(self, status: int, seconds: float) -> Unreadable:
        if status == -hangs.SIGNAL:
            return limits.too_slow(seconds)
        if status == OUT_OF_MEMORY:
            megabytes = self._memory_bytes // limits.MEGABYTE
            return limits.too_large(f"Reading needs over {megabytes:,} MB of memory")
        return Unreadable.crashed(f"exit status {status}")
