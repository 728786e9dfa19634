"""Minutes of traffic against a simulated provider, on a simulated clock."""

import asyncio
import random
from types import SimpleNamespace

import pytest

from agency.models import adaptive


@pytest.fixture
def simulate(monkeypatch):
    clock = SimpleNamespace(now=1000.0)

    async def sleep(seconds):
        clock.now += seconds + 1e-6

    monkeypatch.setattr(adaptive, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(adaptive, "asyncio", SimpleNamespace(sleep=sleep))
    rate, dice = adaptive.AdaptiveRate(), random.Random(1)

    async def traffic(seconds, limit, chance=0.0):
        """Offers 200 calls a second. Returns those accepted a second, and the share refused."""
        end, allowance, accepted, refused = clock.now + seconds, limit, 0, 0
        while (before := clock.now) < end:
            await sleep(1 / 200)
            await rate.wait()
            rate.sent()
            allowance = min(limit, allowance + (clock.now - before) * limit)
            if allowance < 1 or dice.random() < chance:
                refused += 1
                rate.refused(1)
            else:
                allowance -= 1
                accepted += 1
                rate.answered()
        return accepted / seconds, refused / (accepted + refused)

    return lambda *arguments, **options: asyncio.run(traffic(*arguments, **options))


@pytest.mark.parametrize(("limit", "most_refused"), [(3, 0.1), (50, 0.04)])
def test_it_finds_the_providers_rate(simulate, limit, most_refused):
    accepted, refused = simulate(300, limit)
    assert accepted > 0.85 * limit and refused < most_refused


def test_chance_refusals_do_not_slow_it(simulate):
    assert simulate(120, limit=1000, chance=0.05)[0] > 180


def test_it_recovers_from_a_spell_of_refusals(simulate):
    simulate(120, limit=0)
    simulate(90, limit=1000, chance=0.033)
    assert simulate(10, limit=1000, chance=0.033)[0] > 180
