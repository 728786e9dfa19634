"""One attempt at one call. Retries, waits and budgets are the caller's."""

import asyncio
import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import aiohttp
import orjson
from yarl import URL

from agency.errors import AgencyError
from agency.models.failures import classify, quote
from agency.models.model import Model
from agency.models.network import host_of, proxy_for
from agency.models.request import CallFailed, Failure, Reply, Request
from agency.models.truncation import check_prompt_was_read
from agency.models.wire import WRONG_SHAPE, Provider
from agency.settings import LOCAL, Endpoint
from agency.teams import plugins

MAX_REPLY_BYTES = 4 * 2**20
CONNECT_SECONDS = 30
KEEP_ALIVE_SECONDS = 4
"""Less than the five after which many servers close an idle connection under a new request."""


@dataclass(frozen=True, slots=True)
class _Route:
    """What is worked out once for a model."""

    url: URL
    proxy: str | None
    timeout: aiohttp.ClientTimeout


class Client:
    """Create it inside the running loop."""

    def __init__(self) -> None:
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=KEEP_ALIVE_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={"Content-Type": "application/json"},
        )
        self._routes: dict[tuple[str, float], _Route] = {}

    async def complete(self, model: Model, key: str | None, request: Request) -> Reply:
        """Raises only CallFailed."""
        provider, payload = provider_of(model), encode(model, request)
        try:
            route = self._route(provider.address(model.url, model.name), model.timeout)
            async with (
                asyncio.timeout(model.timeout),
                self._session.post(
                    route.url,
                    data=payload,
                    headers=provider.headers(key),
                    proxy=route.proxy,
                    timeout=route.timeout,
                    allow_redirects=False,
                ) as response,
            ):
                data = await _read(response, model)
        except (aiohttp.ClientError, OSError, ValueError) as error:
            raise transport_failure(error, model, key) from None
        body = json_or_text(data)
        if response.status != 200 or (isinstance(body, dict) and body.get("error")):
            raise classify(model, key, response.status, response.headers, body)
        try:
            reply = provider.decode(body, request)
        except WRONG_SHAPE:
            sent = quote(data.decode(errors="replace"), key)
            message = f"{host_of(model.url)} sent something other than a model's reply: {sent}"
            raise CallFailed(Failure.TRANSIENT, message, maybe_billed=True) from None
        check_prompt_was_read(model, request, reply.usage)
        return reply

    async def close(self) -> None:
        await self._session.close()

    def _route(self, url: str, deadline: float) -> _Route:
        if not (route := self._routes.get((url, deadline))):
            # Connecting gives up first, so that a call that was never sent is known as such.
            timeout = aiohttp.ClientTimeout(connect=min(CONNECT_SECONDS, deadline / 2))
            route = self._routes[url, deadline] = _Route(URL(url), proxy_for(url), timeout)
        return route


def provider_of(model: Model) -> Provider:
    try:
        provider: Provider = plugins.plugin(plugins.PROVIDERS, model.quirks.provider)
    except AgencyError as error:  # The machine that submitted the job had it.
        raise CallFailed(Failure.ACCOUNT, str(error)) from None
    return provider


def encode(model: Model, request: Request) -> bytes:
    try:
        return provider_of(model).encode(model, request)
    except orjson.JSONEncodeError:
        raise CallFailed(Failure.REJECTED, "The prompt is not valid Unicode.") from None


def addressed(model: Model, endpoints: Mapping[str, Endpoint]) -> tuple[Model, str | None]:
    """The model with its key, which goes only to the URL that it was set for."""
    endpoint = endpoints.get(model.alias)
    if endpoint and model.alias == LOCAL:  # Its port may have changed since the job began.
        model = model.model_copy(update={"url": endpoint.url})
    return model, endpoint.key if endpoint and endpoint.url == model.url else None


async def _read(response: aiohttp.ClientResponse, model: Model) -> bytearray:
    data = bytearray()
    while chunk := await response.content.readany():
        data += chunk
        if len(data) > MAX_REPLY_BYTES:
            message = f"{host_of(model.url)} sent a reply of over {MAX_REPLY_BYTES >> 20} MiB."
            raise CallFailed(Failure.TRANSIENT, message, maybe_billed=True)
    return data


def json_or_text(data: bytes | bytearray) -> Any:
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError:
        text = data.decode(errors="replace")
    try:
        return json.loads(text)  # It takes the half of an emoji that orjson refuses.
    except (ValueError, RecursionError):
        return text


def transport_failure(error: Exception, model: Model, key: str | None) -> CallFailed:
    host = host_of(model.url)
    match error:
        case aiohttp.ClientSSLError():
            cause = quote(str(error), key)
            advice = "check the URL, or name your certificate authority in SSL_CERT_FILE"
            return CallFailed(Failure.ACCOUNT, f"No secure connection to {host}: {advice}. {cause}")
        case aiohttp.ClientHttpProxyError(status=status):
            # The error's own text holds the proxy's password.
            failure = Failure.UNAVAILABLE if status >= 500 else Failure.ACCOUNT
            return CallFailed(failure, f"The proxy did not connect to {host} (HTTP {status}).")
        case aiohttp.ClientConnectorError() | aiohttp.ConnectionTimeoutError():
            cause = quote(str(error), key)
            return CallFailed(Failure.UNAVAILABLE, f"{host} cannot be reached. {cause}")
        case TimeoutError():
            message = f"{host} did not answer within {model.timeout:g} s (AGENCY_TIMEOUT)."
        case ValueError():
            advice = "check the URL, the key and the proxy variables for stray characters"
            return CallFailed(Failure.ACCOUNT, f"No request to {host} can be made: {advice}.")
        case _:
            message = f"{host} hung up before its reply was complete ({type(error).__name__})."
    return CallFailed(Failure.TRANSIENT, message, maybe_billed=True)
