"""What a role may ask for. A tool's libraries are imported when it is first used."""

from agency.flow.tools import ToolSpec
from agency.tools.catalogue import describe
from agency.tools.found import Found
from agency.tools.tool import Call, Tool, ToolError, arguments
from agency.tools.toolbox import Toolbox

__all__ = ["Call", "Found", "Tool", "ToolError", "ToolSpec", "Toolbox", "arguments", "describe"]
