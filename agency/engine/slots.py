"""A process's slots for calls in flight. Free ones rotate among jobs."""

import asyncio
import heapq
from itertools import count

Rank = tuple[int, int]


class Slots:
    def __init__(self, size: int) -> None:
        self._free = size
        self._queues: dict[str, list[tuple[Rank, int, asyncio.Future[None]]]] = {}
        self._arrivals = count()

    async def acquire(self, job: str, rank: Rank) -> None:
        """Within a job, the lowest rank goes first."""
        if self._free:
            self._free -= 1
            return
        granted = asyncio.get_running_loop().create_future()
        heapq.heappush(self._queues.setdefault(job, []), (rank, next(self._arrivals), granted))
        try:
            await granted
        except asyncio.CancelledError:
            if not granted.cancelled():
                self.release()
            raise

    def release(self) -> None:
        while self._queues:
            job = next(iter(self._queues))
            queue = self._queues.pop(job)
            *_, granted = heapq.heappop(queue)
            if queue:
                self._queues[job] = queue  # To the back of the rotation.
            if not granted.cancelled():
                granted.set_result(None)
                return
        self._free += 1
