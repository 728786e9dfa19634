"""Searching the web through an endpoint that the user names."""

import asyncio
import html
import re
from typing import Any

import orjson
from yarl import URL

from agency.flow.tools import ToolSpec
from agency.settings import Settings
from agency.tools import web
from agency.tools.found import Found
from agency.tools.tool import TEXT, Call, Tool, ToolError, arguments, configured

HITS = 8
_MEGABYTES = 5
_LISTS = ("results", "web", "webPages", "value", "organic", "organic_results", "items", "data")
_FIELDS = (
    ("title", "name"),
    ("url", "link", "href"),
    ("content", "snippet", "description", "text", "body"),
)
_HIGHLIGHT = re.compile(r"</?(?:b|strong|em|mark)>")


class WebSearch(Tool):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        example = 'url = "https://your-searxng/search?format=json"'
        self._endpoint = configured(settings.tools.web_search, "web_search", example)

    def describe(self) -> ToolSpec:
        return ToolSpec(
            description="Search the web for titles, addresses and snippets.",
            arguments=arguments({"query": TEXT | {"maxLength": 2000}}),
            only_reads=True,
        )

    async def run(self, call: Call) -> Found:
        endpoint = self._endpoint
        url = URL(endpoint.url.get_secret_value())
        asked = {endpoint.query_field: call.arguments["query"]}
        headers = {"Accept": "application/json"}
        if endpoint.api_key:
            scheme = "Bearer " if endpoint.key_header.lower() == "authorization" else ""
            headers[endpoint.key_header] = scheme + endpoint.api_key.get_secret_value().strip()
        url, sent = (url.update_query(asked), None) if endpoint.method == "GET" else (url, asked)
        async with web.request(endpoint.method, url, json=sent, headers=headers) as response:
            content = await web.body(response, _MEGABYTES)
        return await asyncio.to_thread(read_hits, content)


def read_hits(content: bytes) -> Found:
    try:
        hits = _hits(orjson.loads(content))
    except orjson.JSONDecodeError:
        hits = None
    records = [record for hit in hits or () if (record := _record(hit))]
    if hits is None or (hits and not records):
        raise ToolError("The search endpoint gave no JSON list of results. Use another tool.")
    if not records:
        return Found(remark="No match. Try other words.")
    more = f"Shows {HITS} of {len(records)} hits. Narrow the query for others."
    return Found.of_records(records[:HITS]).remarking(more if len(records) > HITS else "")


def _hits(answer: Any) -> list[Any] | None:
    if isinstance(answer, dict):
        lists = (_hits(answer[key]) for key in _LISTS if key in answer)
        return next((each for each in lists if each is not None), None)
    return answer if isinstance(answer, list) else None


def _record(hit: Any) -> str:
    if not isinstance(hit, dict):
        return ""
    title, url, snippet = (
        next((hit[key] for key in keys if isinstance(hit.get(key), str) and hit[key]), "")
        for keys in _FIELDS
    )
    return "\n".join(filter(None, (_words(title), url, _words(snippet))))


def _words(markup: str) -> str:
    return " ".join(html.unescape(_HIGHLIGHT.sub("", markup)).split())


PLUGIN = WebSearch
