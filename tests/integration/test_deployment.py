"""The commands of docker-compose.yml, as processes that share only Postgres and Redis, over TLS."""

import json
import re
from pathlib import Path

import psycopg
import pytest
import yaml
from kombu.exceptions import OperationalError
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from redis import Redis, RedisError

from agency.engine.broker import celery_app
from agency.local.home import free_port
from agency.store.migrate import REVISIONS
from tests.support import shadows
from tests.support.machines import COMPOSE, ROOT, Machines, fetch, tls_servers
from tests.support.model import Gate
from tests.support.receiver import Receiver
from tests.support.user import User, eventually

PLAIN_WORKER = "celery -A tasks worker"


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    with tls_servers(tmp_path_factory.mktemp("servers")) as running:
        yield running


@pytest.fixture
def deploy(servers, tmp_path, model):
    """Gives the machines and a user of a new, empty database."""
    started = []

    def on(name):
        settings = {"database_url": servers.new_database(name), "broker_url": servers.broker_url}
        settings |= {"model": "scripted", "model_url": model.url, "lease_seconds": 4}
        (tmp_path / name).mkdir()
        started.append(Machines(tmp_path / name, **settings))
        return started[-1], User(tmp_path / name, home=tmp_path / name / "home", **settings)

    yield on
    for machines in started:
        machines.close()


def on_loopback(service):
    """The service's command, and where it will listen."""
    *command, host_option, _, port_option, _ = COMPOSE[service]["command"]
    port = free_port(set())
    return [*command, host_option, "127.0.0.1", port_option, port], f"http://127.0.0.1:{port}"


def test_a_job_on_many_machines_outlives_a_flush_a_drain_and_a_restore(deploy, servers, model):
    machines, user = deploy("live")
    assert user.agency(*COMPOSE["migrate"]["command"][1:]).status == 0
    worker = COMPOSE["worker"]["command"]
    small = machines.start([*worker, "--roles", "planner,worker"], in_flight=1, files=shadows.EVERY)
    flower_command, flower = on_loopback("flower")
    web_command, web = on_loopback("web")
    others = [
        machines.start(flower_command, files=shadows.EVERY, flower_password="flower, secret"),
        machines.start(
            web_command, files=shadows.EVERY, web_password="a long password", metrics_token="scrape"
        ),
    ]
    eventually(lambda: user.sql("SELECT 1 FROM workers"), 150)
    assert user.agency(*COMPOSE["worker"]["healthcheck"]["test"][2:]).status == 0

    # A worker that joins gets cards from one that took too many.
    gate = model.script = Gate()
    # With a rate limit, no call goes out unless the limiter reaches Redis too.
    job = user.run(user.notes(10), "--detach", rpm=100_000).job
    assert not user.stack.processes()
    eventually(lambda: gate.held)
    collector = Receiver()
    large = machines.start([*worker, "--roles", "worker"], in_flight=3, traces_url=collector.url)
    eventually(lambda: len(gate.held) == 4)
    gate.open()
    eventually(lambda: len(model.calls_of("worker")) >= 8)
    eventually(lambda: "--roles reviewer" in fetch(f"{flower}/backlog", "agency:flower, secret")[1])
    _, queues = fetch(f"{flower}/api/queues/length", "agency:flower, secret")
    assert {q["name"]: q["messages"] for q in json.loads(queues)["active_queues"]}["reviewer"]
    eventually(lambda: fetch(f"{web}/readyz")[0] == 200)
    assert fetch(f"{web}/health") == (503, '{"status":"failing","causes":["no_worker_for_role"]}')
    assert fetch(f"{web}/metrics")[0] == 401
    _, metrics = fetch(f"{web}/metrics", Authorization="Bearer scrape")
    assert 'agency_stuck_jobs{cause="no_worker_for_role",state="stalled"} 1.0' in metrics
    assert not model.calls_of("reviewer")
    with Redis.from_url(servers.broker_url) as redis:
        redis.flushall()

    # The lost messages are sent again once their role has a worker.
    gate = model.script = Gate(lambda call: call.kind == "reviewer", after=2)
    last = machines.start([*worker, "--roles", "reviewer,aggregator"], in_flight=2)
    eventually(lambda: len(gate.held) == 2)
    scaler = list(yaml.safe_load_all((ROOT / "deploy/kubernetes/scaling.yaml").read_text()))[1]
    assert user.sql(scaler["spec"]["triggers"][0]["metadata"]["query"])[0]["coalesce"] >= 8

    for process in (small, large, last, *others):
        process.terminate()
    assert [process.wait(60) for process in (small, large, *others)] == [0] * 4
    assert last.poll() is None
    gate.open()
    assert last.wait(60) == 0
    assert user.calls(job) == {"ok": len(model.calls)}
    lines = [json.loads(line) for line in large.log().splitlines() if line.startswith("{")]
    assert any(line.get("job") == job and line["cards"][0].startswith("TASK-") for line in lines)
    [(_, body), *_] = collector.requests
    [spans] = ExportTraceServiceRequest.FromString(body).resource_spans[0].scope_spans
    assert {span.name for span in spans.spans} == {"worker"}
    assert job.encode() in body
    assert b"roof" not in body

    receiver = Receiver()
    hurried = {"webhook_url": receiver.url, "lease_seconds": 0.01}
    beat = machines.start(COMPOSE["beat"]["command"], files=shadows.EVERY, **hurried)
    status, said = machines.run([COMPOSE["backup"]["command"][0], user.folder / "backups"])
    assert status == 0, said
    restore = ["/opt/agency/deploy/restore.sh", Path(said.strip())]
    assert machines.run(restore)[0] == 2
    elsewhere, heir = deploy("restored")
    assert elsewhere.run(restore)[0] == 0
    assert heir.agency("migrate").status == 0
    plain = elsewhere.start(PLAIN_WORKER)
    eventually(lambda: heir.sql("SELECT 1 FROM jobs WHERE state = 'finished'"))
    exported = heir.agency("export", job, "--out", "out", "--json")
    assert exported.json["done"] == 10
    assert exported.json["tokens"] == model.billed_tokens
    assert all("roof" in result["citations"][0]["quote"] for result in exported.results)
    assert not model.repeats
    eventually(lambda: receiver.events(job=job, cause="no_worker"))
    for process in (plain, beat):
        process.terminate()
    assert [plain.wait(60), beat.wait(60)] == [0, 0]
    for server in (receiver, collector):
        server.close()


def test_a_schema_that_does_not_match_is_refused_and_only_migrate_changes_it(deploy):
    machines, user = deploy("mismatched")
    assert "agency migrate" in user.agency("worker").stderr
    assert user.agency("status").status == 0  # A command sets up an empty database.
    with psycopg.connect(user.settings["database_url"], autocommit=True) as db:
        for revision, fix in ((REVISIONS[-2], "run `agency migrate`"), ("9999", "Upgrade this")):
            db.execute("UPDATE agency_version SET version_num = %s", [revision])
            for command in ("worker", "beat", "flower", "web", "status"):
                ran = user.agency(command)
                assert (ran.status, fix in ran.stderr) == (2, True), ran.stderr
            assert db.execute("TABLE agency_version").fetchall() == [(revision,)]
        assert user.agency("migrate").status == 2
        status, said = machines.run(PLAIN_WORKER)
        assert (status, "Upgrade this" in said, "Traceback" in said) == (2, True, False)

        db.execute("UPDATE agency_version SET version_num = %s", [REVISIONS[-2]])
        db.execute("INSERT INTO workers VALUES ('older-1', 4, now() + interval '1 h')")
        assert "older-1" in user.agency("migrate").stderr
        db.execute("UPDATE agency_version SET version_num = %s", [REVISIONS[-1]])
    assert "AGENCY_FLOWER_PASSWORD" in user.agency("flower").stderr
    assert "AGENCY_WEB_PASSWORD" in user.agency("web").stderr
    assert "planner, worker" in user.agency("worker", "--roles", "worker,typo").stderr


def test_celery_verifies_the_certificate_and_name_of_redis_unless_told_not_to(servers):
    unknown = servers.broker_url.partition("?")[0]
    for url in (unknown, servers.broker_url.replace("127.0.0.1", "localhost")):
        with celery_app(url) as app:
            with pytest.raises(OperationalError, match="certificate verify failed"):
                app.connection().ensure_connection(max_retries=0)
            with pytest.raises(RedisError, match="certificate verify failed"):
                app.backend.client.ping()
    with celery_app(f"{unknown}?ssl_cert_reqs=none") as app, app.connection() as connection:
        assert connection.default_channel.client.ping()


def test_kubernetes_and_systemd_run_the_same_commands():
    ours = {name: each["command"] for name, each in COMPOSE.items() if each["image"] == "agency"}
    for name, command in ours.items():
        manifest = (ROOT / f"deploy/kubernetes/{name}.yaml").read_text()
        assert yaml.safe_load(re.search(r"args: (.*)", manifest)[1]) == command
        [unit] = (ROOT / "deploy/systemd").glob(f"agency-{name}*.service")
        words = re.search(r"ExecStart=(.*)", unit.read_text())[1].removeprefix("/opt/agency/bin/")
        on_a_host = " ".join(command).replace(" --host 0.0.0.0", "")
        assert words == on_a_host.replace("/backups", "/var/lib/agency/backups")
    assert len(ours) == 6
