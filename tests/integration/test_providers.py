"""What a job makes of each way in which a model can answer, or fail to."""

import pytest
from redis import Redis

from agency.local.stack import Need
from agency.store.tables import metadata
from benchmarks.harness import stand_in
from tests.support.model import HANG_UP, Error, Gate, Text
from tests.support.user import eventually


def in_turn(*replies):
    """A script that gives these replies, and good ones after them."""
    left = iter(replies)
    return lambda call: next(left, None)


def test_each_role_has_its_own_model_and_a_fallback_steps_in(user, model):
    user.write(
        "agency.toml",
        f"""
        roles = {{ worker = "writer", reviewer = "judge" }}
        models.writer = {{ name = "down", url = "{model.url}", fallback = "spare" }}
        models.spare = {{ name = "stand-by", url = "{model.url}" }}
        models.judge = {{ name = "strict", url = "{model.url}" }}
        """,
    )
    model.script = lambda call: Error(503) if call.model == "down" else None

    assert user.run(user.notes(1)).status == 0
    assert [(call.kind, call.model) for call in model.calls] == [
        ("worker", "down"),
        ("worker", "stand-by"),
        ("reviewer", "strict"),
    ]


def test_anthropic_is_spoken_and_its_cached_tokens_are_priced(user, model):
    ran = user.run(
        user.notes(1),
        model="claude-sonnet-4-5",
        model_url=model.url.replace("/v1", "/anthropic"),
        price='{"input": 3, "output": 15, "cached_input": 0.3}',
    )

    assert ran.status == 0
    assert ran.json["tokens"] == 2 * 1110
    assert ran.json["cost"] == pytest.approx(2 * (100 * 3 + 1000 * 0.3 + 10 * 15) / 1e6)


def test_a_call_past_its_deadline_is_counted_as_spent_and_tried_again(user, model):
    model.script = Gate(lambda call: call is model.calls[0])

    ran = user.run(user.notes(1), timeout=2)

    assert ran.status == 0
    assert user.calls(ran.job) == {"lost": 1, "ok": 2}
    assert ran.json["tokens"] > model.billed_tokens + model.calls[0].max_tokens


def test_retry_after_is_obeyed(user, model):
    model.script = in_turn(Error(429, headers={"Retry-After": "2"}))

    assert user.run(user.notes(1)).status == 0
    assert model.calls[1].at - model.calls[0].answered_at >= 2


def test_bad_replies_and_transport_errors_are_counted_apart(user, model):
    nonsense = Text("No JSON here.")
    model.script = in_turn(*[Error(500), nonsense] * 3, HANG_UP)

    ran = user.run(user.notes(1))

    assert ran.status == 0
    assert user.calls(ran.job) == {"bad_reply": 3, "error": 3, "lost": 1, "ok": 2}
    assert model.calls[2].user != model.calls[1].user  # It is told what was wrong.


@pytest.mark.parametrize(
    ("reply", "tries", "code"),
    [(Text("No JSON here."), 4, "bad_replies"), (Error(500), 5, "transport_errors")],
)
def test_past_either_limit_the_card_waits_for_a_human(user, model, reply, tries, code):
    model.script = lambda call: reply

    ran = user.run(user.notes(1))

    assert len(model.calls) == tries
    assert (ran.results[0]["status"], ran.results[0]["error"]["code"]) == ("needs_human", code)


def test_throttling_and_outages_use_no_attempts_and_status_says_why(user, model):
    team = user.team(("[limits]", "[limits]\ntransport_errors = 0"))
    model.script = lambda call: Error(429)
    running, job = user.begin(user.notes(1), team=team)

    def waits_because(cause):
        return cause in (user.agency("status", job, "--json").json["reason"] or "")

    eventually(lambda: waits_because("HTTP 429"))
    model.stop()
    try:
        eventually(lambda: waits_because("cannot be reached"))
    finally:
        model.script = lambda call: None
        model.start()

    assert user.finish(running).status == 0


def test_many_cards_failing_alike_are_an_outage_and_not_their_own_fault(user, model):
    model.script = lambda call: Error(500)
    running, _ = user.begin(user.notes(12))

    eventually(lambda: len(model.calls) > 12 * 5)
    model.script = lambda call: None

    assert user.finish(running).json["done"] == 12


def test_an_empty_account_pauses_the_job_at_once(user, model):
    model.script = lambda call: Error(429, "You exceeded your quota.", "insufficient_quota")

    ran = user.run(user.notes(1))

    assert (ran.status, len(model.calls)) == (3, 1)
    assert "out of money" in ran.json["reason"]
    model.script = lambda call: None
    assert user.agency("resume", ran.job, "--json").json["done"] == 1


def test_a_wrong_key_pauses_the_right_one_resumes_and_neither_is_kept(owner, model):
    wrong, right = "sk-wrong-0a1b2c3d4e5f", "sk-right-6a7b8c9d0e1f"
    gate = Gate(lambda call: call.kind == "reviewer")
    model.script = lambda call: (
        gate(call) if call.key == right else Error(401, f"Incorrect API key provided: {call.key}")
    )

    paused = owner.run(owner.notes(1), api_key=wrong)
    assert (paused.status, len(model.calls)) == (3, 1)
    assert "AGENCY_API_KEY" in paused.json["reason"]

    resuming = owner.start("resume", paused.job, "--json", api_key=right)
    eventually(lambda: gate.held)
    with owner.connection() as db:
        kept = [db.execute(f"SELECT * FROM {table}").fetchall() for table in metadata.tables]
    with (
        owner.stack.use(Need.DATABASE) as settings,
        Redis.from_url(settings.services()[1]) as redis,
    ):
        readers = {b"string": redis.get, b"hash": redis.hgetall, b"set": redis.smembers}
        kept += [(key, readers.get(redis.type(key), redis.dump)(key)) for key in redis.scan_iter()]
    kept += [worker.cmdline() for worker in owner.processes("worker")]
    gate.open()
    resumed = owner.finish(resuming)
    kept += [paused, resumed, *(log.read_text() for log in owner.folder.glob("home/logs/*"))]

    assert resumed.status == 0
    assert "agency.reviewer" in repr(kept)  # The running task's message was among what was read.
    assert wrong not in repr(kept) and right not in repr(kept)


def long_text(user):
    lines = [f"Paragraph {n} tells of the roof and of the rain that came in." for n in range(300)]
    return user.write("long.txt", "\n\n".join(lines)), set(lines)


def test_a_text_is_split_before_sending_where_the_window_is_known(user, model):
    name, lines = long_text(user)

    assert user.run(name, context_tokens=3000).status == 0
    assert all(call.prompt_tokens + call.max_tokens <= 3000 for call in model.calls)
    read = " ".join(call.user for call in model.calls_of("worker"))
    assert all(line in read for line in lines)


@pytest.mark.parametrize("says", ["The maximum context length is 3000 tokens.", "Too much."])
def test_a_prompt_that_is_refused_as_too_long_is_split(user, model, says):
    def fits(call):
        return call.prompt_tokens + call.max_tokens <= 3000

    name, lines = long_text(user)
    model.script = lambda call: None if fits(call) else Error(400, says, "context_length_exceeded")

    assert user.run(name, context_tokens=100_000).status == 0
    assert not fits(model.calls[0])
    read = " ".join(call.user for call in model.calls_of("worker") if fits(call))
    assert all(line in read for line in lines)


def test_one_faulty_reply_in_five_leaves_nearly_every_document_done(user):
    with stand_in(faults=0.2) as faulty:
        ran = user.run(user.notes(200), model_url=faulty.url)
        assert faulty.stats()["faults"] > 50

    assert ran.json["done"] >= 198
    assert ran.json["done"] + ran.json["needs_human"] == 200
