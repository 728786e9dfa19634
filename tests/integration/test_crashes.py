"""kill -9 of each process. The model holds calls, so it is known which were in flight."""

import time
from collections import Counter
from contextlib import suppress

import psutil

from tests.support.model import Error, Gate
from tests.support.user import eventually

ANSWERED = 5
NOTES = 20


def busy(user, model):
    """A job with some replies saved, some calls in flight, and more cards waiting for a slot."""
    gate = model.script = Gate(after=ANSWERED)
    running, job = user.begin(user.notes(NOTES))
    eventually(
        lambda: len(gate.held) >= 4 and user.calls(job) == {"ok": ANSWERED, "open": len(gate.held)}
    )
    return running, job, gate


def kill(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def prompts(calls):
    return Counter(call.user for call in calls)


def test_all_workers_die_twice_and_only_calls_in_flight_are_repeated(operator, model):
    running, job, gate = busy(operator, model)

    kill(operator.processes("worker"))
    again = model.script = Gate()
    eventually(lambda: again.held and operator.calls(job).get("open") == len(again.held))
    kill(operator.processes("worker"))
    model.script = lambda call: None
    ran = operator.finish(running)

    assert ran.json["done"] == NOTES
    assert model.repeats == prompts(gate.held + again.held)
    assert operator.calls(job)["ok"] == 2 * NOTES


def test_a_survivor_takes_over_from_a_worker_that_never_returns(operator, model):
    running, job, gate = busy(operator, model)
    victim = operator.worker_that_sent(gate.held[0])
    lost = [call for call in gate.held if operator.worker_that_sent(call) == victim]
    supervisor = victim.parent()

    supervisor.suspend()
    try:
        victim.kill()
        gate.open()
        ran = operator.finish(running)
    finally:
        supervisor.resume()

    assert ran.json["done"] == NOTES
    assert model.repeats == prompts(lost)
    assert operator.calls(job) == {"ok": 2 * NOTES, "lost": len(lost)}


def test_redis_dies_with_its_messages_and_nothing_is_repeated(operator, model):
    running, job, gate = busy(operator, model)

    kill(operator.processes("redis"))
    gate.open()

    assert operator.finish(running).json["done"] == NOTES
    assert not model.repeats
    assert operator.calls(job) == {"ok": 2 * NOTES}


def test_replies_that_arrive_while_postgres_is_down_are_held_and_saved(operator, model):
    running, job, gate = busy(operator, model)
    [postgres] = operator.processes("postgres")
    supervisor = postgres.parent()

    supervisor.suspend()
    try:
        kill([postgres, *postgres.children()])
        gate.open()
        eventually(lambda: not model.in_flight)
        time.sleep(operator.settings["lease_seconds"])  # Every lease runs out meanwhile.
    finally:
        supervisor.resume()
    kill(eventually(lambda: set(operator.processes("postgres")) - {postgres}))  # While it recovers.
    ran = operator.finish(running)

    assert ran.json["done"] == NOTES
    assert not model.repeats
    assert ran.json["tokens"] == model.billed_tokens
    assert operator.calls(job) == {"ok": 2 * NOTES}


def test_wait_sends_the_files_that_a_killed_submitter_did_not(operator, model):
    with operator.connection() as db:
        db.execute("LOCK TABLE documents IN SHARE MODE")  # The list is committed, but no file.
        running, job = operator.begin(operator.notes(3))
        running.kill()
        running.communicate()

    assert f"agency resume {job}" in operator.agency("status", job, "--json").json["reason"]
    assert operator.agency("wait", job, "--json").json["done"] == 3
    assert not model.repeats


def test_the_job_of_a_killed_submitter_goes_on(operator, model):
    running, job, gate = busy(operator, model)

    running.kill()
    running.communicate()
    assert operator.agency("resume", job, "--json").json["state"] == "running"
    gate.open()

    assert operator.agency("wait", job, "--json").json["done"] == NOTES
    assert not model.repeats


def test_a_card_that_kills_its_worker_fails_alone(operator, model):
    bystanders = Gate()

    def script(call):
        if "poison" in call.user:
            kill([operator.worker_that_sent(call)])
        return bystanders(call)

    model.script = script
    operator.write("notes/0000-bad.txt", "This one is poison.")
    running, job = operator.begin(operator.notes(3))
    # The others are caught in two crashes with it.
    eventually(lambda: max((card["crashes"] for card in operator.cards(job)), default=0) >= 2)
    bystanders.open()
    ran = operator.finish(running)

    assert (ran.json["done"], ran.json["failed"]) == (3, 1)
    assert ran.results[0]["error"]["code"] == "kills_worker"


def test_a_failed_part_is_named_as_a_gap(operator, model):
    team = operator.team(("[limits]", "[limits]\ncard_tokens = 200"))
    lines = [f"Paragraph {n} tells of the roof and of the rain that came in." for n in range(30)]
    lines[15] = "This paragraph is forbidden."
    model.script = lambda call: (
        Error(400, "Not this.") if call.kind == "worker" and "forbidden" in call.user else None
    )

    ran = operator.run(operator.write("long.txt", "\n\n".join(lines)), team=team)

    [result] = ran.results
    assert result["status"] == "needs_human"
    assert result["output"]["points"]
    assert any("not covered" in gap and "Not this." in gap for gap in result["warnings"])


def test_a_graceful_stop_repeats_nothing(owner, model):
    owner.settings["in_flight"] = 4
    running, job, gate = busy(owner, model)
    running.kill()
    running.communicate()

    stopping = owner.start("down")
    assert b"calls in flight" in stopping.stderr.raw.readline()
    gate.open()
    assert owner.finish(stopping).status == 0
    assert len(model.calls) == ANSWERED + len(gate.held)

    ran = owner.agency("wait", job, "--json")
    assert ran.json["done"] == NOTES
    assert not model.repeats
    assert ran.json["tokens"] == model.billed_tokens
