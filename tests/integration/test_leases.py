"""Messages are only hints, and a lease decides who may change a card."""

import os
import subprocess
import sys

from redis import Redis

from agency.engine.broker import celery_app
from agency.engine.dispatch import dispatch
from agency.store.cards import Ready
from agency.teams.parts import Kind
from tests.support.model import Gate, good_reply, point
from tests.support.user import eventually


def send_to_every_role(settings, cards):
    with celery_app(settings.services()[1]) as app:
        ready = [Ready(card["id"], kind, card["input_id"], 0) for card in cards for kind in Kind]
        dispatch(app, ready, slots=4)


def one_call_in_flight(user, model):
    gate = model.script = Gate()
    running, job = user.begin(user.notes(1))
    [call] = eventually(lambda: gate.held)
    return running, job, gate, user.worker_that_sent(call)


def test_a_long_call_is_started_once_whatever_messages_arrive(operator, model, spare_stack):
    running, job, gate, _ = one_call_in_flight(operator, model)
    outlasted = "SELECT 1 FROM calls WHERE job = %s AND at < now() - %s * interval '1.5 s'"

    send_to_every_role(spare_stack, operator.cards(job))
    eventually(lambda: operator.sql(outlasted, job, spare_stack.lease_seconds))
    send_to_every_role(spare_stack, operator.cards(job))
    gate.open()
    assert operator.finish(running).status == 0

    finished = operator.cards(job)
    send_to_every_role(spare_stack, finished)
    assert operator.run(operator.notes(1, "later")).status == 0  # Queued behind those messages.
    assert operator.cards(job) == finished
    assert operator.calls(job) == {"ok": 2}
    assert not model.repeats


def test_lost_messages_are_sent_again(operator, model, spare_stack):
    workers = operator.processes("worker")
    with Redis.from_url(spare_stack.services()[1]) as redis:
        for worker in workers:
            worker.suspend()
        redis.client_kill_filter(_type="normal")  # A waiting worker would be handed the message.
        running, job = operator.begin(operator.notes(3))
        cards = eventually(lambda: operator.cards(job))
        assert all(card["sent_at"] for card in cards)
        send_to_every_role(spare_stack, cards)
        redis.flushdb()
    for worker in workers:
        worker.resume()

    assert operator.finish(running).json["done"] == 3
    assert not model.repeats


def test_a_frozen_workers_late_reply_is_reused_by_the_new_holder(operator, model):
    running, job, gate, frozen = one_call_in_flight(operator, model)
    operator.agency("pause", job)
    frozen.suspend()
    # Another job fills the survivor's slots, so it can claim the card but cannot call.
    crowd = model.script = Gate()
    other, _ = operator.begin(operator.notes(6, "crowd"))
    eventually(lambda: len(crowd.held) == 4)
    resumed = operator.start("resume", job, "--json")
    eventually(lambda: any(card["fence"] == 2 for card in operator.cards(job)))

    gate.open()
    frozen.resume()
    eventually(lambda: operator.calls(job) == {"late": 1})
    crowd.open()

    assert operator.finish(resumed).json["done"] == 1
    assert operator.finish(other).status == 0
    operator.finish(running)
    assert operator.calls(job) == {"late": 1, "ok": 1}
    assert not model.repeats


def test_a_worker_frozen_in_a_transaction_cannot_overwrite_newer_work(operator, model):
    running, job, gate, frozen = one_call_in_flight(operator, model)
    newer = {"summary": [point("This is the newer work.", 1)]}
    model.script = lambda call: good_reply(call) | newer if call.kind == "worker" else None

    with operator.connection() as db:  # The save locks its card, then waits for this row.
        db.execute("SELECT 1 FROM spending WHERE job = %s FOR UPDATE", [job])
        gate.open()
        eventually(lambda: operator.sql("SELECT 1 FROM pg_locks WHERE NOT granted"))
        frozen.suspend()
    ran = operator.finish(running)
    finished = operator.cards(job)
    assert ran.results[0]["output"]["summary"] == ["This is the newer work."]
    assert operator.calls(job) == {"ok": 2, "lost": 1}

    frozen.resume()
    eventually(lambda: operator.calls(job) == {"ok": 2, "late": 1})
    assert operator.cards(job) == finished
    assert operator.agency("status", job, "--json").json["tokens"] == model.billed_tokens


def test_two_beats_do_no_harm(operator, model, spare_stack, tmp_path):
    # The real schedule, with every entry due five times a second.
    hurried = (
        "import sys; from beat import app\n"
        "for entry in app.conf.beat_schedule.values(): entry['schedule'] = 0.2\n"
        "app.start(['beat', '--loglevel=INFO', '--schedule', sys.argv[1]])"
    )
    running, job, gate, _ = one_call_in_flight(operator, model)
    beats = [
        subprocess.Popen(
            [sys.executable, "-P", "-c", hurried, tmp_path / name],
            env=os.environ | spare_stack.environment(),
            stderr=subprocess.PIPE,
        )
        for name in ("one", "two")
    ]
    try:
        for beat in beats:
            assert any(b"Sending due task" in line for line in beat.stderr)
        gate.open()
        assert operator.finish(running).status == 0
    finally:
        for beat in beats:
            beat.kill()
            beat.communicate()
    assert operator.calls(job) == {"ok": 2}
