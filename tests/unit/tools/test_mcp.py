import logging
import socket
import subprocess
import sys

import psutil
import pytest

from agency.errors import AgencyError
from agency.settings import Settings
from agency.tools import describe
from tests.support import mcp_shop
from tests.support.tools import ask_all, texts

COMMAND = [sys.executable, mcp_shop.__file__]


def test_a_stdio_server_gets_only_its_own_keys_and_is_started_again(tmp_path, monkeypatch):
    monkeypatch.setenv("AGENCY_API_KEY", "our-key")
    server = {"command": COMMAND, "folder": tmp_path, "env": {"SHOP_KEY": "its-key"}}
    calls = [
        ("shop.variables", {}),
        ("shop.price", {"item": "jam"}),
        ("shop.order", {"item": 3}),
        ("shop.crash", {}),
        ("shop.order", {"item": "tea"}),
    ]

    variables, refused, invalid, crashed, ordered = ask_all({"mcp": {"shop": server}}, calls)

    assert "SHOP_KEY=*******" in texts(variables) and "AGENCY" not in variables.text
    assert "We sell only tea." in refused.error
    assert "Invalid item" in invalid.error
    assert "may have run" in crashed.error
    assert texts(ordered) == ["The tea is ordered."]
    assert (tmp_path / "orders.txt").read_text() == "tea\n"
    assert not [child for child in psutil.Process().children() if child.cmdline() == COMMAND]


@pytest.fixture
def url():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        number = listener.fileno()
        with subprocess.Popen([*COMMAND, str(number)], pass_fds=[number]) as server:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp?token=in-the-url"
            server.kill()


def test_an_http_server_is_described_and_called(url, caplog):
    caplog.set_level(logging.DEBUG)
    tools = {"mcp": {"shop": {"url": url, "api_key": "shop-key"}}}

    specs = describe(["shop.*"], Settings(tools=tools))
    [found] = ask_all(tools, [("shop.price", {"item": "tea"})])

    assert [name for name, spec in specs.items() if spec.only_reads] == ["shop.price"]
    assert len(specs) == 4 and specs["shop.price"].description == "Look up an item's price."
    assert texts(found) == ["Tea costs 4 euros."]
    with pytest.raises(AgencyError, match=r"no tool shop\.cost.*shop\.price"):
        describe(["shop.cost"], Settings(tools=tools))
    with pytest.raises(AgencyError, match="url and key") as raised:
        describe(["shop.*"], Settings(tools={"mcp": {"shop": {"url": url}}}))
    assert "in-the-url" not in str(raised.value) + caplog.text and "shop-key" not in caplog.text


def test_a_server_that_cannot_start_is_named(tmp_path):
    with pytest.raises(AgencyError, match=r"shop.*No such file.*tools\.mcp\.shop"):
        describe(["shop.*"], Settings(tools={"mcp": {"shop": {"command": [f"{tmp_path}/none"]}}}))
