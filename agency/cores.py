"""The processor cores that Agency may use."""

import math
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from contextvars import ContextVar
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

QUOTA = Path("/sys/fs/cgroup/cpu.max")

share: ContextVar[int] = ContextVar("share")
"""The cores for the file at hand, where others are being read beside it."""


def usable() -> int:
    """A container sees all of its host's cores, whatever it is allowed."""
    pinned = hasattr(os, "sched_getaffinity")
    count = len(os.sched_getaffinity(0)) if pinned else os.cpu_count() or 1
    with suppress(OSError, ValueError):  # There is no quota.
        quota, period = map(int, QUOTA.read_text().split())
        return min(count, math.ceil(quota / period))
    return count


def side_by_side(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """`map` in threads. Items may be large, so only one is made ahead of them."""
    count = share.get(None) or usable()
    begun: deque[Future[R]] = deque()
    with ThreadPoolExecutor(count) as threads:
        for item in items:
            begun.append(threads.submit(work, item))
            if len(begun) > count:
                yield begun.popleft().result()
        while begun:
            yield begun.popleft().result()
