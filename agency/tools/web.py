"""What the tools that use HTTP share."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import aiohttp
from yarl import URL

from agency.documents.limits import MEGABYTE
from agency.models.network import proxy_for
from agency.tools.tool import ToolError


@asynccontextmanager
async def request(method: str, url: URL, **options: Any) -> AsyncIterator[aiohttp.ClientResponse]:
    """One request, which follows no redirect and shares no cookie with another."""
    try:
        async with (
            aiohttp.ClientSession(timeout=aiohttp.ClientTimeout()) as session,
            session.request(
                method, url, allow_redirects=False, proxy=proxy_for(str(url)), **options
            ) as response,
        ):
            yield response
    except aiohttp.ClientError as error:
        # The error's own words may hold the whole URL, or a proxy's password.
        raise ToolError(f"{url.host} gave no usable answer ({type(error).__name__}).") from None


async def body(response: aiohttp.ClientResponse, megabytes: float) -> bytes:
    if not 200 <= response.status < 300:
        raise ToolError(f"{response.url.host} answered {response.status} {response.reason}.")
    content = bytearray()
    async for piece in response.content.iter_any():
        content += piece
        if max(len(content), response.content_length or 0) > megabytes * MEGABYTE:
            raise ToolError(f"The answer is larger than {megabytes:g} MB. Ask for something else.")
    return bytes(content)
