"""So many requests or tokens a minute, shared through Redis by every worker."""

import asyncio
import random
from contextlib import suppress

from pyrate_limiter import GCRA, Rate, RedisStateStore
from redis import RedisError
from redis.asyncio import Redis

SHARE_USED = 0.99
BURST_SECONDS = 0.2
"""How far ahead of an even pace calls may run, which makes up for late wake-ups."""
ADVANCE_SECONDS = 0.02
"""Taken beyond what a call needs, so that a fast pace is not bound by round trips."""
CREDIT_SECONDS = 5
RECONNECT_SECONDS = 0.5
MICROSECONDS = 1_000_000


class Allowance:
    """A call books its share of time, and goes as soon as the earlier bookings have run out.

    So a call of any size goes through, and those after it wait for it. Booking time, not tokens,
    also keeps high limits exact, as the library rounds each unit up to a microsecond.
    """

    def __init__(self, redis: Redis, key: str, per_minute: int) -> None:
        self._redis = redis
        self._bookings = RedisStateStore(redis, key)
        self._seconds_each = 60 / (per_minute * SHARE_USED)
        self._credit = 0.0
        """Seconds booked and not used. Negative when calls used more than they booked."""

    async def take(self, amount: int) -> None:
        """For one waiter at a time."""
        needed = amount * self._seconds_each
        while self._credit < needed:
            seconds, delay = needed - self._credit + ADVANCE_SECONDS, RECONNECT_SECONDS
            with suppress(RedisError, OSError):
                delay = await self._book(seconds)
            if delay:
                # The jitter keeps one worker from always winning the next turn.
                await asyncio.sleep(delay + random.uniform(0, ADVANCE_SECONDS))
            else:
                self._credit += seconds
        self._credit -= needed

    def settle(self, taken: int, used: int) -> None:
        # The cap keeps many cancelled calls from turning into one burst later.
        most = CREDIT_SECONDS + taken * self._seconds_each
        refund = (taken - used) * self._seconds_each
        self._credit = min(self._credit + refund, max(most, self._credit))

    async def _book(self, seconds: float) -> float:
        """0 when booked, or else the seconds to wait."""
        weight = round(seconds * MICROSECONDS)
        rate = Rate(MICROSECONDS, 1000, burst=weight + round(BURST_SECONDS * MICROSECONDS))
        whole, fraction = await self._redis.time()  # Machines' own clocks disagree.
        now = whole * 1000 + fraction // 1000
        decision = await self._bookings.check(GCRA(), [rate], now, weight)  # type: ignore[no-untyped-call]
        return 0 if decision.allowed else float(decision.retry_after_ms) / 1000
