"""What every worker does twice a second, so that any one of them is enough."""

import asyncio
import logging
import secrets
import socket
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor

from sqlalchemy import Engine

from agency.engine.calling import Caller
from agency.engine.provider_batches.desk import Desk
from agency.engine.provider_batches.lanes import Lanes
from agency.engine.sweep import sweep
from agency.settings import Settings
from agency.store import claims, jobs, workers
from agency.store.cards import Ready
from agency.store.operations import incidents
from agency.store.operations.incidents import Incident
from agency.store.workers import Staff, Worker

PULSE_SECONDS = 0.5

log = logging.getLogger(__name__)


class Pulse:
    """Renews leases, sweeps, and tends providers' batches.

    Renewing has its own thread, so no wait of the others costs a lease.
    """

    def __init__(
        self,
        settings: Settings,
        database: Engine,
        caller: Caller,
        queues: list[str],
        send: Callable[[list[Ready]], object],
        tell: Callable[[list[Incident]], object],
        has_spare_thread: Callable[[], bool],
    ) -> None:
        """Create it inside the running loop."""
        self.held: dict[tuple[int, int], float] = {}
        """By card and fence, when the lease was last renewed."""
        self.staff: dict[str, Staff] = {}
        name = f"{socket.gethostname()}-{secrets.token_hex(4)}"
        deployed = not settings.in_local_stack
        shared = deployed and settings.in_flight
        machine = f"{socket.gethostname()}:{settings.home}" if shared else name
        self._worker = Worker(name, machine, queues, settings.slots, deployed)
        self._lease = settings.lease_seconds
        self._database = database
        self._caller = caller
        self._send = send
        self._tell = tell
        self._has_spare_thread = has_spare_thread
        self._threads = ThreadPoolExecutor(2)
        # The wall clock, because it also counts the time for which a machine was asleep.
        self._last_renewal = self._unbroken_since = time.time()
        self._thorough_every, self._thorough_at = settings.retry_seconds, 0.0
        self._lanes = Lanes(Desk(settings, database, caller.ceilings, send), queues)
        duties = (self._renew, self._sweep, self._lanes.tend)
        self._duties = [asyncio.create_task(_repeat(duty)) for duty in duties]

    async def stop(self) -> None:
        for duty in self._duties:
            duty.cancel()
        await self._lanes.stop()
        await asyncio.to_thread(self._sign_off)

    async def _renew(self) -> None:
        now = time.monotonic()
        aging = [held for held, at in self.held.items() if now - at > self._lease / 3]
        waiting = self._caller.waiting_jobs()
        load = (self._caller.slots.taken, self._caller.free_slots)
        reporting = self._threads.submit(self._report, aging, *load)
        slots, running = await asyncio.wrap_future(reporting)
        self._caller.slots.resize(slots)
        self.held.update({held: now for held in aging if held in self.held})
        self._caller.interrupt(waiting - running)
        self._caller.share({queue: each.free_slots for queue, each in self.staff.items()})
        if self._out_of_touch():
            self._unbroken_since = time.time()
        self._last_renewal = time.time()

    async def _sweep(self) -> None:
        # After an outage, the others get one lease in which to renew theirs.
        settled = not self._out_of_touch() and time.time() - self._unbroken_since >= self._lease
        # Only a worker that would have taken a message can tell that it is lost.
        resend = self._worker.queues if self._has_spare_thread() else ()
        if thorough := time.monotonic() >= self._thorough_at:
            self._thorough_at = time.monotonic() + self._thorough_every
        sweeping = self._threads.submit(
            sweep, self._database, self._lease, take_back=settled, resend=resend, thorough=thorough
        )
        if ready := await asyncio.wrap_future(sweeping):
            self._send(ready)
        if noted := await asyncio.wrap_future(self._threads.submit(self._collect_incidents)):
            self._tell(noted)

    def _out_of_touch(self) -> bool:
        return time.time() - self._last_renewal > self._lease / 3 + PULSE_SECONDS

    def _report(self, held: list[tuple[int, int]], taken: int, free: int) -> tuple[int, set[str]]:
        """Returns this worker's slots, and the jobs that are running."""
        with self._database.begin() as db:
            slots = workers.report_alive(db, self._worker, taken, free, self._lease)
            self.staff = workers.staff(db)
            if held:
                claims.renew(db, held, self._lease)
            return slots, {job.id for job in jobs.running(db)}

    def _collect_incidents(self) -> list[Incident]:
        with self._database.begin() as db:
            return incidents.collect(db)

    def _sign_off(self) -> None:
        self._threads.shutdown()  # A report that is under way would bring the row back.
        with self._database.begin() as db:
            workers.forget(db, self._worker.id)


async def _repeat(duty: Callable[[], Awaitable[None]]) -> None:
    failing = False
    while True:
        try:
            await duty()
            failing = False
        except Exception as error:
            if not failing:
                log.warning("Upkeep failed, and is tried until it works: %s", error)
            failing = True
        await asyncio.sleep(PULSE_SECONDS)
