"""Decides when a call may be sent."""

import asyncio

from redis.asyncio import Redis

from agency.models.adaptive import AdaptiveRate
from agency.models.allowance import Allowance
from agency.models.model import Model

REDIS_TIMEOUT = 5


class Pacer:
    """One for each model in each worker process."""

    def __init__(self, model: Model, redis_url: str) -> None:
        # It connects on first use, which is never for a model without limits.
        self._redis = Redis.from_url(
            redis_url, socket_timeout=REDIS_TIMEOUT, socket_connect_timeout=REDIS_TIMEOUT
        )
        key = f"agency:pace:{model.url}:{model.name}"
        self._requests = Allowance(self._redis, f"{key}:rpm", model.rpm) if model.rpm else None
        self._tokens = Allowance(self._redis, f"{key}:tpm", model.tpm) if model.tpm else None
        self._adaptive = AdaptiveRate()
        self._line = asyncio.Lock()

    @property
    def applies(self) -> bool:
        return bool(self._requests or self._tokens or self._adaptive.applies)

    async def wait_turn(self, tokens: int) -> None:
        """Waiters go in order. One that is cancelled has nothing to settle."""
        if self.applies:
            async with self._line:
                await self._adaptive.wait()
                if self._tokens:
                    await self._tokens.take(tokens)
                if self._requests:
                    await self._requests.take(1)
        self._adaptive.sent()

    def settle(self, estimated: int, used: int) -> None:
        """`used` is 0 for a call that was not sent or not billed."""
        if self._tokens:
            self._tokens.settle(estimated, used)

    def throttled(self, retry_after: float | None) -> None:
        self._adaptive.refused(retry_after)

    def answered(self) -> None:
        self._adaptive.answered()

    async def close(self) -> None:
        await self._redis.aclose()
