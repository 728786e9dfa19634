"""Pause, resume, cancel, retry, and sharing the slots among jobs."""

from tests.support.model import Error, Gate
from tests.support.user import eventually


def backlog(user, model):
    """A job with its slots full, and more cards waiting for them."""
    gate = model.script = Gate(after=6)
    running, job = user.begin(user.notes(30))
    eventually(lambda: len(gate.held) >= 4 and user.calls(job) == {"ok": 6, "open": len(gate.held)})
    return running, job, gate


def test_pause_keeps_the_calls_in_flight_and_resume_repeats_none(operator, model):
    running, job, gate = backlog(operator, model)

    assert operator.agency("pause", job).status == 0
    gate.open()
    paused = operator.finish(running)

    assert paused.status == 3
    assert paused.json["calls"] == len(model.calls) == 6 + len(gate.held)
    assert operator.agency("resume", job, "--json").json["done"] == 30
    assert not model.repeats


def test_no_call_starts_once_cancel_has_returned(operator, model):
    running, job, gate = backlog(operator, model)

    assert operator.agency("cancel", job).status == 0
    gate.open()
    ran = operator.finish(running)

    assert len(model.calls) == 6 + len(gate.held)
    assert ran.json["state"] == "cancelled"
    assert ran.json["done"] + ran.json["cancelled"] == len(ran.results) == 30
    assert ran.json["tokens"] == model.billed_tokens
    assert operator.agency("resume", job).status == 2


def test_retry_runs_only_what_failed_and_reads_a_mended_file_again(user, model):
    user.write("notes/empty.txt", "")
    user.write("notes/garbled.pdf", b"%PDF-1.7 and nothing more")
    user.write("notes/refused.txt", "This one is refused.")
    model.script = lambda call: (
        Error(400) if call.kind == "reviewer" and "refused." in call.user else None
    )
    ran = user.run(user.notes(1))
    assert [result["status"] for result in ran.results] == ["done", "failed", "failed", "failed"]

    model.script, before = lambda call: None, len(model.calls)
    user.write("notes/empty.txt", "It has words now.")
    retried = user.agency("retry", ran.job, "--json")

    assert [result["status"] for result in retried.results] == ["done", "done", "failed", "done"]
    assert retried.results[1]["output"]["points"] == ["It has words now."]
    assert not any("Entry 0" in call.user for call in model.calls[before:])
    used = "SELECT document FROM inputs UNION SELECT document FROM library"
    used += " UNION SELECT repository FROM jobs"
    assert not user.sql(f"SELECT id FROM documents EXCEPT ({used})")


def test_a_small_job_gets_the_next_free_slots_during_a_huge_one(operator, model):
    gate = model.script = Gate(after=40)
    huge, huge_job = operator.begin(operator.notes(1000, "huge"))
    eventually(lambda: len(gate.held) >= 4)
    small, job = operator.begin(operator.notes(1, "small"))
    eventually(lambda: any(c["kind"] == "worker" and c["fence"] for c in operator.cards(job)))

    model.latency, before = 0.2, len(model.calls)
    gate.open()
    assert operator.finish(small).status == 0
    operator.agency("cancel", huge_job)
    operator.finish(huge)

    first, _ = (n for n, call in enumerate(model.calls[before:]) if "of the small" in call.user)
    assert first < 8
