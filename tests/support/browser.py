"""A real Chromium on a Site. Import all of this module's fixtures into a test module."""

import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from filelock import FileLock
from playwright.sync_api import expect, sync_playwright

from tests.support.web import PASSWORD, site

__all__ = ["chromium", "site", "visit"]

expect.set_options(timeout=60_000)


def _program(playwright):
    """The Chromium on PATH. With none, root gets Debian's, and anyone else Playwright's own."""
    own = playwright.chromium.executable_path
    with FileLock(Path(tempfile.gettempdir(), f"agency-chromium-{os.getuid()}.lock")):
        if not (shutil.which("chromium") or Path(own).exists()):
            if os.getuid() == 0 and shutil.which("apt-get"):
                _install("apt-get", "update")
                _install("apt-get", "install", "--yes", "--no-install-recommends", "chromium")
            else:
                _install(sys.executable, "-m", "playwright", "install", "chromium")
    return shutil.which("chromium") or own


def _install(*command):
    environment = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
    ran = subprocess.run(command, env=environment, capture_output=True, text=True)
    if ran.returncode:
        pytest.fail(
            f"These tests need Chromium, and `{' '.join(command)}` failed. Put a `chromium` on "
            f"PATH.\n{ran.stdout[-1000:]}{ran.stderr[-1000:]}",
            pytrace=False,
        )


# Not for the session: while Playwright runs, no other test in its thread can start an event loop.
@pytest.fixture(scope="module")
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=_program(playwright))


@pytest.fixture
def visit(chromium, site):
    with visiting(chromium, site) as opened:
        yield opened


@contextmanager
def visiting(chromium, site):
    """Opens a page as a new account, whose name is the page's `account`. None stays signed out.

    The test fails if a script throws, if the security policy blocks anything, or if a page asks
    another host for something.
    """
    contexts, faults = [], []

    def on_request(request):
        if not request.url.startswith(site.url):
            faults.append(f"Loaded {request.url}")

    def on_message(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    def opened(path, level="operator", **options):
        contexts.append(context := chromium.new_context(base_url=site.url, **options))
        context.set_default_timeout(60_000)
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("request", on_request)
        page.on("console", on_message)
        page.on("dialog", lambda dialog: dialog.accept())
        if level:
            page.account = site.account(level)
            context.request.post("/api/session", data={"name": page.account, "password": PASSWORD})
        page.goto(path)
        return page

    yield opened
    for context in contexts:
        context.close()
    assert not faults
