"""One visit to a lane: follow its batches, then send what has been queued."""

import math
from collections.abc import Awaitable

from agency.engine.provider_batches import collecting, gathering, sending
from agency.engine.provider_batches.desk import Desk, api_of
from agency.engine.provider_batches.room import Room, fewer_tokens
from agency.models.batch.api import BatchApi, NotFound, Remote
from agency.models.request import CallFailed, Failure
from agency.store import admission
from agency.store.jobs import Job
from agency.store.provider_batches import batch_lanes, batch_queue, batches
from agency.store.provider_batches.batch_lanes import Lane
from agency.store.provider_batches.batches import Batch

SLOWEST_POLL, LONGEST_WAIT = 12, 120
"""Both as multiples of the first wait before a retry."""
RESULTS_KEPT = 30 * 24 * 3600


class Visit:
    def __init__(self, desk: Desk, lane: Lane, job: Job) -> None:
        self._desk, self._lane, self._job = desk, lane, job
        self._model = job.setup.models[lane.alias]
        self._unit = desk.settings.retry_seconds
        self._trouble: CallFailed | None = None
        self._wait = SLOWEST_POLL * self._unit

    async def make(self) -> None:
        desk, lane = self._desk, self._lane
        for batch in await desk.do(batches.of_lanes, [lane.id]):
            await self._attempt(self._follow(batch))
        if lane.state == "running" and not self._trouble:
            await self._attempt(self._send_wave())
        if self._lane.state != "running":
            await gathering.withdraw(desk, lane, self._model)
        await desk.do(batch_queue.remove_used, lane.id)

        if lane.state == "running" and not await desk.do(batches.of_lanes, [lane.id]):
            self._come_back_in(0)
        if trouble := self._trouble:
            backoff = min(2 ** min(lane.failures, 10), LONGEST_WAIT) * self._unit
            self._wait = max(backoff, trouble.retry_after or 0)
            self._lane = self._lane._replace(failures=lane.failures + 1)
        await desk.do(
            batch_lanes.rest, self._lane, self._wait, trouble.message if trouble else None
        )

    async def _attempt(self, step: Awaitable[None]) -> None:
        try:
            await step
        except CallFailed as failed:
            self._trouble = failed
            if failed.failure in (Failure.ACCOUNT, Failure.REJECTED):
                await self._desk.do(collecting.halt, self._job.id, failed.message)
                if self._lane.state == "running":
                    self._lane = self._lane._replace(state="paused")

    def _come_back_in(self, seconds: float) -> None:
        self._wait = min(self._wait, max(seconds, self._unit))

    async def _follow(self, batch: Batch) -> None:
        desk = self._desk
        if not batch.requests:  # Its holder died before it could be sent.
            return await desk.do(batches.forget, batch.mark, only_unannounced=True)
        if batch.age > RESULTS_KEPT:
            return await self._lose(batch)
        self._come_back_in(batch.age / 10)
        async with api_of(batch.model, desk.settings) as api:
            if not (remote_id := batch.remote_id or await sending.find(desk, api, batch)):
                return None
            try:
                remote = await api.look(remote_id)
                if remote.ended:
                    await self._finish(api, batch, remote)
                elif self._lane.state == "cancelled" and not remote.stopping:
                    await api.cancel(remote_id)
            except NotFound:
                await self._miss(batch, remote_id)

    async def _miss(self, batch: Batch, remote_id: str) -> None:
        """Another account's key looks like a deleted batch, so a human decides to pay again."""
        desk, lane = self._desk, self._lane
        if lane.state != "cancelled" and await desk.do(batch_queue.has_unanswered, batch.mark):
            if lane.state == "paused":
                return
            if not await desk.do(batches.missed_before, batch.mark, lane.revision):
                raise CallFailed(
                    Failure.ACCOUNT,
                    f"The provider does not have the batch {remote_id}: check that the key is the "
                    "one that sent it. If it is, `resume` sends its requests again.",
                )
        await self._lose(batch)

    async def _lose(self, batch: Batch) -> None:
        await collecting.give_up(self._desk, batch, maybe_billed=True)
        await self._desk.do(batches.forget, batch.mark)

    async def _finish(self, api: BatchApi, batch: Batch, remote: Remote) -> None:
        desk = self._desk
        self._come_back_in(0)
        if not remote.refusal and await desk.do(batch_queue.has_unanswered, batch.mark):
            await collecting.collect(desk, api, batch, remote)
            self._lane = self._lane._replace(failures=0)
        elif remote.refusal and remote.refusal.failure is Failure.THROTTLED:
            tokens = await desk.do(batch_queue.tokens_out, self._lane.id)
            self._lane = self._lane._replace(most_tokens=fewer_tokens(tokens, remote.token_limit))
        if await sending.tidy(api.delete(remote.leftovers)):
            await desk.do(batches.forget, batch.mark)
        if remote.refusal:
            raise remote.refusal

    async def _send_wave(self) -> None:
        if not (wave := await self._desk.do(batch_queue.wave, self._lane.id)):
            return
        if wave.longest < LONGEST_WAIT * self._unit and await self._is_growing(wave.shortest):
            self._come_back_in(0)
            return
        async with api_of(self._model, self._desk.settings) as api:
            while await self._send_batch(api):
                pass

    async def _is_growing(self, quiet: float) -> bool:
        desk = self._desk
        desk.send(await desk.do(admission.admit, self._job))
        return quiet < self._unit or await desk.do(batch_queue.more_may_come, self._job.id)

    async def _send_batch(self, api: BatchApi) -> bool:
        """True if it was full, so that another may be needed."""
        desk, lane, mark = self._desk, self._lane, sending.new_mark()
        tokens_out = await desk.do(batch_queue.tokens_out, lane.id)
        tokens = (lane.most_tokens or math.inf) - tokens_out
        size = lane.most_bytes or api.MOST_BYTES
        room = Room(api.MOST_REQUESTS, size, tokens, takes_any=not tokens_out)
        await desk.do(batches.begin, lane.id, mark, self._model, await api.latest())
        taken = gathering.Gathering(lane, mark, self._model, desk.ceilings(self._job.setup), room)
        await taken.fill(desk)
        try:
            if not await sending.send(desk, api, mark, taken.requests):
                return False
        except CallFailed as failed:
            if failed.failure is Failure.TOO_LONG:
                self._lane = lane._replace(most_bytes=int(size - taken.room.size) // 2)
            raise
        self._come_back_in(0)
        return taken.is_full
