"""The tools of an MCP server, over stdio or streamable HTTP."""

import asyncio
import json
import logging
import os
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import httpx2
from mcp import Client, MCPError, StdioServerParameters, stdio_client, types
from mcp.client.streamable_http import streamable_http_client

from agency.errors import AgencyError
from agency.flow.tools import ToolSpec
from agency.models.network import proxy_for
from agency.settings.tools import McpServer
from agency.tools.found import Found, plain
from agency.tools.tool import Call, ToolError

_DESCRIPTION_CHARACTERS = 300
_SESSION_LOST = (types.CONNECTION_CLOSED, types.INVALID_REQUEST)

# These would log URLs and a server's own words, and either may hold a key.
for _name in ("mcp", "client", "httpx2"):
    logging.getLogger(_name).setLevel(logging.CRITICAL)


def offer(name: str, server: McpServer, seconds: float) -> dict[str, ToolSpec]:
    """The server's tools, by their full names."""

    async def listed() -> list[types.Tool]:
        async with asyncio.timeout(seconds), _connected(server) as client:
            page = await client.list_tools()
            tools = page.tools
            while page.next_cursor:
                page = await client.list_tools(cursor=page.next_cursor)
                tools = tools + page.tools
            return tools

    try:
        tools = asyncio.run(listed())
    except Exception as error:
        check = "Run its command by hand" if server.command else "Check its url and key"
        raise AgencyError(f"{_failure(name, error)} {check}: see [tools.mcp.{name}].") from None
    return {f"{name}.{tool.name}": _spec(tool) for tool in tools}


class Server:
    """One session, opened by the first call and again after it is lost. No call is repeated."""

    def __init__(self, name: str, settings: McpServer) -> None:
        self._name = name
        self._settings = settings
        self._session: _Session | None = None
        self._holders: set[asyncio.Task[None]] = set()

    async def run(self, call: Call) -> Found:
        if not self._session or self._session.ended.is_set():
            self._session = _Session(self._settings)
            self._holders = {each for each in self._holders if not each.done()}
            self._holders.add(self._session.holder)
        session = self._session
        client = await session.client(self._name)
        try:
            result = await client.call_tool(call.name.partition(".")[2], call.arguments)
        except MCPError as error:
            if error.code not in _SESSION_LOST:
                raise ToolError(error.message) from None
            session.ended.set()
            raise ToolError(f"{_failure(self._name, error)} The call may have run.") from None
        return await asyncio.to_thread(_found, result)

    async def close(self) -> None:
        if self._session:
            self._session.end()
        await asyncio.gather(*self._holders, return_exceptions=True)


class _Session:
    """The SDK must open and close a session in the same task, so one is kept for that."""

    def __init__(self, settings: McpServer) -> None:
        self.ended = asyncio.Event()
        self._opened: asyncio.Future[Client | Exception] = asyncio.Future()
        self.holder = asyncio.create_task(self._hold(settings))

    async def client(self, name: str) -> Client:
        try:
            opened = await asyncio.shield(self._opened)
        except asyncio.CancelledError:
            if not self._opened.done():  # A server that never answers gets a new start.
                self.end()
            raise
        if isinstance(opened, Exception):
            raise ToolError(_failure(name, opened))
        return opened

    def end(self) -> None:
        self.ended.set()
        if not self._opened.done():
            self._opened.set_result(TimeoutError())
            self.holder.cancel()

    async def _hold(self, settings: McpServer) -> None:
        try:
            async with _connected(settings) as client:
                self._opened.set_result(client)
                await self.ended.wait()
        except Exception as error:
            if not self._opened.done():
                self._opened.set_result(error)
        finally:
            self.ended.set()


@asynccontextmanager
async def _connected(server: McpServer) -> AsyncIterator[Client]:
    if server.url:
        url = server.url.get_secret_value()
        headers = {key: value.get_secret_value().strip() for key, value in server.headers.items()}
        if server.api_key:
            headers["Authorization"] = f"Bearer {server.api_key.get_secret_value().strip()}"
        route = httpx2.AsyncHTTPTransport(proxy=proxy_for(url))
        async with (
            httpx2.AsyncClient(headers=headers, timeout=None, transport=route) as http,
            Client(streamable_http_client(url, http_client=http)) as client,
        ):
            yield client
        return
    # Beside `env`, the SDK passes on only HOME, LOGNAME, PATH, SHELL, TERM and USER.
    program = StdioServerParameters(
        command=server.command[0],
        args=server.command[1:],
        env={key: value.get_secret_value() for key, value in server.env.items()},
        cwd=server.folder,
    )
    with Path(os.devnull).open("w") as nowhere:
        async with Client(stdio_client(program, nowhere)) as client:
            yield client


def _spec(tool: types.Tool) -> ToolSpec:
    opening = re.split(r"\n\s*\n", plain(tool.description or tool.name).strip())[0]
    return ToolSpec(
        description=" ".join(opening.split())[:_DESCRIPTION_CHARACTERS],
        arguments=tool.input_schema,
        only_reads=bool(tool.annotations and tool.annotations.read_only_hint),
    )


def _found(result: types.CallToolResult) -> Found:
    parts = [
        each.resource if isinstance(each, types.EmbeddedResource) else each
        for each in result.content
    ]
    texts = [p.text for p in parts if isinstance(p, types.TextContent | types.TextResourceContents)]
    left_out = len(parts) - len(texts)
    if not texts and result.structured_content:
        texts = [json.dumps(result.structured_content, ensure_ascii=False)]
    if result.is_error:
        return Found(error=" ".join(texts).strip() or "The tool failed, and gave no cause.")
    remark = f"{left_out} part(s) that are not text were left out." if left_out else ""
    return Found.of_records(texts).remarking(remark)


def _failure(name: str, error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    said = getattr(error, "message", None) or getattr(error, "strerror", None)
    return f"The MCP server {name} does not answer ({said or type(error).__name__})."
