"""Serve the application until a signal stops it."""

import socket

import uvicorn

from agency.errors import AgencyError
from agency.jobs.system import System
from agency.settings import Settings
from agency.store.web.accounts import listed
from agency.web import accounts
from agency.web.app import create_app

FIRST_ACCOUNT = "admin"
DRAIN_SECONDS = 5
"""A stream of results would otherwise hold the server up until its job ended."""


def serve(settings: Settings, host: str, port: int) -> None:
    """It logs through the root logger."""
    app = create_app(settings)
    _see_to_an_account(app.state.system)
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        raise AgencyError(f"Cannot listen on {host}:{port}: {error}. Choose another.") from None
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=DRAIN_SECONDS,
    )
    uvicorn.Server(config).run([listener])


def _see_to_an_account(system: System) -> None:
    if system.do(listed):
        return
    if not (password := system.settings.web_password):
        raise AgencyError(
            "No one could sign in, because there is no account. Add one with `agency account add "
            f"NAME --level operator`, or set AGENCY_WEB_PASSWORD for one named {FIRST_ACCOUNT}."
        )
    try:
        accounts.add(system, FIRST_ACCOUNT, "operator", password.get_secret_value())
    except AgencyError as error:
        raise AgencyError(f"AGENCY_WEB_PASSWORD: {error}") from None
