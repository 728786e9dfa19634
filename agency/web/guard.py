"""Before any route: the Host and Origin checks. After it: the headers that bind a browser."""

from collections.abc import Sequence
from urllib.parse import urlsplit

from fastapi import Request
from starlette.datastructures import MutableHeaders
from starlette.routing import BaseRoute, Match
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from agency.operations.probes import LOOPBACK
from agency.web.errors import answer
from agency.web.refusal import Refusal

READING = ("GET", "HEAD", "OPTIONS")
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; object-src 'none'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Guard:
    def __init__(self, app: ASGIApp, web_url: str | None, probes: Sequence[BaseRoute]) -> None:
        """Monitors call `probes` by whatever address they have."""
        self._app, self._probes = app, probes
        self._public = _place(web_url) if web_url else None
        self._hosts = {*LOOPBACK, self._public[0]} if self._public else set(LOOPBACK)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        app = self._app
        if scope["type"] == "http" and (refusal := self._refusal(Request(scope))):
            app = await answer(Request(scope), refusal)
        await app(scope, receive, with_headers)

    def _refusal(self, request: Request) -> Refusal | None:
        own = _place(f"{request.scope['scheme']}://{request.headers.get('Host', '')}")
        if not (own and own[0] in self._hosts) and not self._is_probe(request):
            message = "This server does not go by that name. Set AGENCY_WEB_URL to its address."
            return Refusal(400, "wrong_host", message)
        origin = request.headers.get("Origin")
        if request.method in READING or origin is None:
            return None
        if _place(origin) not in {own, self._public} - {None}:
            message = (
                "A page of another site may change nothing here. Behind a proxy, set "
                "AGENCY_WEB_URL to the address that browsers use."
            )
            return Refusal(403, "wrong_origin", message)
        return None

    def _is_probe(self, request: Request) -> bool:
        return any(route.matches(dict(request.scope))[0] is Match.FULL for route in self._probes)


def _place(url: str) -> tuple[str, int] | None:
    """The host and the port."""
    try:
        parts = urlsplit(url)
        port = parts.port or (443 if parts.scheme == "https" else 80)
    except ValueError:
        return None
    return (parts.hostname, port) if parts.hostname and "@" not in parts.netloc else None
