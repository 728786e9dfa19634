"""A reading process. Its arguments are its pipe, its parent's id and its limit on memory."""

import os
import sys
import threading
import time
from contextlib import suppress
from multiprocessing.connection import Connection

import psutil

from agency import cores
from agency.documents import hangs
from agency.documents.document import Document, Unreadable
from agency.documents.pool.child import OUT_OF_MEMORY, TAKEN, Assignment
from agency.documents.reading import read_or_refuse

# A new process gives back the memory that large files left behind.
MOST_FILES = 500
IDLE_SECONDS = 60
WATCH_SECONDS = 0.1


def serve(parent: Connection) -> None:
    for _ in range(MOST_FILES):
        if not parent.poll(IDLE_SECONDS):
            return
        assignment = parent.recv()
        parent.send(TAKEN)
        parent.send(_outcome(assignment))


def _outcome(assignment: Assignment) -> Document | Unreadable:
    cores.share.set(assignment.cores)
    try:
        with hangs.limited(assignment.seconds):
            return read_or_refuse(assignment.read, assignment.name, assignment.content)
    except Unreadable as error:
        return error


def watch(parent_pid: int, memory_bytes: int) -> None:
    """End this process when its parent is gone, or when it holds too much memory."""
    process = psutil.Process()
    while os.getppid() == parent_pid and process.memory_info().rss <= memory_bytes:
        time.sleep(WATCH_SECONDS)
    os._exit(OUT_OF_MEMORY)


if __name__ == "__main__":
    descriptor, *watched = map(int, sys.argv[1:])
    threading.Thread(target=watch, args=watched, daemon=True).start()
    with suppress(EOFError, OSError):
        serve(Connection(descriptor))
