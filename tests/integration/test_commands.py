import re
import signal
import threading
from collections import Counter

import pytest

from agency.cli import completion
from tests.support.model import HANG_UP, Gate, ScriptedModel, issue, rework
from tests.support.reading import ROOF, kinds, note
from tests.support.user import eventually

COUNTS = {"inputs": 1, "done": 1, "needs_human": 0, "failed": 0, "calls": 2}


def test_run_wait_status_and_export_agree_on_the_documented_shapes(user, model):
    ran = user.run(user.write("a.txt", ROOF), "--fresh", "--out", "first")
    waited = user.agency("wait", ran.job, "--json", "--out", "second")
    exported = user.agency("export", ran.job, "--json", "--out", "third")
    status = user.agency("status", ran.job, "--json")

    expected = COUNTS | {"job": ran.job, "state": "finished", "tokens": model.billed_tokens}
    for each in (ran, waited, exported, status):
        assert each.status == 0
        assert each.json.items() >= (expected | {"cost": None}).items()
    assert [each.out.name for each in (ran, waited, exported)] == ["first", "second", "third"]
    assert ran.results == waited.results == exported.results
    assert note(ran, "a.txt") == note(exported, "a.txt")
    assert "first" in ran.stderr
    [result] = ran.results
    fixed = {"input": "a.txt", "status": "done", "warnings": [], "error": None, "rounds": 1}
    assert result.items() >= fixed.items()
    assert result["citations"][-1] == {
        "at": "/points/0",
        "source": "a.txt",
        "page": None,
        "start": 0,
        "end": len(ROOF),
        "quote": ROOF,
    }


def test_a_job_at_its_ceiling_exits_3_with_its_inputs_pending(user):
    ran = user.run(user.write("a.txt", ROOF), "--max-tokens", 10)

    assert (ran.status, ran.json["state"], ran.results[0]["status"]) == (3, "paused", "pending")
    assert f"agency resume {ran.job}" in ran.stderr


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        ("run digest", "Name at least one"),
        ("run digest gone.txt", "gone.txt"),
        ("run nobody a.txt", "digest"),
        ("run digest a.txt --out a.txt/notes", "Cannot write"),
        ("run digest a.txt --max-cost 1", "price"),
        ("run digest a.txt --max-tokens 0", "above zero"),
        ("wait job-0", "agency status"),
        ("cancel job-0", "agency status"),
        ("trace TASK-1", "no card TASK-1"),
        ("inbox approve", "--job"),
        ("run digest a.txt --max-input-cost inf", "--max-input-cost"),
        ("run digest a.txt --out=", "'--out' is empty"),
        ("status job-\udcff", "not UTF-8"),
        ("team history nobody", "no team"),
        ("blackboard history nothing", "no entry"),
        ("blackboard set terms --file gone.txt", "gone.txt"),
    ],
)
def test_bad_usage_exits_2_with_the_cause_and_calls_no_model(user, model, arguments, told):
    user.write("a.txt", ROOF)

    ran = user.agency(*arguments.split())

    assert (ran.status, ran.stdout, model.calls) == (2, "", [])
    assert told in ran.stderr


def test_a_job_goes_on_when_nobody_reads_its_messages(user):
    running = user.start("run", "digest", user.write("a.txt", ROOF), "--out", "out")
    running.stderr.close()

    assert running.wait(150) == 0
    assert '"status":"done"' in (user.folder / "out/results.jsonl").read_text()


def test_pause_and_cancel_answer_in_json_and_tab_knows_the_job(user, monkeypatch):
    job = user.run(user.write("a.txt", ROOF), "--max-tokens", 10, "--out", "elsewhere").job
    monkeypatch.chdir(user.folder)
    monkeypatch.setenv("AGENCY_HOME", str(user.settings["home"]))

    states = [user.agency(verb, job, "--json").json["state"] for verb in ("pause", "cancel")]

    assert states == ["paused", "cancelled"]
    assert job in completion.jobs()


def test_the_end_of_a_job_tells_of_calls_that_count_at_their_worst_case(user, model):
    model.script = lambda call: HANG_UP if call is model.calls[0] else None

    assert "1 call(s) got no answer" in user.run(user.notes(1)).stderr


def test_trace_tells_a_cards_decisions_messages_and_calls(user, model):
    model.script = lambda call: rework(issue(1, "Say more.")) if len(model.calls) == 2 else None
    final = user.run(user.write("a.txt", ROOF)).results[0]["card"]
    [card] = user.agency("trace", final, "--json").json["needs"]

    story = user.agency("trace", card, "--json").json

    calls, messages, decisions = (
        [event for event in story["events"] if event["event"] == log]
        for log in ("call", "message", "decision")
    )
    assert re.fullmatch(r"TASK-\d{4,}", card)
    assert (story["state"], story["round"]) == ("done", 2)
    assert [(c["system"], c["prompt"]) for c in calls] == [(c.system, c.user) for c in model.calls]
    assert all(c["status"] == "ok" and c["latency"] and "why" in c["reply"] for c in calls)
    assert sum(call["tokens"] for call in calls) == model.billed_tokens
    assert [each["type"] for each in messages] == ["action", *["result", "review"] * 2]
    assert all(each["content"]["why"] for each in messages[1:])
    assert [d["after"] for d in decisions] == ["in_review", "rejected", "in_review", "passed"]
    assert decisions[1]["reason"] in user.agency("trace", card).stdout


def test_results_appear_while_the_job_runs(user, model):
    model.script = gate = Gate(lambda call: "tortoise" in call.user)
    user.write("in/hare.txt", ROOF)
    user.write("in/slow.txt", "The tortoise is slow.")

    running = user.start("run", "digest", "in", "--out", "out")
    try:
        eventually((user.folder / "out/hare.txt.md").exists)
        assert running.poll() is None
    finally:
        gate.open()

    assert user.finish(running).status == 0


def test_a_run_with_other_model_settings_never_uses_the_stacks_model(user, model):
    user.write("a.txt", ROOF)
    other = ScriptedModel()
    try:
        ran = user.run("a.txt", model="other", model_url=other.url)
    finally:
        other.close()
    refused = [user.run("a.txt", model=None, model_url=None), user.run("a.txt", api_key="sk-new")]

    assert (ran.status, [call.model for call in other.calls]) == (0, ["other"] * 2)
    assert [(each.status, "agency down" in each.stderr) for each in refused] == [(2, True)] * 2
    assert model.calls == []


def test_ctrl_c_stops_the_stack_and_resume_repeats_no_call(owner, model):
    model.script = gate = Gate()
    for number in range(6):
        owner.write(f"in/{number}.txt", f"Gate {number} is shut.")
    for shadow in ("tasks.py", "celeryconfig.py", "beat.py"):
        owner.write(shadow, "raise SystemExit('The working folder was imported.')")

    running = owner.start("run", "digest", "in", in_flight=2)
    eventually(lambda: model.in_flight)
    running.send_signal(signal.SIGINT)
    threading.Timer(1, gate.open).start()
    stopped = owner.finish(running)

    [job] = re.findall(r"agency resume (\S+)", stopped.stderr)
    assert (stopped.status, owner.stack.processes()) == (130, [])
    assert len(model.calls) < 12

    assert owner.agency("resume", job).status == 0
    waited = owner.agency("wait", job, "--json")

    assert (waited.status, waited.json["done"], waited.json["calls"]) == (
        0,
        6,
        12 + 2,
    )  # With the overview.
    assert Counter(kinds(model.calls)) == {"worker": 7, "reviewer": 7}
    assert owner.stack.processes() == []
