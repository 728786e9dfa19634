"""A worker process's engine. Celery's threads hand their bundles to its one event loop."""

import asyncio
import time
from collections.abc import Callable, Coroutine, Sequence
from threading import Thread
from typing import Any, TypeVar

import uvloop
from celery import Celery
from sqlalchemy import Connection

from agency.engine import reporting, saving
from agency.engine.batching import Batcher, in_transactions
from agency.engine.calling import Caller
from agency.engine.dispatch import dispatch
from agency.engine.pulse import Pulse
from agency.engine.saving import Turn
from agency.engine.turns import Turns, internal_error
from agency.settings import Settings
from agency.store import claims
from agency.store.cards import Ready
from agency.store.claims import Claim
from agency.store.database import connect
from agency.store.operations.incidents import Incident
from agency.teams.parts import Kind

T = TypeVar("T")

LINGER_SHARE = 0.2
SHORTEST_LINGER, LONGEST_LINGER = 0.1, 1.0
BUSY_PAUSE = 0.1
"""While ready cards would only queue for a slot, they wait this long to share a message."""


class Runtime:
    def __init__(self, settings: Settings, app: Celery) -> None:
        self.database = connect(settings.services()[0])
        self._settings = settings
        self._app = app
        self._loop = uvloop.new_event_loop()
        self._claims = in_transactions(self.database, self._claim)
        self._saves = in_transactions(self.database, saving.save)
        self._outbox = Batcher(self._send, lambda: BUSY_PAUSE * self._caller.has_a_backlog)
        self._reports = Batcher(self._report)
        self._open_bundles = 0

    def start(self, trace: Callable[[str, Turn, int], None] | None = None) -> None:
        """`trace` gets each saved turn, with its role and the nanosecond at which it began."""
        self._trace = trace
        Thread(target=self._loop.run_forever, name="engine", daemon=True).start()
        self._wait(self._start())

    def run(self, kind: Kind, ids: list[int], then: Kind | None = None) -> list[int]:
        """Take a turn on each card. Returns the cards that are now ready for `then`."""
        return self._wait(self._bundle(kind, ids, then)) if ids else []

    def drain(self) -> None:
        """Start no more calls. Those in flight are finished and saved."""
        self._loop.call_soon_threadsafe(self._caller.drain)

    def stop(self) -> None:
        self._wait(self._stop())

    def _wait(self, work: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    async def _start(self) -> None:
        self._caller = Caller(self._settings, self.database)
        self._turns = Turns(self._settings, self.database, self._caller)
        self._pulse = Pulse(
            self._settings,
            self.database,
            self._caller,
            queues=list(self._app.amqp.queues.consume_from),
            send=self._outbox.submit,
            tell=self._reports.submit,
            has_spare_thread=lambda: self._open_bundles < self._app.conf.worker_concurrency,
        )

    async def _stop(self) -> None:
        await self._pulse.stop()
        await self._outbox.flush()
        await self._reports.flush()
        await self._caller.close()
        await self._turns.close()

    async def _bundle(self, kind: Kind, ids: list[int], then: Kind | None) -> list[int]:
        """The canvas carries finished cards on together, unless a straggler holds them too long."""
        began = time.monotonic()
        finished: list[Ready] = []
        timer: asyncio.TimerHandle | None = None

        def move_on() -> None:
            self._outbox.submit(finished[:])
            finished.clear()

        async def take_turn(claim: Claim) -> None:
            nonlocal timer
            ready = await self._take_turn(claim)
            if others := [card for card in ready if card.kind != then]:
                self._outbox.submit(others)
            if len(others) < len(ready) and not finished:
                linger = (time.monotonic() - began) * LINGER_SHARE
                linger = min(max(linger, SHORTEST_LINGER), LONGEST_LINGER)
                timer = self._loop.call_later(linger, move_on)
            finished.extend(card for card in ready if card.kind == then)

        self._open_bundles += 1
        try:
            won = await self._claims.submit((kind, ids))
            reporting.taken(kind, won)
            await asyncio.gather(*map(take_turn, won))
        finally:
            self._open_bundles -= 1
            if timer:
                timer.cancel()
        return [card.id for card in finished]

    async def _take_turn(self, claim: Claim) -> list[Ready]:
        lease = (claim.card.id, claim.fence)
        self._pulse.held[lease] = time.monotonic()
        reporting.at_hand.set(claim)
        role, began = claim.card.turn, time.time_ns()  # Saving moves the card to its next role.
        try:
            turn = await self._turns.take(claim)
            try:
                ready = await self._saves.submit(turn)
            except Exception as error:
                turn = Turn(claim, internal_error(claim, error), turn.call)
                ready = await self._saves.submit(turn)
        finally:
            del self._pulse.held[lease]
        if self._trace:
            self._trace(role, turn, began)
        return ready

    def _claim(
        self, db: Connection, bundles: Sequence[tuple[Kind, list[int]]]
    ) -> list[list[Claim]]:
        wanted = {(card_id, kind): None for kind, ids in bundles for card_id in ids}
        taken = claims.take(db, list(wanted), self._settings.lease_seconds)
        won = {(claim.card.id, claim.card.kind): claim for claim in taken}
        return [
            [claim for card_id in ids if (claim := won.pop((card_id, kind), None))]
            for kind, ids in bundles
        ]

    def _send(self, batches: Sequence[list[Ready]]) -> list[None]:
        ready = [card for batch in batches for card in batch]
        for kind in {card.kind for card in ready}:
            staff = self._pulse.staff.get(kind)
            slots = staff.smallest if staff else self._settings.slots
            dispatch(self._app, (card for card in ready if card.kind == kind), slots)
        return [None] * len(batches)

    def _report(self, batches: Sequence[list[Incident]]) -> list[None]:
        reporting.report(self._app, [incident for batch in batches for incident in batch])
        return [None] * len(batches)
