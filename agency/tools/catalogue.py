"""Which tools there are."""

from collections.abc import Collection

from agency.errors import AgencyError
from agency.flow.tools import ToolSpec
from agency.settings import Settings
from agency.settings.tools import McpServer
from agency.teams import plugins
from agency.tools.masking import Mask
from agency.tools.tool import Tool, configured


def describe(names: Collection[str], settings: Settings) -> dict[str, ToolSpec]:
    """`SERVER.TOOL` is a tool of an MCP server, and `SERVER.*` stands for all of them."""
    specs: dict[str, ToolSpec] = {}
    offers: dict[str, dict[str, ToolSpec]] = {}
    try:
        for name in names:
            server, dot, tool = name.partition(".")
            if not dot:
                specs[name] = make(name, settings).describe()
                continue
            if server not in offers:
                offers[server] = _offer(server, settings)
            if tool != "*" and name not in offers[server]:
                raise AgencyError(f"There is no tool {name}. Use: {', '.join(offers[server])}.")
            specs |= offers[server] if tool == "*" else {name: offers[server][name]}
    except AgencyError as error:
        raise AgencyError(Mask(settings).text(str(error))) from None
    return specs


def make(name: str, settings: Settings) -> Tool:
    if name not in (known := plugins.installed(plugins.TOOLS)):
        raise AgencyError(
            f"There is no tool {name}. Use {', '.join(known)}, "
            "or SERVER.TOOL for a tool of an MCP server."
        )
    kind: type[Tool] = plugins.plugin(plugins.TOOLS, name)
    return kind(settings)


def server_settings(server: str, settings: Settings) -> McpServer:
    example = 'command = ["program", "argument"]  # or: url = "https://host/mcp"'
    return configured(settings.tools.mcp.get(server), f"mcp.{server}", example)


def _offer(server: str, settings: Settings) -> dict[str, ToolSpec]:
    chosen = server_settings(server, settings)
    from agency.tools.mcp_server import offer

    return offer(server, chosen, settings.tools.timeout)
