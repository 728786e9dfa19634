"""Limits through real Redis. A busy machine only makes calls later, so lower bounds are safe."""

import asyncio
import socket
import time
import uuid
from contextlib import AsyncExitStack, aclosing, asynccontextmanager, suppress
from urllib.parse import urlsplit

import pytest
from redis.asyncio import Redis

from agency.models.model import Model
from agency.models.pacing import Pacer


@asynccontextmanager
async def pacers(redis_url, count=1, **limits):
    model = Model(
        alias="default",
        name=uuid.uuid4().hex,
        url="http://model.invalid/v1",
        family="generic",
        context_tokens=8192,
        timeout=90,
        **limits,
    )
    async with AsyncExitStack() as stack, asyncio.timeout(30):
        made = [Pacer(model, redis_url) for _ in range(count)]
        for pacer in made:
            stack.push_async_callback(pacer.close)
        yield made


async def seconds_for(*turns):
    start = time.monotonic()
    await asyncio.gather(*turns)
    return time.monotonic() - start


def test_workers_share_the_request_limit(redis_url):
    async def scenario():
        async with pacers(redis_url, 2, rpm=6000) as both:
            return await seconds_for(*(pacer.wait_turn(1) for pacer in both for _ in range(75)))

    assert 1.2 < asyncio.run(scenario()) < 10


def test_tokens_are_paced_by_real_use(redis_url):
    async def scenario(estimated, used):
        async with pacers(redis_url, tpm=60_000) as (pacer,):
            start = time.monotonic()
            for _ in range(11):
                await pacer.wait_turn(estimated)
                pacer.settle(estimated, used)
            return time.monotonic() - start

    assert asyncio.run(scenario(estimated=1, used=100)) > 0.6
    assert asyncio.run(scenario(estimated=1500, used=10)) < 8  # By the estimates: 15 s.


def test_a_huge_call_goes_through_and_later_ones_wait_for_it(redis_url):
    async def scenario():
        async with pacers(redis_url, 2, tpm=1000) as (first, second):
            await first.wait_turn(5000)
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(second.wait_turn(1), 0.3)

    asyncio.run(scenario())


def test_a_cancelled_waiter_and_lost_bookings_hold_nobody_up(redis_url):
    async def scenario():
        async with (
            pacers(redis_url, rpm=1) as (pacer,),
            aclosing(Redis.from_url(redis_url)) as redis,
        ):
            await pacer.wait_turn(1)
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(pacer.wait_turn(1), 0.2)
            await redis.delete(*await redis.keys("agency:pace:http://model.invalid*"))
            await redis.script_flush()
            await pacer.wait_turn(1)

    asyncio.run(scenario())


def test_redis_being_down_only_delays(redis_url):
    real = urlsplit(redis_url)

    async def pipe(reader, writer):
        with suppress(ConnectionError):
            while data := await reader.read(4096):
                writer.write(data)
        writer.close()

    async def forward(reader, writer):
        back, out = await asyncio.open_connection(real.hostname, real.port)
        await asyncio.gather(pipe(reader, out), pipe(back, writer))

    async def scenario(port):
        url = redis_url.replace(f":{real.port}", f":{port.getsockname()[1]}")
        async with pacers(url) as (unlimited,), pacers(url, rpm=600) as (limited,):
            await unlimited.wait_turn(1)
            turn = asyncio.create_task(limited.wait_turn(1))
            await asyncio.sleep(0.3)
            assert not turn.done()
            async with await asyncio.start_server(forward, sock=port):
                await turn

    with socket.socket() as port:
        port.bind((real.hostname, 0))
        asyncio.run(scenario(port))
