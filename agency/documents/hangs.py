"""The hang limit of a reading process. The kernel enforces it, whatever the reader is stuck in."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

SIGNAL = signal.SIGALRM

_seconds = 0.0


@contextmanager
def limited(seconds: float) -> Iterator[None]:
    """End this process if the block goes that long without progress."""
    global _seconds
    signal.signal(SIGNAL, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [SIGNAL])
    _seconds = seconds
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        _seconds = 0


@contextmanager
def excused() -> Iterator[None]:
    """Work that counts as progress: the limit is off meanwhile, and then starts afresh."""
    if _seconds:
        signal.setitimer(signal.ITIMER_REAL, 0)
    try:
        yield
    finally:
        if _seconds:
            signal.setitimer(signal.ITIMER_REAL, _seconds)
