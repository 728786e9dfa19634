"""Accounts, and the guards around every route."""

import re
import socket

import pytest
from pydantic import SecretStr
from typer.testing import CliRunner

from agency.cli import app as commands
from agency.errors import AgencyError
from agency.store.database import connect
from agency.web import accounts
from agency.web import serving as server
from agency.web.access import Viewer
from tests.support.user import variables
from tests.support.web import PASSWORD, serving, site  # noqa: F401


def sign_in(client, name, password=PASSWORD):
    return client.post("/api/session", json={"name": name, "password": password})


def test_every_route_needs_an_account_and_a_change_needs_its_level(site):  # noqa: F811
    stranger, forger = site.stranger(), site.browser()
    forger.headers["X-CSRF-Token"] = site.viewer.headers["X-CSRF-Token"]
    paths = stranger.get("/openapi.json").json()["paths"]
    routes = [(method.upper(), path) for path in paths for method in paths[path]]
    assert len(routes) > 12

    for method, path in routes:
        url = re.sub("{.*?}", "1", path)
        if (method, path) == ("POST", "/api/session"):
            continue
        assert stranger.request(method, url).status_code == 401, path
        if method != "GET":
            assert forger.request(method, url).json()["error"]["code"] == "csrf", path
        if method != "GET" and path != "/api/session":
            assert site.viewer.request(method, url).status_code == 403, path
        if method != "GET" and re.match("/api/(jobs|uploads|estimate|teams)", path):
            assert site.checker.request(method, url).status_code == 403, path

    @site.app.get("/a-page")
    def page(_: Viewer): ...

    assert stranger.get("/a-page?n=1").headers["Location"] == "/sign-in?next=%2Fa-page%3Fn%3D1"
    cookies = dict(site.viewer.cookies)
    assert site.viewer.delete("/api/session").status_code == 204
    stranger.cookies.update(cookies)
    assert stranger.get("/api/session").status_code == 401


def test_a_mistaken_request_is_told_its_cause_and_its_fix(site):  # noqa: F811
    api, as_json = site.program(), {"Content-Type": "application/json"}
    for reply, told in [
        (api.post("/api/jobs", data={"team": "digest"}), "Content-Type: application/json"),
        (api.post("/api/jobs", content="{team: 1}", headers=as_json), "Correct the body's JSON"),
        (api.post("/api/jobs", content=b'"Zo\xeb"', headers=as_json), "in UTF-8"),
        (api.post("/api/jobs", json={}), "The body has no team. Add it."),
        (api.post("/api/jobs", json={"team": "a", "max_token": 1}), "no key max_token. Remove"),
        (api.get("/api/jobs?limit=0"), "Correct limit: it must be greater than or equal to 1."),
        (api.get("/api/job"), "Check its spelling."),
        (api.put("/api/jobs"), "does not take that method"),
    ]:
        assert told in reply.json()["error"]["message"]


def test_only_known_hosts_and_origins_are_served(user):
    with serving(user, web_url="https://agency.test") as public:
        client, name = public.stranger(), public.account()

        def status(path="/openapi.json", **headers):
            reply = client.get(path, headers=headers)
            assert reply.headers["Content-Security-Policy"].startswith("default-src 'self';")
            return reply.status_code

        assert [status(Host=host) for host in ("agency.test", "localhost:1", "[::1]")] == [200] * 3
        assert [status(Host=host) for host in ("other.test", "a@localhost", "[")] == [400] * 3
        assert (status("/healthz", Host="other.test"), status("/docs")) == (200, 404)
        for origin in ("https://other.test", "null", "http://127.0.0.1:1", "http://agency.test"):
            client.headers["Origin"] = origin
            assert sign_in(client, name).json()["error"]["code"] == "wrong_origin"
        client.headers["Origin"] = "https://agency.test"
        cookie = sign_in(client, name).headers["Set-Cookie"]
        assert all(flag in cookie for flag in ("HttpOnly", "Secure", "SameSite=lax"))


def test_failed_sign_ins_are_limited_and_good_ones_are_not(site):  # noqa: F811
    client, name, other = site.stranger(), site.account(), site.account()

    assert [sign_in(client, name).status_code for _ in range(7)] == [200] * 7
    assert [sign_in(client, name, "guess").status_code for _ in range(6)] == [401] * 5 + [429]
    assert (sign_in(client, name).status_code, sign_in(client, other).status_code) == (429, 200)
    assert sign_in(client, "nobody").json() == sign_in(client, other, "guess").json()


def test_the_account_commands(site, user):  # noqa: F811
    def account(*words, piped=None):
        environment = variables(**user.settings)
        ran = CliRunner().invoke(
            commands, ["account", *words], piped, environment, catch_exceptions=False
        )
        return ran.stdout.strip()

    def status(client):
        return client.get("/api/session").status_code

    browser, program = site.stranger(), site.stranger()
    account("add", "Mei", "--level", "checker", piped="première clé\r\n")
    token = account("token", "mei")
    program.headers["Authorization"] = f"Bearer {token}"
    assert sign_in(browser, "MEI", "première clé").json()["level"] == "checker"
    assert '{"name": "mei", "level": "checker", "tokens": 1}' in account("list", "--json")
    stored = str(user.sql("SELECT * FROM accounts JOIN credentials ON account = name"))
    assert not any(each in stored for each in (token, "clé", *browser.cookies.values()))
    for words, piped in [("add mei", PASSWORD), ("add x", "short"), ("remove nobody", None)]:
        with pytest.raises(AgencyError):
            account(*words.split(), piped=piped)

    account("password", "mei", piped=PASSWORD)
    assert (status(browser), status(program)) == (401, 200)
    assert sign_in(browser, "mei").status_code == 200
    account("token", "mei", "--revoke")
    assert (status(browser), status(program)) == (200, 401)
    account("remove", "mei")
    assert status(browser) == 401


def test_a_server_with_no_account_makes_admin_or_refuses_to_start(site, monkeypatch):  # noqa: F811
    added, settings = [], site.system.settings
    monkeypatch.setattr(server, "listed", lambda db: [])  # Other tests may have left some.
    monkeypatch.setattr(accounts, "add", lambda _, *account: added.append(account))
    taken = int(site.url.rpartition(":")[2])

    with pytest.raises(AgencyError, match="agency account add"):
        server.serve(settings, "127.0.0.1", taken)
    with pytest.raises(AgencyError, match="Cannot listen"):
        given = settings.model_copy(update={"web_password": SecretStr(PASSWORD)})
        server.serve(given, "127.0.0.1", taken)
    assert added == [("admin", "operator", PASSWORD)]


def test_an_outage_is_a_503(site, monkeypatch):  # noqa: F811
    program = site.program()
    with socket.socket() as deaf, monkeypatch.context() as patch:
        deaf.bind(("127.0.0.1", 0))
        nowhere = connect(f"postgresql://127.0.0.1:{deaf.getsockname()[1]}/none")
        patch.setattr(site.system, "database", nowhere)
        reply = program.get("/api/jobs")

    assert (reply.status_code, reply.json()["error"]["code"]) == (503, "unavailable")
    assert program.get("/api/jobs").status_code == 200
