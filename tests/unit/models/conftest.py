import asyncio
import inspect
import socket
import threading

import pytest
from aiohttp import web

from agency.models.model import Model


class Server:
    """A scripted model server. An answer is a JSON value or a handler."""

    def __init__(self):
        self.answers = {}
        self.seen = []

    async def handle(self, request):
        body = await request.json() if request.can_read_body else None
        self.seen.append((request.path, request.headers, body))
        if request.path not in self.answers:
            return web.Response(status=404, text="404 page not found")
        answer = self.answers[request.path]
        if not callable(answer):
            return web.json_response(answer)
        response = answer(request)
        return await response if inspect.isawaitable(response) else response


@pytest.fixture
def server():
    scripted, loop = Server(), asyncio.new_event_loop()

    async def start():
        runner = web.ServerRunner(web.Server(scripted.handle, handler_cancellation=True))
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        return runner

    runner = loop.run_until_complete(start())
    scripted.root = f"http://127.0.0.1:{runner.addresses[0][1]}"
    scripted.url = f"{scripted.root}/v1"
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    yield scripted
    asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    loop.close()


@pytest.fixture
def dead_url():
    """A port that is ours and takes no connections."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}/v1"


@pytest.fixture
def make_model():
    def make(url="http://model.invalid/v1", **changes):
        fields = {"name": "small", "family": "generic", "context_tokens": 8192, "timeout": 20}
        return Model(alias="default", url=url, **fields | changes)

    return make
