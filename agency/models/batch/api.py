"""What the batch APIs have in common. Every method raises only CallFailed."""

from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from typing import IO, Any, ClassVar, Self

import aiohttp

from agency.models.client import CONNECT_SECONDS, json_or_text, provider_of, transport_failure
from agency.models.failures import classify
from agency.models.model import Model
from agency.models.network import host_of, proxy_for
from agency.models.replies import ReplySchema
from agency.models.request import CallFailed, Failure, Reply, Request
from agency.models.wire import WRONG_SHAPE

LONGEST_TRANSFER = 3600
ITEM_BYTES = 160
"""More than what either provider wraps around one request's body."""

Result = Reply | CallFailed
_UNKNOWN_REQUEST = Request("", "", ReplySchema("any", {"type": "object"}), 1, 0)


class NotFound(CallFailed):
    """No such batch or file, or no batch API at all."""


@dataclass(frozen=True, slots=True)
class Remote:
    """A batch as its provider describes it."""

    id: str
    created: float
    """By the provider's clock."""
    ended: bool
    stopping: bool
    requests: int
    succeeded: int
    results: Sequence[str]
    leftovers: Sequence[str]
    """Both as URLs: to read, and to delete afterwards."""
    mark: str | None = None
    refusal: CallFailed | None = None
    """Why none of it was run."""
    token_limit: int = 0
    """Of the account's queue, where the refusal names it."""


class BatchApi(ABC):
    """Use it with `async with`. A mark is our name for a batch, and begins each of its ids."""

    MOST_REQUESTS: ClassVar[int]
    MOST_BYTES: ClassVar[int]
    OPENING: ClassVar[bytes] = b""
    SEPARATOR: ClassVar[bytes]
    CLOSING: ClassVar[bytes]
    CURSOR: ClassVar[str]

    def __init__(self, model: Model, key: str | None) -> None:
        self._model, self._key = model, key
        self._provider = provider_of(model)

    async def __aenter__(self) -> Self:
        self._session = aiohttp.ClientSession(
            headers=self._provider.headers(self._key),
            proxy=proxy_for(self._model.url),
            cookie_jar=aiohttp.DummyCookieJar(),
            connector=aiohttp.TCPConnector(force_close=True),
            timeout=aiohttp.ClientTimeout(
                total=LONGEST_TRANSFER, connect=CONNECT_SECONDS, sock_read=self._model.timeout
            ),
        )
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()

    @abstractmethod
    def item(self, custom_id: str, body: bytes) -> bytes:
        """One request, as it stands in the file that `create` takes."""

    @abstractmethod
    async def create(self, mark: str, file: IO[bytes]) -> Remote: ...

    @abstractmethod
    async def is_ours(self, remote: Remote, mark: str, requests: int) -> bool | None:
        """None if that cannot be told yet."""

    @abstractmethod
    async def discard(self, mark: str) -> None:
        """Remove what was uploaded for a batch that was never created."""

    async def look(self, remote_id: str) -> Remote:
        return self._remote(await self._json("GET", f"{self._url}/{remote_id}"))

    async def cancel(self, remote_id: str) -> None:
        await self._json("POST", f"{self._url}/{remote_id}/cancel")

    async def latest(self) -> float:
        """When the account's newest batch was created."""
        page, _ = await self._page({"limit": "1"})
        return page[0].created if page else 0

    async def since(self, created: float) -> list[Remote]:
        found: list[Remote] = []
        query = {"limit": "100"}
        while True:
            page, has_more = await self._page(query)
            found += (remote for remote in page if remote.created >= created)
            if not (has_more and page and page[-1].created >= created):
                return found
            query[self.CURSOR] = page[-1].id

    async def results(self, remote: Remote) -> AsyncGenerator[tuple[str, Result]]:
        """Each with its custom id, as they arrive. A line that cannot be read is left out."""
        for url in remote.results:
            async with self._exchange("GET", url) as response:
                async for line in lines(response.content.iter_any()):
                    item = json_or_text(line)
                    try:
                        result = str(item["custom_id"]), self._result(item)
                    except WRONG_SHAPE:
                        continue
                    yield result

    async def delete(self, urls: Sequence[str]) -> None:
        for url in urls:
            with suppress(NotFound):
                await self._json("DELETE", url)

    @property
    @abstractmethod
    def _url(self) -> str: ...

    @abstractmethod
    def _described(self, batch: Any) -> Remote: ...

    @abstractmethod
    def _result(self, item: Any) -> Result: ...

    def _reply(self, body: Any) -> Result:
        if not body.get("usage"):  # The request is not at hand to guess from.
            message = f"{host_of(self._model.url)} sent a result without its usage."
            return CallFailed(Failure.TRANSIENT, message, maybe_billed=True)
        return self._provider.decode(body, _UNKNOWN_REQUEST)

    def _failure(self, status: int, body: Any) -> CallFailed:
        return classify(self._model, self._key, status, {}, body)

    def _not_run(self, why: str) -> CallFailed:
        message = f"{host_of(self._model.url)} did not run this request of its batch: {why}"
        return CallFailed(Failure.TRANSIENT, message)

    def _remote(self, batch: Any) -> Remote:
        with self._understanding():
            return self._described(batch)

    async def _page(self, query: dict[str, str]) -> tuple[list[Remote], bool]:
        page = await self._json("GET", self._url, params=query)
        with self._understanding():
            return list(map(self._described, page["data"])), bool(page.get("has_more"))

    @contextmanager
    def _understanding(self) -> Iterator[None]:
        try:
            yield
        except (*WRONG_SHAPE, ValueError):
            message = f"{host_of(self._model.url)} does not answer as a batch API does."
            raise CallFailed(Failure.TRANSIENT, message) from None

    async def _json(self, method: str, url: str, **options: Any) -> Any:
        async with self._exchange(method, url, **options) as response:
            return json_or_text(await response.read())

    @asynccontextmanager
    async def _exchange(
        self, method: str, url: str, **options: Any
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        model, key = self._model, self._key
        try:
            async with self._session.request(method, url, allow_redirects=False, **options) as got:
                if got.status in (404, 405, 501):
                    message = f"{url} was not found (HTTP {got.status})."
                    raise NotFound(Failure.ACCOUNT, message)
                if not 200 <= got.status < 300:
                    body = json_or_text(await got.read())
                    raise classify(model, key, got.status, got.headers, body)
                yield got
        except (aiohttp.ClientError, OSError, ValueError) as error:
            raise transport_failure(error, model, key) from None


async def lines(chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    """aiohttp's own reader refuses a long line."""
    rest = b""
    async for chunk in chunks:
        *whole, rest = (rest + chunk).split(b"\n")
        for line in filter(None, whole):
            yield line
    if rest:
        yield rest
