import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from agency.local.doctor import checks
from agency.settings import Settings


class ModelList(BaseHTTPRequestHandler):
    def do_GET(self):
        known = "Bearer right" in self.headers.values() or self.headers["x-api-key"] == "claude"
        self.send_response(404 if self.path != "/v1/models" else 200 if known else 401)
        self.end_headers()


@pytest.fixture(scope="module")
def server():
    with HTTPServer(("127.0.0.1", 0), ModelList) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def by_name(**settings):
    return {check.name: check for check in checks(Settings(**settings))}


@pytest.mark.parametrize(
    ("path", "more", "ok", "said"),
    [
        ("/v1", {"api_key": "right"}, True, "200"),
        ("", {"api_key": "claude", "family": "anthropic"}, True, "200"),
        ("/v1", {"api_key": "wrong"}, False, "refused the key"),
        ("/v1", {}, False, "needs a key"),
        ("", {"api_key": "right"}, False, "/v1"),
    ],
)
def test_the_model_server_and_its_key(tmp_path, server, path, more, ok, said):
    models = {"a": {"name": "m", "url": server + path, **more}}
    check = by_name(home=tmp_path, model="a", models=models)["model a"]
    assert check.ok == ok
    assert said in check.detail


def test_unreachable_servers_fail_without_showing_a_password(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        place = f"127.0.0.1:{closed.getsockname()[1]}"
        found = by_name(
            home=tmp_path,
            database_url=f"postgresql://user:hunter2@{place}/db",
            broker_url=f"redis://:hunter2@{place}/0",
            model="m",
            model_url=f"http://{place}/v1",
        )
    for name in ("database", "broker", "model default"):
        assert not found[name].ok
        assert "start the server" in found[name].detail
        assert "hunter2" not in found[name].detail


def test_a_home_that_cannot_be_made_fails(tmp_path):
    (tmp_path / "file").touch()
    check = by_name(home=tmp_path / "file" / "home")["home"]
    assert not check.ok
    assert "AGENCY_HOME" in check.detail


def test_nothing_is_started_or_downloaded(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    found = by_name(home=tmp_path / "home")
    assert "will be downloaded" in found["postgres program"].detail
    assert "will be downloaded" in found["tesseract program (for scans)"].detail
    assert not list(tmp_path.iterdir())
