"""Anthropic's Message Batches API: the requests are the body of one call."""

from contextlib import aclosing, suppress
from datetime import datetime
from typing import IO, Any
from urllib.parse import quote

import orjson

from agency.models.batch.api import BatchApi, NotFound, Remote, Result

STATUSES = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "rate_limit_error": 429,
    "overloaded_error": 529,
}
"""A result names only the type of its error."""


class AnthropicBatches(BatchApi):
    MOST_REQUESTS = 100_000
    MOST_BYTES = 256_000_000
    OPENING, SEPARATOR, CLOSING = b'{"requests":[', b",", b"]}"
    CURSOR = "after_id"

    def item(self, custom_id: str, body: bytes) -> bytes:
        return orjson.dumps({"custom_id": custom_id, "params": orjson.Fragment(body)})

    async def create(self, mark: str, file: IO[bytes]) -> Remote:
        headers = {"Content-Type": "application/json"}
        return self._remote(await self._json("POST", self._url, data=file, headers=headers))

    async def is_ours(self, remote: Remote, mark: str, requests: int) -> bool | None:
        """A batch has no metadata, so only the ids in its results are proof."""
        if remote.requests != requests:
            return False
        if not remote.ended:
            return None
        with suppress(NotFound):
            async with aclosing(self.results(remote)) as results:
                async for custom_id, _ in results:
                    return custom_id.startswith(mark)
        return False

    async def discard(self, mark: str) -> None:
        """Nothing is uploaded ahead of a batch."""

    @property
    def _url(self) -> str:
        return f"{self._provider.address(self._model.url, self._model.name)}/batches"

    def _described(self, batch: Any) -> Remote:
        remote_id, counts = quote(batch["id"], safe=""), batch["request_counts"]
        url = f"{self._url}/{remote_id}"
        return Remote(
            id=remote_id,
            created=datetime.fromisoformat(batch["created_at"]).timestamp(),
            ended=batch["processing_status"] == "ended",
            stopping=batch["processing_status"] == "canceling",
            requests=sum(counts.values()),
            succeeded=counts["succeeded"],
            # Not its `results_url`: the key goes only to the address that it was set for.
            results=[] if batch.get("archived_at") else [f"{url}/results"],
            leftovers=[url],
        )

    def _result(self, item: Any) -> Result:
        result = item["result"]
        if result["type"] == "succeeded":
            return self._reply(result["message"])
        if result["type"] == "errored":
            error = result["error"].get("error") or result["error"]
            return self._failure(STATUSES.get(error.get("type"), 500), {"error": error})
        return self._not_run("it expired." if result["type"] == "expired" else "it was cancelled.")
