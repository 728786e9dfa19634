"""Take alerts to the log, and the outbox to the webhook. Any number of processes may do so."""

import asyncio
import hmac
import html
import logging
import time
from datetime import UTC, datetime, timedelta

import aiohttp
import orjson
from pydantic import SecretStr

from agency.jobs.system import System
from agency.models.network import proxy_for
from agency.store.operations import alerts, outbox
from agency.store.operations.outbox import Event

TIMEOUT = 10
LEASE = timedelta(seconds=3 * TIMEOUT)
LONGEST_WAIT = 900
GIVE_UP_AFTER = timedelta(days=3)
ATTEMPTS_BEFORE_ALERT = 6
HURRIED_ATTEMPTS, HURRIED_PAUSE = 3, 0.5

log = logging.getLogger(__name__)


def log_alerts(system: System) -> None:
    for alert in system.do(alerts.take_unlogged):
        about = {"alert": alert.id, "kind": alert.kind}
        log.warning("Alert %d (%s): %s", alert.id, alert.kind, alert.message, extra=about)


def deliver(system: System) -> int:
    """Send what is due, until the receiver refuses one. Returns how many it took."""
    url, delivered = system.settings.webhook_url, 0
    if not url:
        return 0
    system.do(outbox.subscribe)
    while event := system.do(outbox.claim, LEASE):
        if datetime.now(UTC) - event.at > GIVE_UP_AFTER:
            log.warning("The webhook's event %s is too old, and is dropped.", event.id)
        elif trouble := asyncio.run(_post(url, system.settings.webhook_secret, event)):
            _postpone(system, event, trouble)
            break
        else:
            delivered += 1
        system.do(outbox.remove, event)
    return delivered


def flush(system: System, since: datetime) -> int:
    """Before a stack stops: try recent events a few times at once. Returns how many are left."""
    deadline = time.monotonic() + TIMEOUT
    while time.monotonic() < deadline and system.do(outbox.hurry, since, HURRIED_ATTEMPTS):
        if not deliver(system):
            time.sleep(HURRIED_PAUSE)
    return system.do(outbox.waiting, since)


def _postpone(system: System, event: Event, trouble: str) -> None:
    wait = min(system.settings.retry_seconds * 2 ** min(event.attempts - 1, 20), LONGEST_WAIT)
    system.do(outbox.postpone, event, timedelta(seconds=wait))
    log.warning("The webhook %s. Event %s will be sent again.", trouble, event.id)
    if event.attempts >= ATTEMPTS_BEFORE_ALERT:
        message = (
            f"The webhook {trouble}, at attempt {event.attempts}. Check AGENCY_WEBHOOK_URL. "
            f"Each event is tried for {GIVE_UP_AFTER.days} days."
        )
        system.do(alerts.raise_once, "webhook_failing", f"{datetime.now(UTC):%F}", message)


async def _post(url: SecretStr, secret: SecretStr | None, event: Event) -> str | None:
    """What went wrong, in words that hold no part of the URL."""
    body = orjson.dumps(
        {
            "id": event.id,
            "event": event.event,
            "at": event.at,
            # Chat tools read <...> as a link or a mention.
            "text": html.escape(event.message, quote=False),
            "data": event.facts,
        }
    )
    headers = {"Content-Type": "application/json", "X-Agency-Id": str(event.id)}
    if secret:
        signature = hmac.digest(secret.get_secret_value().encode(), body, "sha256")
        headers["X-Agency-Signature"] = f"sha256={signature.hex()}"
    address = url.get_secret_value()
    try:
        async with aiohttp.request(
            "POST",
            address,
            data=body,
            headers=headers,
            allow_redirects=False,
            proxy=proxy_for(address),
            timeout=aiohttp.ClientTimeout(total=TIMEOUT),
        ) as response:
            return None if 200 <= response.status < 300 else f"answered {response.status}"
    except (aiohttp.ClientError, OSError, ValueError) as error:
        return f"gave no answer ({type(error).__name__})"
