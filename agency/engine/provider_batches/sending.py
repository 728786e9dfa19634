"""Create a batch once: record the intent, send it, and ask the provider if the answer is lost."""

import logging
import os
import secrets
from collections.abc import Awaitable
from tempfile import TemporaryFile
from typing import IO

from sqlalchemy import Connection

from agency.engine.provider_batches.desk import Desk
from agency.models.batch.api import BatchApi
from agency.models.request import CallFailed, Failure
from agency.store.provider_batches import batch_queue, batches
from agency.store.provider_batches.batch_queue import Key
from agency.store.provider_batches.batches import Batch

BODIES_AT_ONCE = 50
LONGEST_DOUBT = 24
"""As a multiple of the first wait before a retry: how long a provider may take to list a batch."""
_REFUSALS = (Failure.ACCOUNT, Failure.REJECTED, Failure.THROTTLED, Failure.TOO_LONG)

log = logging.getLogger(__name__)


def new_mark() -> str:
    return f"agency{secrets.token_hex(8)}"


async def send(desk: Desk, api: BatchApi, mark: str, requests: int) -> bool:
    """False if there was nothing to send, or its job has stopped."""
    with TemporaryFile() as file:
        await _write(desk, api, mark, file)
        if not (requests and await desk.do(batches.announce, mark, requests)):
            await desk.do(batches.forget, mark)
            return False
        try:
            # The HTTP client closes what it has sent, on another thread and in its own time.
            remote = await api.create(mark, os.fdopen(os.dup(file.fileno()), "rb"))
        except CallFailed as failed:
            if failed.failure in _REFUSALS:  # After any other failure, it may exist.
                await _abandon(desk, api, mark)
            raise
    if not await desk.do(batches.record, mark, remote.id):
        await api.cancel(remote.id)  # This worker was thought dead, and another sends them.
    return True


async def find(desk: Desk, api: BatchApi, batch: Batch) -> str | None:
    """The id of a batch that may have been created. If it surely was not, it is abandoned."""
    in_doubt = False
    listed, known = await api.since(batch.since), await desk.do(batches.remote_ids)
    for remote in (each for each in listed if each.id not in known):
        if is_ours := await api.is_ours(remote, batch.mark, batch.requests):
            return remote.id if await desk.do(batches.record, batch.mark, remote.id) else None
        in_doubt |= is_ours is None
    patience = LONGEST_DOUBT * desk.settings.retry_seconds
    if not in_doubt and await desk.do(batches.missed_for, batch.mark) > patience:
        await _abandon(desk, api, batch.mark)
    return None


async def tidy(deleting: Awaitable[None]) -> bool:
    """False if it is worth another try. Work does not stop for a key that may not delete."""
    try:
        await deleting
    except CallFailed as failed:
        log.warning("A batch's files could not be deleted at the provider (%s).", failed.failure)
        return failed.failure in (Failure.ACCOUNT, Failure.REJECTED)
    return True


async def _abandon(desk: Desk, api: BatchApi, mark: str) -> None:
    await tidy(api.discard(mark))
    await desk.do(batches.forget, mark)


async def _write(desk: Desk, api: BatchApi, mark: str, file: IO[bytes]) -> None:
    def write_some(db: Connection, after: Key) -> Key | None:
        last = None
        for last, body in batch_queue.bodies(db, mark, after, BODIES_AT_ONCE):
            file.write(api.SEPARATOR if file.tell() else api.OPENING)
            file.write(api.item(f"{mark}-{last[0]}-{last[1]}", body))
        return last

    after: Key | None = (0, 0)
    while after:
        after = await desk.do(write_some, after)
    file.write(api.CLOSING)
    file.flush()
    file.seek(0)
