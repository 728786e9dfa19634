"""What a server's error means, and how to tell the user without showing the key."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

from agency.models.model import Model
from agency.models.network import host_of
from agency.models.request import CallFailed, Failure
from agency.text import storable

QUOTED_CHARACTERS = 300
KEY_PIECE = 4
"""Providers echo as few as the last four characters of a key."""
LONGEST_RETRY_AFTER = 3600

_NO_MONEY = re.compile(
    r"insufficient[_ ](quota|balance|credits|funds)|credit[_ ]balance|spend[_ ]limit|arrearage"
    r"|billing_(error|hard_limit|not_active)|api usage limits|free ?tier ?only|budget_exceeded"
)
_WRONG_KEY = re.compile(r"(invalid|incorrect)[_ ]api[_ ]key|api key (is )?(not valid|expired)")
_NO_MODEL = re.compile(
    r"model[_ ]not[_ ](found|exist)|(invalid|unknown) model|not a valid model"
    r"|model \S+ (does not exist|not found)|supported api model names"
)
_TOO_LONG = re.compile(
    r"context[_ ](length|size|window|limit)|(prompt|input) is too long|range of input length"
    r"|maximum model length|request too large|input token count|reduce the length"
)
_WINDOW = re.compile(
    r"(?:maximum context length is|maximum model length of|context length (?:is only|of only)"
    r"|context size \(|input length should be \[1,|tokens >|context limit: \d+ \+ \d+ >) ?"
    r"(\d{3,8})\b"
)


def classify(
    model: Model, key: str | None, status: int, headers: Mapping[str, str], body: Any
) -> CallFailed:
    """`body` is the error's JSON, or its text."""
    message, codes = _read_error(body)
    if status == 200:
        # Gateways send 200 at once, and the upstream's status in the body.
        status = next((int(code) for code in codes if re.fullmatch(r"[45]\d\d", code)), 500)
    # A long message goes on to quote the prompt, which may hold any of these phrases.
    said = " ".join([*codes, message[: 2 * QUOTED_CHARACTERS]]).lower()
    failure, cause = _meaning(model, status, said)
    window = _WINDOW.search(said) if failure is Failure.TOO_LONG else None
    return CallFailed(
        failure,
        f"{host_of(model.url)} {cause} (HTTP {status}). {quote(message, key)}".rstrip(),
        retry_after=_retry_after(headers),
        maybe_billed=status in (504, 524),  # A gateway gave up on a model that may still answer.
        context_tokens=int(window[1]) if window else None,
    )


def _meaning(model: Model, status: int, said: str) -> tuple[Failure, str]:
    if status == 429 and (throttling := model.quirks.throttling) and re.search(throttling, said):
        return Failure.THROTTLED, "asks for fewer calls"
    if status == 402 or (status < 500 and _NO_MONEY.search(said)):
        return Failure.ACCOUNT, "says the account is out of money: add credit or raise its limit"
    if status == 429 and "request too large" not in said:
        return Failure.THROTTLED, "asks for fewer calls"
    if status == 401 or (status < 500 and _WRONG_KEY.search(said)):
        return Failure.ACCOUNT, "refused the key: check AGENCY_API_KEY or the model's api_key"
    if status == 413 or _TOO_LONG.search(said):
        return Failure.TOO_LONG, f"finds the prompt too long for {model.name}"
    if status in (403, 407) and not re.search("moderation|flagged", said):
        return Failure.ACCOUNT, f"denies access to {model.name}: check the key's permissions"
    if status in (404, 405, 410, 501) or (status < 500 and _NO_MODEL.search(said)):
        return Failure.ACCOUNT, f"does not serve {model.name} there: check the name and the URL"
    if 300 <= status < 400:
        return Failure.ACCOUNT, "redirects, which is never followed: set the URL to the final one"
    if status in (502, 503, 521, 522, 523, 529) or (status >= 500 and "overloaded" in said):
        return Failure.UNAVAILABLE, "is down or overloaded"
    if 400 <= status < 500 and status not in (408, 409):
        return Failure.REJECTED, "refused the request"
    return Failure.TRANSIENT, "failed to answer"


def _read_error(body: Any) -> tuple[str, list[str]]:
    """The message and the codes, from any of the shapes in use."""
    if isinstance(body, list) and body:
        body = body[0]
    error = body.get("error") or body if isinstance(body, dict) else body
    if not isinstance(error, dict):
        return _as_text(error), []
    details = error.get("details")
    detail_code = details.get("error_code") if isinstance(details, dict) else None
    given = (error.get("code"), error.get("type"), detail_code)
    codes = [_as_text(code)[:80] for code in given if code]
    return _as_text(error.get("message") or error.get("detail")) or " ".join(codes), codes


def _as_text(value: Any) -> str:
    try:
        return str(value or "")
    except RecursionError:
        return ""


def _retry_after(headers: Mapping[str, str]) -> float | None:
    seconds = -1.0
    given = headers.get("retry-after", "")
    with suppress(ValueError, OverflowError):
        seconds = max(0, parsedate_to_datetime(given).timestamp() - time.time())
    with suppress(ValueError):
        seconds = float(given)
    with suppress(ValueError):
        seconds = float(headers.get("retry-after-ms", "")) / 1000
    return min(seconds, LONGEST_RETRY_AFTER) if seconds >= 0 else None


def quote(text: str, key: str | None) -> str:
    """One short line of someone else's text, without any word that holds a piece of the key."""
    secret = key or ""
    size = min(KEY_PIECE, len(secret))
    pieces = {secret[start : start + size] for start in range(len(secret) - size + 1)} - {""}
    words = storable(text[: 4 * QUOTED_CHARACTERS]).split()
    line = " ".join("[key]" if any(piece in word for piece in pieces) else word for word in words)
    return "".join(filter(str.isprintable, line[:QUOTED_CHARACTERS]))
