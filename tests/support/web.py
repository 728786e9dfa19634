"""A real web server in the test's process, and clients that are signed in to it.

Import the fixture `site` into a test module. `site.operator`, `site.checker` and `site.viewer`
are browsers: they hold a cookie and send the CSRF token. `site.program()` sends a bearer token.
"""

import secrets
import socket
import threading
from contextlib import ExitStack, contextmanager
from functools import cached_property

import httpx2
import pytest
import uvicorn
from argon2 import PasswordHasher, profiles

from agency.local.stack import Need
from agency.settings import load_settings
from agency.store.web import accounts as stored
from agency.web import accounts
from agency.web.app import create_app
from tests.support.user import variables

PASSWORD = "correct horse battery"
_CHEAP_HASH = PasswordHasher.from_parameters(profiles.CHEAPEST).hash(PASSWORD)


class Site:
    def __init__(self, url, app, cleanup):
        self.url, self.app, self.system = url, app, app.state.system
        self._cleanup = cleanup

    def account(self, level="operator"):
        """The name of a new account, whose password is PASSWORD."""
        name = f"{level}-{secrets.token_hex(3)}"
        self.system.do(stored.add, name, level, _CHEAP_HASH)
        self._cleanup.callback(self.system.do, stored.remove, name)
        return name

    def stranger(self):
        client = httpx2.Client(base_url=self.url, timeout=120, trust_env=False, verify=False)
        self._cleanup.callback(client.close)
        return client

    def browser(self, level="operator"):
        """Its account is in its `name`."""
        client = self.stranger()
        client.name = self.account(level)
        reply = client.post("/api/session", json={"name": client.name, "password": PASSWORD})
        client.headers["X-CSRF-Token"] = reply.raise_for_status().json()["csrf_token"]
        return client

    def program(self, level="operator"):
        client = self.stranger()
        client.name = self.account(level)
        client.headers["Authorization"] = f"Bearer {accounts.new_token(self.system, client.name)}"
        return client

    operator = cached_property(lambda self: self.browser("operator"))
    checker = cached_property(lambda self: self.browser("checker"))
    viewer = cached_property(lambda self: self.browser("viewer"))


@contextmanager
def serving(user, **changes):
    """A Site on the user's stack, with the user's model. Keyword arguments override settings."""
    given = load_settings(variables(**user.settings | changes), user.folder / "agency.toml")
    with ExitStack() as cleanup:
        reachable = cleanup.enter_context(user.stack.use(Need.DATABASE))
        urls = {"database_url": reachable.database_url, "broker_url": reachable.broker_url}
        app = create_app(given.model_copy(update=urls))
        listener = cleanup.enter_context(socket.create_server(("127.0.0.1", 0)))
        config = uvicorn.Config(app, log_config=None, ws="none", timeout_graceful_shutdown=1)
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        cleanup.callback(thread.join)
        cleanup.callback(setattr, server, "should_exit", True)
        yield Site(f"http://127.0.0.1:{listener.getsockname()[1]}", app, cleanup)


@pytest.fixture
def site(user):
    with serving(user) as served:
        yield served
