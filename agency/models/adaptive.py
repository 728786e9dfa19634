"""Finds a provider's rate from its 429s."""

import asyncio
import time
from bisect import bisect_left
from collections import deque

HISTORY = 4096
RECENT_SECONDS = 2
RECENT_CALLS = 40
"""Refusals are judged over RECENT_SECONDS or this many calls, whichever is longer."""
FORGET_SECONDS = 60

# Providers refuse a few calls at any rate, and slowing down would not cure that.
CHANCE_COUNT = 4
CHANCE_SHARE = 0.12
CHANCE_SHARE_PAST_LIMIT = 0.04
"""Above the rate that was refused before, less proof will do."""

HEADROOM = 0.9
SLOWEST = 0.2
DOUBLING_SECONDS = 24
RECOVERY_DOUBLING_SECONDS = 10
CATCH_UP_SECONDS = 0.05


class AdaptiveRate:
    """No limit until refusals pile up. Then a pause, and a little under the rate that got through.

    That rate holds for a while and then climbs ever faster, until it is refused again or dropped.
    """

    def __init__(self) -> None:
        self._sent: deque[float] = deque(maxlen=HISTORY)
        self._refused: deque[float] = deque(maxlen=HISTORY)
        self._paused_at: float | None = None
        self._next_at = 0.0
        self._resumed_at = 0.0
        self._resumed_rate = 0.0
        self._doubling = DOUBLING_SECONDS
        self._rate: float | None = None

    @property
    def applies(self) -> bool:
        return self._rate is not None or self._paused_at is not None

    async def wait(self) -> None:
        """For one waiter at a time."""
        while (delay := self._next_at - time.monotonic()) > 0:
            await asyncio.sleep(delay)
        if self._paused_at is not None:
            self._resume(self._paused_at)

    def sent(self) -> None:
        now = time.monotonic()
        self._sent.append(now)
        if self._rate:
            self._next_at = max(self._next_at, now - CATCH_UP_SECONDS) + 1 / self._rate

    def refused(self, retry_after: float | None) -> None:
        now = time.monotonic()
        self._refused.append(now)
        if self._paused_at is None:
            sent, refused, _ = self._recent(now)
            past_last_limit = self._rate and HEADROOM * self._rate > self._resumed_rate
            share = CHANCE_SHARE_PAST_LIMIT if past_last_limit else CHANCE_SHARE
            if refused > CHANCE_COUNT + share * sent:
                self._paused_at = now
                self._next_at = now + min(retry_after or 1, FORGET_SECONDS)

    def answered(self) -> None:
        if self._rate and self._paused_at is None:
            age = (time.monotonic() - self._resumed_at) / self._doubling
            self._rate = self._resumed_rate * 2 ** (age**3) if age < 2 else None

    def _resume(self, paused_at: float) -> None:
        """Measures only now, when the refusals of the calls that were in flight have come in."""
        sent, refused, seconds = self._recent(paused_at)
        accepted = HEADROOM * (sent - refused) / max(seconds, 1)
        lowest = self._rate / 2 if self._rate else 1
        self._rate = self._resumed_rate = max(accepted, lowest, SLOWEST)
        self._resumed_at = time.monotonic()
        # A spell in which nothing got through says little about the rate that will follow it.
        self._doubling = DOUBLING_SECONDS if sent > refused else RECOVERY_DOUBLING_SECONDS
        self._paused_at = None
        self._sent.clear()
        self._refused.clear()

    def _recent(self, end: float) -> tuple[int, int, float]:
        """Calls sent, calls refused, and the seconds over which they were sent."""
        enough = self._sent[-min(RECENT_CALLS, len(self._sent))] if self._sent else end
        start = max(min(end - RECENT_SECONDS, enough), end - FORGET_SECONDS)
        first = bisect_left(self._sent, start)
        sent = len(self._sent) - first
        refused = len(self._refused) - bisect_left(self._refused, start)
        return sent, refused, end - self._sent[first] if sent else 0
