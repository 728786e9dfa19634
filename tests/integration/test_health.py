"""Why a job is not moving, and the figures that monitors read."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from prometheus_client import generate_latest
from prometheus_client.parser import text_string_to_metric_families
from pydantic import SecretStr

from agency.jobs import control
from agency.jobs.submitting import submit
from agency.jobs.submitting.submission import Submission, order_for
from agency.jobs.system import System
from agency.operations import health
from agency.operations.metrics import Metrics
from agency.store import workers
from agency.store.database import execute
from agency.store.migrate import migrate
from agency.store.operations import alerts
from agency.store.workers import Worker
from tests.support.machines import ROOT
from tests.support.model import Error
from tests.support.user import eventually


def open_system(settings, **changes):
    return System(settings.model_copy(update=changes), lambda _: pytest.fail("Postgres is down."))


@pytest.fixture
def shared(shared_stack):
    system = open_system(shared_stack, lease_seconds=0.3)
    yield system
    system.database.dispose()


@pytest.fixture
def unstaffed(shared, model):
    """A database that no worker uses, where every stall is at once a lasting one."""
    with shared.database.connect().execution_options(isolation_level="AUTOCOMMIT") as db:
        execute(db, "CREATE DATABASE unstaffed")
    url = shared.settings.services()[0].removesuffix("postgres") + "unstaffed"
    migrate(url)
    changes = {"database_url": SecretStr(url), "broker_url": None}
    system = open_system(shared.settings, lease_seconds=1e-6, model_url=model.url, **changes)
    yield system
    system.database.dispose()


def scrape(system):
    text = generate_latest(Metrics(system)).decode()
    families = text_string_to_metric_families(text)
    return {(s.name, *s.labels.values()): s.value for each in families for s in each.samples}


def test_each_episode_raises_one_alert_however_many_processes_check(unstaffed, user):
    system = unstaffed

    def news():
        with ThreadPoolExecutor(3) as checkers:
            list(checkers.map(health.check, [system] * 3))
        raised = system.do(alerts.standing)
        system.do(alerts.dismiss, [alert.id for alert in raised])
        assert not any(re.search("notes|roof", f"{a.message}{a.facts}") for a in raised)
        return [(alert.kind, alert.facts["cause"]) for alert in raised]

    def join(name, *queues):
        return system.do(
            workers.report_alive, Worker(name, "host", list(queues), 4, True), 0, 0, 99
        )

    asked = Submission(team="digest", inputs=[str(user.folder / user.notes(3))])
    assert news() == []
    job = submit.create(system, order_for(asked, system), {}, user.folder / "out")
    assert news() == [("job_stalled", "no_worker")]
    assert news() == []
    assert join("a", "reviewer") == 4
    assert news() == [("job_stalled", "files_not_sent")]
    list(submit.send(system, job))
    assert news() == [("job_stalled", "no_worker_for_role")]
    assert scrape(system)["agency_backlog_cards", "planner", "ready"] == 3
    # A machine's second worker gets its half only once the first has let go of it.
    assert [join("b", "planner"), join("a", "reviewer"), join("b", "planner")] == [0, 2, 2]
    assert news() == [("job_stalled", "not_delivered")]
    for _ in range(2):
        control.pause(system, job.id)
        assert news() == [("job_paused", "asked")]
        assert scrape(system)["agency_backlog_cards", "planner", "paused"] == 3
        control.resume(system, job, {}, {})
    control.cancel(system, job.id)
    assert health.check(system).troubles == []


def test_a_provider_that_is_down_shows_and_its_counts_outlive_the_job(user, model, shared):
    before = scrape(shared)
    model.script = lambda call: Error(503, f"Cannot read {call.user}")
    user.write("notes/broken.pdf", b"\x00\x01 not a PDF")
    running, job = user.begin(user.notes(1))

    [trouble] = eventually(
        lambda: [t for t in health.read(shared, job).troubles if t.cause == "provider_down"]
    )
    assert "roof" not in trouble.message
    throttled = [Error(429, headers={"retry-after-ms": "1"})]
    model.script = lambda call: throttled.pop() if throttled else None
    ran = user.finish(running)
    assert not health.read(shared, job).troubles

    lost = "UPDATE calls SET status = %s, tokens = tokens + %s WHERE job = %s AND status = %s"
    user.sql(lost, "lost", 1000, job, "ok")
    card = user.cards(job)[0]
    user.sql("UPDATE cards SET crashes = 1 WHERE id = %s", card["id"])
    worst = scrape(shared)
    user.sql(lost, "ok", -1000, job, "lost")
    assert user.agency("delete", job).status == 0
    after = scrape(shared)

    def rise(*series):
        return after[series] - before.get(series, 0)

    assert all(after[series] >= worst[series] for series in worst if series[0].endswith("_total"))
    assert rise("agency_calls_total") >= len(model.calls)
    assert rise("agency_tokens_total") >= ran.json["tokens"] + 2000
    assert rise("agency_throttled_calls_total") == 1
    assert rise("agency_failed_calls_total", "503", "scripted") == len(model.calls) - 3
    assert rise("agency_failed_cards_total", "planner") == 1
    assert rise("agency_expired_leases_total", card["kind"]) == 1


def test_the_rules_and_the_dashboard_name_only_metrics_that_exist(shared):
    text = generate_latest(Metrics(shared)).decode()
    folder = ROOT / "deploy/monitoring"
    json.loads((folder / "dashboard.json").read_text())
    for file in ("alerts.yml", "dashboard.json"):
        named = set(re.findall(r"agency_\w+", (folder / file).read_text()))
        assert len(named) > 5
        assert named <= set(re.findall(r"# TYPE (\w+)", text))
