import os
import subprocess
import sys
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest

from agency.local import gate
from agency.local.home import free_port
from agency.operations import reach
from tests.support.user import eventually


@pytest.fixture
def guarded(tmp_path):
    (tmp_path / "page").write_text("inside")
    port = free_port(set())
    inner = free_port({port})
    server = [sys.executable, "-m", "http.server", "--bind", gate.HOST, str(inner)]
    command = [sys.executable, "-u", "-P", "-m", gate.__name__, str(port), str(inner), *server]
    environment = os.environ | {gate.PASSWORD_VARIABLE: "sesame"}
    with subprocess.Popen(
        command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE
    ) as process:
        eventually(lambda: reach.local_page_answers(port, "/page", 401))
        yield port, inner, process
        process.terminate()


def fetch(port, password):
    headers = {"Authorization": f"Bearer {password}"}
    with urlopen(Request(f"http://{gate.HOST}:{port}/page", headers=headers)) as reply:
        return reply.read()


def test_only_the_password_opens_the_gate(guarded):
    port, _, _ = guarded

    assert fetch(port, "sesame") == b"inside"
    with pytest.raises(HTTPError, match="401"):
        fetch(port, "barley")


def test_the_server_is_out_of_reach_or_else_the_log_says_so(guarded):
    _, inner, process = guarded

    reachable = reach.local_page_answers(inner, "/page")
    process.terminate()

    assert reachable == (b"has no password" in process.stdout.read())
