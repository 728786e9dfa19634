"""One turn on one card: prepare, have the call made if one is needed, and conclude."""

import asyncio
import logging
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import replace

from cachetools import LRUCache
from sqlalchemy import Engine

from agency.documents import Unreadable
from agency.engine.calling import Call, Caller
from agency.engine.library import Library
from agency.engine.reuse import Reuse, key_of
from agency.engine.saving import Turn
from agency.engine.setbacks import Setbacks
from agency.engine.tooling import run_tool
from agency.errors import AgencyError
from agency.flow.notes import SCEPTIC
from agency.flow.outcomes import Failed, Halted, Malformed, Outcome
from agency.models.model import Model
from agency.models.request import CallFailed, Reply, Request
from agency.roles import kinds, sceptic
from agency.roles.brief import Ask, Brief
from agency.roles.cast import Cast
from agency.settings import Settings
from agency.store.claims import Claim
from agency.store.jobs import Job
from agency.store.reservations import Paid
from agency.tools import Toolbox

BUILDING_THREADS = 32
BATCH_TURNS = 256
"""A batch job's turns wait for no slot, so this bounds the documents that are in memory."""

log = logging.getLogger(__name__)


class Turns:
    def __init__(self, settings: Settings, database: Engine, caller: Caller) -> None:
        self._caller = caller
        self._library = Library(database)
        self._reuse = Reuse(database)
        self._toolbox = Toolbox(settings, database)
        self._setbacks = Setbacks(settings.retry_seconds)
        self._casts = LRUCache[tuple[str, str], Cast](64)
        # Apart from the loop's own threads, which save replies while tests run.
        self._builders = ThreadPoolExecutor(BUILDING_THREADS)
        self._batch_turns = asyncio.Semaphore(BATCH_TURNS)

    async def take(self, claim: Claim) -> Turn:
        turn = Turn(claim, None)
        try:
            async with self._batch_turns if claim.job.setup.batch else nullcontext():
                await self._fill_in(turn)
        except Unreadable as error:
            turn.outcome = Failed(error.code, error.message)
        except Exception as error:
            turn.outcome = internal_error(claim, error)
        return turn

    async def close(self) -> None:
        await self._toolbox.close()
        self._library.close()

    async def _fill_in(self, turn: Turn) -> None:
        claim, card = turn.claim, turn.claim.card
        cast = self._cast(claim.job)
        if card.runs and (ran := await run_tool(self._toolbox, _with_library(claim), cast)):
            turn.outcome = ran
            return
        name = cast.setup.read_as(claim.input_name)
        begins_input = card.final and not card.end_span
        source = await self._library.source(claim.document_id, name, begins_input)
        brief = Brief(card, cast, source, claim.needs, claim.entries, claim.board)
        ask = await self._prepare(brief)
        if isinstance(ask, Ask):
            await self._ask(turn, brief, ask)
        else:
            turn.outcome = ask

    async def _ask(self, turn: Turn, brief: Brief, ask: Ask) -> None:
        claim, card, cast = turn.claim, brief.card, brief.cast
        model, window = cast.model_for(card), cast.room(card).window
        request = kinds.request(brief, ask)
        key = await self._key(brief, model, request) if cast.setup.reuses else None
        if key and (reused := await self._reuse.conclude(claim, key, brief, ask, request)):
            turn.outcome, turn.entries = reused
            return

        turn.model = model.name
        answer, turn.call = await self._caller.make(Call(claim, model, request, ask.prompt))
        match answer:
            case Reply(text=text, cut_off=cut_off):
                self._setbacks.answered(model)
                turn.outcome, turn.entries = kinds.conclude(brief, ask, request, text, cut_off)
                if turn.call and isinstance(turn.outcome, Malformed):
                    turn.call.status, turn.call.error = "bad_reply", turn.outcome.reason
                elif turn.call:
                    turn.call.request = key
            case Paid(reply=text):
                turn.outcome, turn.entries = kinds.conclude(brief, ask, request, text)
            case CallFailed():
                turn.outcome = self._setbacks.of(answer, card, model, request, window)
                if answer.context_tokens:
                    cast.learn_window(model, answer.context_tokens)
            case _:
                turn.outcome = answer

    async def _key(self, brief: Brief, model: Model, request: Request) -> str:
        """A reply that took several tries is kept under the first, which is what a rerun asks."""
        if brief.card.bad_replies:
            first = replace(brief, card=replace(brief.card, complaint=None, bad_replies=0))
            if isinstance(ask := await self._prepare(first), Ask):
                request = kinds.request(first, ask)
        return key_of(brief.cast.setup, brief.card, model, request)

    async def _prepare(self, brief: Brief) -> Ask | Outcome:
        card = brief.card
        if brief.cast.setup.watching and card.step == SCEPTIC:  # It searches the whole document.
            return await asyncio.wrap_future(self._builders.submit(sceptic.prepare, brief))
        return await self._build(brief) if card.work else kinds.prepare(brief)

    async def _build(self, brief: Brief) -> Ask | Outcome:
        assert brief.cast.setup.repository
        brief.repository = await self._library.repository(brief.cast.setup.repository)
        try:
            return await asyncio.wrap_future(self._builders.submit(kinds.prepare, brief))
        except AgencyError as error:  # This machine has no sandbox.
            return Halted(str(error))

    def _cast(self, job: Job) -> Cast:
        cast = self._casts.get(key := (job.id, job.setup.team.version))
        if not cast or cast.setup is not job.setup:
            cast = self._casts[key] = Cast(job.setup)
        return cast


def _with_library(claim: Claim) -> Claim:
    """A check searches the library of the job that it checks."""
    setup = claim.job.setup
    if setup.watching and setup.part_of:
        return replace(claim, job=Job(setup.part_of, setup))
    return claim


def internal_error(claim: Claim, error: Exception) -> Failed:
    log.error("%s failed", claim.card.name, exc_info=error)
    return Failed("internal_error", f"{type(error).__name__} in Agency; see the worker's log.")
