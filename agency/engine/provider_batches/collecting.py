"""Settle a batch's results in the ledger, and wake their cards. Doing it twice does no harm."""

import re
from typing import Any

from sqlalchemy import Connection

from agency.engine.provider_batches.desk import PAGE, Desk
from agency.models.batch.api import BatchApi, Remote, Result
from agency.models.network import host_of
from agency.models.request import CallFailed, Failure, Reply
from agency.store import jobs, ledger, parking
from agency.store.cards import Ready
from agency.store.ledger import Settlement
from agency.store.provider_batches import batch_queue
from agency.store.provider_batches.batch_queue import Key
from agency.store.provider_batches.batches import Batch
from agency.store.setup import WATCH


async def collect(desk: Desk, api: BatchApi, batch: Batch, remote: Remote) -> None:
    ours = re.compile(rf"{batch.mark}-([0-9]{{1,18}})-([0-9]{{1,9}})")
    page: dict[Key, Result] = {}
    replies = 0
    async for custom_id, result in api.results(remote):
        if named := ours.fullmatch(custom_id):
            replies += isinstance(result, Reply)
            page[int(named[1]), int(named[2])] = result
        if len(page) == PAGE:
            desk.send(await desk.do(_deliver, batch, page))
            page = {}
    desk.send(await desk.do(_deliver, batch, page))
    await give_up(desk, batch, maybe_billed=replies < remote.succeeded)


async def give_up(desk: Desk, batch: Batch, *, maybe_billed: bool) -> None:
    """Fail the requests that have no result, so that their cards try again."""
    message = f"{host_of(batch.model.url)} gave no result for this request of its batch."
    missing = CallFailed(Failure.TRANSIENT, message, maybe_billed=maybe_billed)
    while keys := await desk.do(batch_queue.unanswered, batch.mark, PAGE):
        desk.send(await desk.do(_deliver, batch, dict.fromkeys(keys, missing)))


def halt(db: Connection, job_id: str, reason: str) -> None:
    """A job's checks pause with it."""
    jobs.pause(db, job_id.removesuffix(WATCH), "account", reason)


def _deliver(db: Connection, batch: Batch, results: dict[Key, Result]) -> list[Ready]:
    requests = [each for each in batch_queue.lock(db, results) if each.batch == batch.mark]
    rows, kept = [], {}
    halted: list[Key] = []
    for request in requests:
        result = results[request.key]
        row = Settlement.of(request.intent, batch.model, result)
        row.latency, row.status = batch.age, "late" if row.status == "ok" else row.status
        rows.append(row)
        if isinstance(result, CallFailed) and result.failure is Failure.ACCOUNT:
            # Were it kept for its card, each `resume` would meet another stale refusal.
            if not halted:
                halt(db, request.intent.job, result.message)
            halted.append(request.key)
        else:
            kept[request.key] = _remainder(result)
    batch_queue.answer(db, kept)
    batch_queue.remove(db, halted)
    ready = parking.wake(db, [each.key for each in requests])
    ledger.settle(db, rows)
    return ready


def _remainder(result: Result) -> dict[str, Any]:
    if isinstance(result, Reply):
        return {"cut_off": result.cut_off}
    return {"failure": result.failure, "context_tokens": result.context_tokens}
