"""Running tools as a worker does, and a web server for them to talk to."""

import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import uvloop

from agency.documents import read_document
from agency.models.tokens import estimate_tokens
from agency.settings import Settings
from agency.tools import Toolbox, describe


def ask_all(tools, calls, most_tokens=2000, database=None, job="job"):
    """One toolbox runs the (name, arguments) in turn. What every result promises is checked."""
    settings = Settings(tools=tools)
    specs = describe({name for name, _ in calls}, settings)

    async def run():
        box = Toolbox(settings, database)
        try:
            return [
                await box.run(job, name, specs[name], each, most_tokens) for name, each in calls
            ]
        finally:
            await box.close()

    results = uvloop.run(run())
    for found in results:
        assert sum(estimate_tokens(each.text) for each in found.passages) <= most_tokens
        if found.text:
            assert read_document("x.txt", found.text.encode()).text == found.text
            assert all(found.text[p.start : p.end] == p.text for p in found.passages)
    return results


def ask(tools, name, most_tokens=2000, database=None, job="job", **arguments):
    return ask_all(tools, [(name, arguments)], most_tokens, database, job)[0]


def texts(found):
    assert found.error is None, found.error
    return [each.text for each in found.passages]


class Site:
    """`pages` maps a path to (status, headers, body), or to a function of the request."""

    def __init__(self):
        self.pages = pages = {}
        self.requests = requests = []

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                requests.append(self)
                page = pages.get(self.path.partition("?")[0], (404, {}, b""))
                status, headers, body = page(self) if callable(page) else page
                self.send_response(status)
                for header in headers.items():
                    self.send_header(*header)
                with suppress(ConnectionError):  # The tool may have given up.
                    self.end_headers()
                    self.wfile.write(body)

            do_POST = do_GET

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.host = f"127.0.0.1:{self._server.server_port}"
        self.url = f"http://{self.host}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
