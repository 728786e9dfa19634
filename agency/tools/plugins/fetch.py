"""Reading a page or a file from a host that the user lists."""

import asyncio
from dataclasses import replace
from pathlib import PurePosixPath

from yarl import URL

from agency.documents import Readers, Unreadable
from agency.flow.tools import ToolSpec
from agency.settings import Settings
from agency.tools import web
from agency.tools.found import Found, page_from
from agency.tools.tool import OFFSET, TEXT, Call, Tool, ToolError, arguments, configured

_REDIRECTS = 5
_MOVED = (301, 302, 303, 307, 308)
_SUFFIXES = {
    "text/html": ".html",
    "application/xhtml+xml": ".html",
    "text/csv": ".csv",
    "text/markdown": ".md",
    "application/json": ".txt",
}


class Fetch(Tool):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._allowed = configured(settings.tools.fetch, "fetch", 'hosts = ["example.com"]')
        self._readers = Readers(settings.tools.timeout)

    def describe(self) -> ToolSpec:
        return ToolSpec(
            description=f"Read a web page or file from {', '.join(self._allowed.hosts)}.",
            arguments=arguments({"url": TEXT}, {"start": OFFSET}),
            only_reads=True,
        )

    async def run(self, call: Call) -> Found:
        name, content = await self._download(call.arguments["url"])
        try:
            document = await self._readers.read(name, content)
        except Unreadable as error:
            raise ToolError(f"It cannot be read ({error.code}). Try another URL.") from None
        whole = await asyncio.to_thread(Found.of_document, document)
        start = call.arguments.get("start", 0)
        found = page_from(start, whole.passages, len(whole.text), call.most_tokens)
        if found.error:
            return found
        unread = "; ".join(document.warnings) if document.incomplete else ""
        return replace(found, text=whole.text).remarking(f"{whole.remark} {unread}".strip())

    async def close(self) -> None:
        await asyncio.to_thread(self._readers.close)

    async def _download(self, address: str) -> tuple[str, bytes]:
        url = URL()
        for hop in range(_REDIRECTS + 1):
            url = self._checked(url, address, "It redirects to" if hop else "You asked for")
            async with web.request("GET", url) as response:
                if response.status not in _MOVED or "Location" not in response.headers:
                    suffix = _SUFFIXES.get(response.content_type, PurePosixPath(url.path).suffix)
                    return f"page{suffix}", await web.body(response, self._allowed.megabytes)
                address = response.headers["Location"]
        raise ToolError(f"It redirects more than {_REDIRECTS} times. Try another URL.")

    def _checked(self, base: URL, address: str, lead: str) -> URL:
        """The very object that was checked is requested, so that no second parser can differ."""
        try:
            url = base.join(URL(address.strip()))
            if is_listed(url, self._allowed.hosts):
                return url
        except ValueError:
            pass
        raise ToolError(
            f"{lead} {address[:200]}, which is not allowed. Give an http:// or https:// URL, "
            f"with no user name, on one of these hosts: {', '.join(self._allowed.hosts)}."
        )


def is_listed(url: URL, hosts: list[str]) -> bool:
    """A host that is listed with no port is reached only on its scheme's own."""
    if url.scheme not in ("http", "https") or not url.raw_host or "@" in url.raw_authority:
        return False
    for host in hosts:
        listed = URL(f"{url.scheme}://{host.removeprefix('*.')}")
        below = host.startswith("*.") and url.raw_host.endswith(f".{listed.raw_host}")
        if url.port == listed.port and (below or url.raw_host == listed.raw_host):
            return True
    return False


PLUGIN = Fetch
