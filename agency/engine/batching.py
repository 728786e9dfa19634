"""Group commit: what arrives while one batch is being handled becomes the next."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Generic, TypeVar

from sqlalchemy import Connection, Engine

from agency.store.database import through_outages, transact

Item = TypeVar("Item")
Answer = TypeVar("Answer")

LARGEST_BATCH = 512

log = logging.getLogger(__name__)


class Batcher(Generic[Item, Answer]):
    """Runs `handle` on its own thread, so that the event loop never waits for it."""

    def __init__(
        self,
        handle: Callable[[Sequence[Item]], Sequence[Answer]],
        pause: Callable[[], float] = lambda: 0,
    ) -> None:
        """`pause` gives the seconds for which a batch may now wait to grow."""
        self._handle = handle
        self._pause = pause
        self._thread = ThreadPoolExecutor(1)
        self._waiting: list[tuple[Item, asyncio.Future[Answer]]] = []
        self._draining: asyncio.Task[None] | None = None

    def submit(self, item: Item) -> asyncio.Future[Answer]:
        loop = asyncio.get_running_loop()
        answer: asyncio.Future[Answer] = loop.create_future()
        self._waiting.append((item, answer))
        self._draining = self._draining or loop.create_task(self._drain())
        return answer

    async def flush(self) -> None:
        if self._draining:
            await self._draining

    async def _drain(self) -> None:
        while self._waiting:
            if seconds := self._pause():
                await asyncio.sleep(seconds)
            batch = self._waiting[:LARGEST_BATCH]
            del self._waiting[:LARGEST_BATCH]
            await self._answer(batch)
        self._draining = None

    async def _answer(self, batch: list[tuple[Item, asyncio.Future[Answer]]]) -> None:
        items = [item for item, _ in batch]
        try:
            answers = await asyncio.wrap_future(self._thread.submit(self._handle, items))
        except Exception as error:
            if len(batch) == 1:
                batch[0][1].set_exception(error)
                return
            # One bad item must not take the others with it.
            await self._answer(batch[: len(batch) // 2])
            await self._answer(batch[len(batch) // 2 :])
        else:
            for (_, future), answer in zip(batch, answers, strict=True):
                future.set_result(answer)


def in_transactions(
    database: Engine, handle: Callable[[Connection, Sequence[Item]], Sequence[Answer]]
) -> Batcher[Item, Answer]:
    """A batcher that holds each batch through a database outage, however long."""
    return Batcher(lambda items: through_outages(lambda: transact(database, handle, items), _warn))


def _warn(tries: int) -> None:
    if tries == 1:
        log.warning("Postgres is not answering. Work is held until it does.")
