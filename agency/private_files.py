"""Private files, and the locks that let commands share them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from agency.drafts import drafted
from agency.errors import AgencyError
from agency.terminal import say


def private_folder(folder: Path) -> None:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise _unwritable(folder, error) from None


def write_private(file: Path, text: str) -> None:
    """Replace the file whole, even across a power cut. Only its owner can read it."""
    with drafted(file, mode=0o600) as draft, draft.open("w", encoding="utf-8") as stream:
        stream.write(text)
        stream.flush()
        os.fsync(stream)


@contextmanager
def locked(file: Path, holder_is: str) -> Iterator[None]:
    """Hold the lock, saying what its holder is doing if the wait is long."""
    from filelock import FileLock, Timeout  # Slow to import, and each service's start comes here.

    private_folder(file.parent)
    lock = FileLock(file, mode=0o600)
    try:
        lock.acquire(timeout=3)
    except Timeout:
        say(f"Waiting for another command, which is {holder_is}.")
        lock.acquire()
    except OSError as error:
        raise _unwritable(file.parent, error) from None
    try:
        yield
    finally:
        lock.release()


def _unwritable(folder: Path, error: OSError) -> AgencyError:
    return AgencyError(
        f"Cannot write to {folder}: {error.strerror}. Choose another folder with AGENCY_HOME "
        "(for data) or XDG_CACHE_HOME (for downloads)."
    )
