"""A small MCP server. With a socket's number as its argument, it serves HTTP there."""

import asyncio
import os
import socket
import sys
from pathlib import Path

import uvicorn
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

shop = MCPServer("shop")


@shop.tool(annotations=ToolAnnotations(read_only_hint=True))
def price(item: str) -> str:
    """Look up an item's price.

    More detail than a prompt needs.
    """
    if item != "tea":
        raise ToolError("We sell only tea.")
    return "Tea costs 4 euros."


@shop.tool()
async def order(item: str) -> str:
    """Order an item. It takes as long as the file `busy` is there."""
    with Path("orders.txt").open("a") as orders:
        print(item, file=orders)
    while Path("busy").exists():
        await asyncio.sleep(0.02)
    return f"The {item} is ordered."


@shop.tool()
def variables() -> list[str]:
    return [f"{name}={value}" for name, value in os.environ.items()]


@shop.tool()
def crash() -> str:
    os._exit(1)


def guarded(app):
    async def check(scope, receive, send):
        if scope["type"] != "http" or (b"authorization", b"Bearer shop-key") in scope["headers"]:
            return await app(scope, receive, send)
        await send({"type": "http.response.start", "status": 401})
        return await send({"type": "http.response.body"})

    return check


if __name__ == "__main__":
    if sys.argv[1:]:
        config = uvicorn.Config(guarded(shop.streamable_http_app()), log_level="critical")
        uvicorn.Server(config).run([socket.socket(fileno=int(sys.argv[1]))])
    else:
        shop.run()
