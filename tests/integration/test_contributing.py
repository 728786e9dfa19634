"""The four plug-ins of CONTRIBUTING.md, each dropped into a copy of the package as one file."""

import json
import os
import re
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.support.model import point

ROOT = Path(__file__).parents[2]
OPENING = "The hall opens on 2031-03-05."
WEEKDAY = "2031-03-05 is a Wednesday."
TEAM = """
    steps = [
        { id = "quote", role = "chooser" },
        { id = "date", role = "reader" },
        { id = "all", role = "join", needs = ["quote", "date"] },
    ]
    [cast]
    chooser = "quoter;model = 'google'"
    reader = "worker;model = 'google';tools = ['weekday'];checks = ['brevity']"
"""
SETTINGS = """
[models.google]
name = "flash"
url = "http://127.0.0.1:{port}/v1beta"
family = "gemini"
api_key = "the-key"
"""


def reply_to(prompt, fields):
    if "lines" in fields:
        return {"lines": [1]}
    if WEEKDAY not in prompt:
        return {"points": [], "needs": [{"tool": "weekday", "arguments": {"date": "2031-03-05"}}]}
    padding = "" if "Say it in 25 words or fewer." in prompt else ", and so on" * 10
    return {"points": [point(f"It opens on a Wednesday{padding}.", 2)], "needs": []}


class Gemini(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.seen.append((self.path, self.headers["x-goog-api-key"]))
        fields = body["generationConfig"]["responseJsonSchema"]["properties"]
        reply = reply_to(body["contents"][0]["parts"][0]["text"], fields) | {"why": "It is so."}
        answer = {"content": {"parts": [{"text": json.dumps(reply)}]}, "finishReason": "STOP"}
        counts = {"promptTokenCount": 90, "totalTokenCount": 100}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"candidates": [answer], "usageMetadata": counts}).encode())


@pytest.fixture
def gemini():
    with ThreadingHTTPServer(("127.0.0.1", 0), Gemini) as server:
        server.seen = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_a_provider_a_tool_a_check_and_a_role_kind_each_take_one_file(owner, gemini, monkeypatch):
    guide = (ROOT / "CONTRIBUTING.md").read_text("utf-8")
    examples = re.findall(r"```python\n# (agency/\S+)\n(.*?)```", guide, re.DOTALL)
    assert len(examples) == 4
    shutil.copytree(ROOT / "agency", owner.folder / "site/agency")
    for path, code in examples:
        owner.write(f"site/{path}", code)
    monkeypatch.setenv("PYTHONPATH", str(owner.folder / "site"), prepend=os.pathsep)
    owner.write("agency.toml", SETTINGS.format(port=gemini.server_port))

    # A forked command would have the checkout's package already.
    running, _ = owner.begin(owner.write("a.txt", OPENING), team=owner.own_team(TEAM))
    ran = owner.finish(running)

    assert ran.status == 0, ran.stderr
    [result] = ran.results
    assert result["output"]["points"] == [OPENING, "It opens on a Wednesday."]
    assert [citation["quote"] for citation in result["citations"]] == [OPENING, WEEKDAY]
    assert gemini.seen == [("/v1beta/models/flash:generateContent", "the-key")] * 4
    assert ran.json["tokens"] == 400
