"""What a command itself asks of a provider's batch API. Workers do the rest."""

import asyncio
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from agency.errors import AgencyError
from agency.jobs.system import System
from agency.models.model import Model
from agency.models.network import host_of
from agency.models.request import CallFailed
from agency.settings import FILE
from agency.store.provider_batches import batches

ASK_SECONDS = 10


def batched(model: Model, key: str | None) -> Model:
    """The model at its batch price. Other faults than a missing API are the job's to report."""
    # Both load aiohttp, which would slow the start of every command.
    from agency.models.batch import APIS
    from agency.models.batch.api import NotFound

    async def ask() -> None:
        async with APIS[model.family](model, key) as api:
            await api.latest()

    if model.family not in APIS:
        raise no_batch_api(
            f"{model.name} at {host_of(model.url)} is not known to be one of their models",
            f' If it is, give it family = "openai" or "anthropic" in {FILE}.',
        )
    try:
        _run(ask())
    except NotFound as missing:
        raise no_batch_api(missing.message.removesuffix(".")) from None
    except (CallFailed, TimeoutError):
        pass
    return model.model_copy(update={"batch": True})


def no_batch_api(cause: str, advice: str = "") -> AgencyError:
    return AgencyError(
        f"--batch needs OpenAI's or Anthropic's batch API, and {cause}. Leave out --batch.{advice}"
    )


def stop(system: System, job_id: str) -> None:
    """Cancel a cancelled job's batches now, for no worker may be up. Workers try again."""

    async def cancel(model: Model, remote_id: str) -> None:
        from agency.engine.provider_batches.desk import api_of

        async with api_of(model, system.settings) as api:
            await api.cancel(remote_id)

    for batch in system.do(batches.of_cancelled, job_id):
        if batch.remote_id:
            with suppress(CallFailed, TimeoutError):
                _run(cancel(batch.model, batch.remote_id))


def _run(work: Coroutine[Any, Any, None]) -> None:
    with ThreadPoolExecutor(1) as apart:  # The caller's thread may have an event loop.
        apart.submit(asyncio.run, asyncio.wait_for(work, ASK_SECONDS)).result()
