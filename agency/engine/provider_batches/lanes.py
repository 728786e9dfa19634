"""A worker's part in tending lanes: it takes those that are due, each under a lease."""

import asyncio
import logging

from sqlalchemy import Connection

from agency.engine.provider_batches.desk import Desk
from agency.engine.provider_batches.tending import Visit
from agency.store import jobs
from agency.store.provider_batches import batch_lanes
from agency.store.provider_batches.batch_lanes import Lane

AT_ONCE = 4
STOP_SECONDS = 5

log = logging.getLogger(__name__)


class Lanes:
    def __init__(self, desk: Desk, kinds: list[str]) -> None:
        self._desk, self._kinds = desk, kinds
        self._visits: dict[int, asyncio.Task[None]] = {}

    async def tend(self) -> None:
        for lane in await self._desk.do(self._renew_and_claim, list(self._visits)):
            if lane.id not in self._visits:
                self._visits[lane.id] = asyncio.create_task(self._visit(lane))

    async def stop(self) -> None:
        """A visit that is cut short is taken up by the next, as after a crash."""
        if self._visits:
            _, unfinished = await asyncio.wait(list(self._visits.values()), timeout=STOP_SECONDS)
            for visit in unfinished:
                visit.cancel()

    def _renew_and_claim(self, db: Connection, held: list[int]) -> list[Lane]:
        lease = self._desk.settings.lease_seconds
        if held:
            batch_lanes.renew(db, held, lease)
        return batch_lanes.claim(db, self._kinds, lease, AT_ONCE - len(held))

    async def _visit(self, lane: Lane) -> None:
        try:
            job = await self._desk.do(jobs.at_revision, lane.job, lane.revision)
            await Visit(self._desk, lane, job).make()
        except Exception:
            log.exception("Tending a batch failed, and is tried again", extra={"job": lane.job})
        finally:
            del self._visits[lane.id]
