"""A call's way to the model: a slot, its turn in the rate limit, and a reservation."""

import asyncio
import time
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from sqlalchemy import Engine

from agency.engine.batching import in_transactions
from agency.engine.provider_batches.queueing import Order, take_orders
from agency.engine.slot_share import SlotShare
from agency.engine.slots import Slots
from agency.flow.budget import Ceilings, Verdict, month_ceiling, overlaid, tightest
from agency.flow.outcomes import Errored, Halted, Parked, Starved
from agency.models.client import Client, addressed
from agency.models.model import Model
from agency.models.pacing import Pacer
from agency.models.request import CallFailed, Failure, Reply, Request
from agency.roles.source import Prompt
from agency.settings import Settings
from agency.store import reservations
from agency.store.claims import Claim
from agency.store.ledger import Intent, Settlement
from agency.store.reservations import Bid, Paid
from agency.store.setup import Setup

CEILING_PAUSE = 0.1
CHARACTERS_A_TOKEN = 4

Answer = Reply | Paid | CallFailed | Parked | Starved | Halted | Errored | None
"""None: the call was not made, and its card should be given back, unless it waits for a batch."""


@dataclass(slots=True)
class Call:
    claim: Claim
    model: Model
    request: Request
    prompt: Prompt


class Caller:
    def __init__(self, settings: Settings, database: Engine) -> None:
        self._endpoints = settings.endpoints
        self._broker_url = settings.services()[1]
        self._month = month_ceiling(settings)
        self._started_at = time.time()
        self._client = Client()
        self.slots = SlotShare()
        self._reservations = in_transactions(database, reservations.reserve)
        self._batched = in_transactions(database, take_orders)
        self._pacers: dict[tuple[str, str, int | None, int | None], Pacer] = {}
        self._lines = defaultdict[Pacer, Slots](lambda: Slots(1))
        self._waiting: dict[asyncio.Timeout, Claim] = {}
        self._surplus: set[asyncio.Timeout] = set()
        self._draining = False

    async def make(self, call: Call) -> tuple[Answer, Settlement | None]:
        """The settlement, if the call was sent, is the caller's to save."""
        claim, model, request = call.claim, call.model, call.request
        intent = Intent.of(claim, model, request, call.prompt)
        bid = Bid(intent, self.ceilings(claim.job.setup), claim.revision)
        if intent.cost is None and any(ceiling.cost for ceiling in bid.ceilings.values()):
            return Halted(f"A money ceiling is set, but {model.name} has no known price."), None
        if model.batch:
            return await self._batched.submit(Order(bid, claim.card.kind, model, request))

        pacer = self._pacer(model)
        estimate = (len(request.system) + len(request.user)) // CHARACTERS_A_TOKEN
        while await self._wait_for_slot(claim, pacer, estimate):
            used = 0
            try:
                grant = await self._reservations.submit(bid)
                if not isinstance(grant, Verdict):
                    return grant, None
                if grant is Verdict.GO:
                    answer, settlement = await self._send(call, intent, pacer)
                    used = answer.usage.tokens if answer.usage else 0
                    return answer, settlement
            finally:
                self.slots.release()
                pacer.settle(estimate, used)
            await asyncio.sleep(CEILING_PAUSE)
        return None, None

    @property
    def free_slots(self) -> int:
        return 0 if self._draining else self.slots.free

    @property
    def has_a_backlog(self) -> bool:
        return len(self._waiting) > self.slots.size

    def waiting_jobs(self) -> set[str]:
        return {claim.job.id for claim in self._waiting.values()}

    def interrupt(self, jobs: Collection[str]) -> None:
        """Give up those of the jobs' calls that have not been sent."""
        for wait, claim in self._waiting.items():
            if claim.job.id in jobs and not wait.expired():
                wait.reschedule(0)

    def share(self, free_elsewhere: Mapping[str, int]) -> None:
        """Give up calls that are far back in the line while other workers of their kind have room.

        Redis deals messages out evenly, so a small or slow worker would come to hold them all.
        """
        surplus = [] if self.free_slots else list(self._waiting)[self.slots.size :]
        given = Counter[str]()
        for wait in reversed(surplus):
            kind = self._waiting[wait].card.kind
            # Twice as many, because some will be dealt to this worker again.
            wanted = given[kind] < 2 * free_elsewhere.get(kind, 0)
            if wanted and wait in self._surplus and not wait.expired():
                given[kind] += 1
                wait.reschedule(0)
        self._surplus = set(surplus)  # Only one that is still there next time is worth the trip.

    def drain(self) -> None:
        self._draining = True
        self.interrupt(self.waiting_jobs())

    async def close(self) -> None:
        await asyncio.gather(self._client.close(), *(p.close() for p in self._pacers.values()))

    def ceilings(self, setup: Setup) -> Ceilings:
        """A month's ceiling can be raised under running workers, but not by an older job."""
        if not self._month:
            return setup.ceilings
        combine = overlaid if setup.ceilings_given_at > self._started_at else tightest
        return combine(self._month, setup.ceilings)

    async def _wait_for_slot(self, claim: Claim, pacer: Pacer, tokens: int) -> bool:
        if self._draining:
            return False
        # Inputs that were started first finish first, so that results stream.
        job, rank = claim.job.id, (claim.card.priority, claim.card.input_id)
        holds_slot = first_in_line = False
        try:
            async with asyncio.timeout(None) as wait:
                self._waiting[wait] = claim
                if pacer.applies:
                    # Waiting in slots would keep out other models' calls, and later jobs'.
                    await self._lines[pacer].acquire(job, rank)
                    first_in_line = True
                await self.slots.acquire(job, rank)
                holds_slot = True
                await pacer.wait_turn(tokens)
        except TimeoutError:
            if holds_slot:
                self.slots.release()
            return False
        finally:
            del self._waiting[wait]
            if first_in_line:
                self._lines[pacer].release()
        return True

    async def _send(
        self, call: Call, intent: Intent, pacer: Pacer
    ) -> tuple[Reply | CallFailed, Settlement]:
        model, key = addressed(call.model, self._endpoints)
        began = time.perf_counter()
        answer: Reply | CallFailed
        try:
            answer = await self._client.complete(model, key, call.request)
        except CallFailed as failed:
            answer = failed
            if failed.failure is Failure.THROTTLED:
                pacer.throttled(failed.retry_after)
        else:
            pacer.answered()
        row = Settlement.of(intent, model, answer)
        row.latency = time.perf_counter() - began
        return answer, row

    def _pacer(self, model: Model) -> Pacer:
        key = (model.url, model.name, model.rpm, model.tpm)
        if key not in self._pacers:
            self._pacers[key] = Pacer(model, self._broker_url)
        return self._pacers[key]
