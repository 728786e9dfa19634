import asyncio

from agency.engine.slots import Slots


def test_free_slots_rotate_among_jobs_and_go_by_rank_within_one():
    async def order():
        slots, served = Slots(1), []

        async def call(job, rank):
            await slots.acquire(job, (0, rank))
            served.append((job, rank))
            await asyncio.sleep(0)
            slots.release()

        await asyncio.gather(*(call("huge", rank) for rank in (0, 3, 2, 1)), call("small", 9))
        return served

    assert asyncio.run(order()) == [
        ("huge", 0),
        ("huge", 1),
        ("small", 9),
        ("huge", 2),
        ("huge", 3),
    ]


def test_a_waiter_that_is_cancelled_as_it_gets_its_slot_passes_it_on():
    async def served():
        slots = Slots(1)
        await slots.acquire("job", (0, 0))
        first, second = (asyncio.create_task(slots.acquire("job", (0, n))) for n in (1, 2))
        await asyncio.sleep(0)
        slots.release()
        first.cancel()
        await asyncio.wait([first, second], timeout=5)
        return first.cancelled(), second.done()

    assert asyncio.run(served()) == (True, True)
