import asyncio

from agency.engine.batching import Batcher


def test_one_bad_item_fails_alone():
    async def answers():
        batcher = Batcher(lambda items: [12 // item for item in items])
        return await asyncio.gather(*map(batcher.submit, [1, 2, 0, 3, 4]), return_exceptions=True)

    found = asyncio.run(answers())

    assert isinstance(found.pop(2), ZeroDivisionError)
    assert found == [12, 6, 4, 3]
