import json
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from pydantic import SecretStr
from redis import Redis

from agency.jobs.submitting import submit
from agency.jobs.system import System
from agency.local.programs import celery_environment
from agency.schedules import firing
from agency.schedules.keeper import Keeper
from agency.store.operations import alerts
from agency.store.scheduling import schedule_runs, schedules
from agency.store.scheduling.beats import alive
from tests.support.model import Error, Gate
from tests.support.receiver import Receiver
from tests.support.user import eventually

YEARLY = "0 0 1 1 *"
SETTLING = ("starting", "carrying", "running")


class Night:
    """One schedule, whose times come when the test says so, and a beat in this process."""

    def __init__(self, user, settings):
        self.user, self.name = user, user.folder.name
        self.system = System(settings, print)
        self.keeper = Keeper(settings)

    def add(self, *arguments, **settings):
        given = ("--name", self.name, "--cron", YEARLY, "--json", *arguments)
        return self.user.agency("schedule", "add", *given, **settings)

    def come_due(self, **ago):
        self.system.do(schedules.set_next, self.name, datetime.now(UTC) - timedelta(**ago))

    def tick(self):
        for thread in self.keeper.tick():
            thread.join()
        return self.runs

    def settle(self):
        eventually(lambda: all(run.state not in SETTLING for run in self.tick()))
        return self.runs[0]

    def run(self):
        self.come_due()
        return self.settle()

    @property
    def runs(self):
        return self.system.do(schedule_runs.latest, self.name, 100)

    @property
    def alerts(self):
        raised = self.system.do(alerts.standing)
        return [alert for alert in raised if alert.facts.get("schedule") == self.name]

    def results(self, run):
        [listing] = self.user.folder.glob(f"**/*{run.id}/results.jsonl")
        rows = map(json.loads, listing.read_text().splitlines())
        return {row["input"].rpartition("/")[2]: row["status"] for row in rows}


@pytest.fixture
def night(user, shared_stack):
    night = Night(user, shared_stack)
    yield night
    user.sql("DELETE FROM schedules; DELETE FROM beats")
    night.system.database.dispose()


def test_a_nightly_digest_takes_each_new_or_changed_file_once(user, night):
    (user.folder / "in [box]").mkdir()
    added = night.add("digest", "in [box]", "--new-only", "--no-overview", "--tz", "Asia/Tokyo")
    assert added.json["upcoming"][0].endswith("-01-01T00:00:00+09:00")
    assert "2,000,000 tokens. That is the default" in added.stderr
    assert "No beat is running" in added.stderr
    night.come_due(minutes=1)
    assert user.agency("status", "--json").json["overdue"][0]["schedule"] == night.name
    assert night.settle().state == "nothing_new"

    user.notes(2, "in [box]")
    assert night.results(night.run()) == {"0000.txt": "done", "0001.txt": "done"}

    user.notes(3, "in [box]")
    user.write("in [box]/0001.txt", "The roof has been mended since.")
    user.write("in [box]/broken.pdf", b"%PDF-1.7 and no more")
    second = night.results(night.run())
    assert second == {"0001.txt": "done", "0002.txt": "done", "broken.pdf": "failed"}
    assert night.run().state == "nothing_new"

    shutil.rmtree(user.folder / "in [box]")
    assert night.run().state == "failed"
    assert [alert.kind for alert in night.alerts] == ["schedule_inputs_failed", "schedule_failed"]
    assert "in [box] is missing" in night.alerts[1].message
    [listed] = user.agency("schedule", "list", "--json").json
    assert (listed["overdue"], listed["last"]["state"]) == (False, "failed")
    assert len(user.agency("schedule", "runs", night.name).stdout.splitlines()) == 5
    assert [user.agency("schedule", "remove", night.name).status for _ in range(2)] == [0, 2]


def test_a_run_that_stops_at_its_budget_is_finished_by_later_ones(user, night, model):
    arguments = ("digest", user.notes(12), "--new-only", "--no-overview")
    night.add(*arguments, "--max-tokens", 6000)
    first = night.run()
    assert first.state == "paused"
    assert model.calls
    assert "pending" in night.results(first).values()
    [paused] = [each for each in night.system.do(alerts.standing) if first.id in each.message]
    assert paused.kind == "job_paused"

    user.notes(13)
    night.add(*arguments, "--max-tokens", 1, "--replace")
    assert night.run().state == "carried"
    assert [alert.kind for alert in night.alerts] == ["schedule_behind"]

    night.add(*arguments, "--max-tokens", 50_000, "--replace")
    second = night.run()

    assert list(night.results(first).values()) == ["done"] * 12
    assert night.results(second) == {"0012.txt": "done"}
    assert len(model.calls) == 2 * 13


def test_a_crash_while_submitting_loses_and_repeats_nothing(user, night, model, monkeypatch):
    class Crash(BaseException):
        pass

    def crash(*_, **__):
        raise Crash

    night.add("digest", user.notes(3), "--new-only", "--no-overview")
    night.come_due()
    with ThreadPoolExecutor(4) as beats:
        list(beats.map(firing.fire, [night.system] * 4, [datetime.now(UTC)] * 4))
    monkeypatch.setattr("threading.excepthook", lambda _: None)
    for step in ("create", "send"):
        with monkeypatch.context() as patch:
            patch.setattr(submit, step, crash)
            night.tick()
        night.keeper = Keeper(night.system.settings)
        assert [run.state for run in night.tick()] == ["starting"]  # It may yet be alive.
        user.sql("DELETE FROM beats")

    assert list(night.results(night.settle()).values()) == ["done"] * 3
    assert (len(night.runs), len(model.calls), night.alerts) == (1, 6, [])


def test_overlapping_and_missed_times_follow_their_rules(user, night, model):
    model.script = gate = Gate()
    arguments = ("digest", user.notes(1), "--no-overview")
    night.add(*arguments)
    night.come_due(days=800)
    assert [run.state for run in night.tick()] == ["running", "missed"]
    night.come_due()
    assert night.tick()[0].state == "skipped"

    night.add(*arguments, "--replace", "--missed", "skip", "--overlap", "allow")
    night.come_due(seconds=301)
    night.tick()
    night.come_due()
    assert night.tick()[0].state == "running"
    kinds = [alert.kind.removeprefix("schedule_") for alert in night.alerts]
    assert kinds == ["missed", "skipped", "missed"]
    assert re.search("missed [34] times .* It runs once now", night.alerts[0].message)

    shutil.rmtree(user.folder / "agency-results")
    gate.open()
    eventually(lambda: night.tick() and len(night.alerts) == 5)
    assert {alert.kind for alert in night.alerts[3:]} == {"schedule_held_up"}
    (user.folder / "agency-results" / night.name).mkdir(parents=True)
    user.sql("UPDATE schedule_runs SET not_before = now()")
    assert night.results(night.settle()) == {"0000.txt": "done"}


def test_a_schedule_keeps_its_model_and_stores_no_key(user, night, model):
    arguments = ("digest", user.notes(1), "--no-overview")
    night.add(*arguments, model="chosen", api_key="sk-secret")
    assert "sk-secret" not in str(user.sql("SELECT * FROM schedules"))

    assert night.run().state == "failed"
    assert "no key for the model chosen" in night.alerts[0].message
    assert "local model" in night.add(*arguments, "--replace", model=None, model_url=None).stderr
    assert not model.calls

    keyed = {"model": "another", "model_url": model.url, "api_key": SecretStr("sk-secret")}
    night.keeper = Keeper(night.system.settings.model_copy(update=keyed))
    assert night.run().state == "finished"
    assert {call.model for call in model.calls} == {"chosen"}
    assert "sk-secret" not in str(user.sql("SELECT * FROM beats"))


def test_a_scheduled_regression_sets_its_baseline_and_then_alerts(user, night, model):
    team = user.team(name=f"team-{night.name}")
    case = '[[cases]]\nid = "roof"\ntext = "The roof leaks badly."\nmentions = ["roof"]\n'
    user.write(f"{team}/cases.toml", case)
    assert night.add(team, "--regress").status == 0

    states = [night.run().state for _ in range(2)]
    model.script = lambda call: {"nothing": "of use"}
    states.append(night.run().state)
    model.script = lambda call: Error(401)
    states.append(night.run().state)

    assert states == ["baseline", "passed", "regression", "could_not_run"]
    assert [alert.kind for alert in night.alerts] == states[2:]


def test_a_scheduled_regression_whose_cases_were_all_edited_starts_anew(user, night, model):
    team = user.team(name=f"team-{night.name}")
    case = '[[cases]]\nid = "a"\ntext = "The {0} leaks badly."\nmentions = ["{0}"]\n'
    user.write(f"{team}/cases.toml", case.format("roof"))
    assert night.add(team, "--regress").status == 0
    states = [night.run().state]

    user.write(f"{team}/cases.toml", case.format("pipe"))
    states.append(night.run().state)
    model.script = lambda call: {"nothing": "of use"}
    states.append(night.run().state)

    assert states == ["baseline", "baseline", "regression"]


def test_a_due_time_fires_once_through_a_wiped_redis_and_a_new_beat(operator, spare_stack, model):
    night, workers = Night(operator, spare_stack), operator.processes("worker")
    night.add("digest", operator.notes(1), "--no-overview")
    night.come_due()
    with Redis.from_url(spare_stack.services()[1]) as redis:
        for worker in workers:
            worker.suspend()
        redis.client_kill_filter(_type="normal")  # A waiting worker would be handed the message.
        eventually(lambda: [run for run in night.tick() if run.state == "running"])
        redis.flushdb()
    for worker in workers:
        worker.resume()
    night.keeper = Keeper(spare_stack)

    assert night.settle().state == "finished"
    assert (len(night.tick()), len(model.calls)) == (1, 2)
    night.system.database.dispose()


def test_two_real_beats_fire_each_time_once_and_tell_the_webhook(user, night, model):
    night.add("digest", user.notes(1), "--no-overview", "--overlap", "allow")
    with closing(Receiver()) as receiver:
        settings = night.system.settings.model_copy(update={"webhook_url": SecretStr(receiver.url)})
        command = [sys.executable, "-P", "-m", "celery", "-A", "beat", "beat"]
        beats = [
            subprocess.Popen(command, cwd=user.folder, env=celery_environment(settings))
            for _ in range(2)
        ]
        try:
            eventually(lambda: len(night.system.do(alive)) == 2)
            night.come_due()
            [run] = eventually(lambda: [run for run in night.runs if run.state == "finished"])
            eventually(lambda: receiver.events(job=run.id))
        finally:
            for beat in beats:
                beat.terminate()
            for beat in beats:
                beat.wait()

    assert (len(night.runs), len(receiver.events(job=run.id)), len(model.calls)) == (1, 1, 2)
    assert not night.system.do(alive)
    assert not list(user.folder.glob("celerybeat*"))
    user.sql("DELETE FROM webhook; DELETE FROM outbox")
