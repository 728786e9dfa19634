"""Limits on rate and on calls in flight, kept by two workers together."""

from benchmarks.harness import stand_in
from tests.support.user import eventually

HEAD_START = 1
"""Seconds' worth by which calls may be ahead of an even pace. A busy machine only slows them."""


def seconds_taken(model):
    return model.calls[-1].at - model.calls[0].at


def test_requests_a_minute(user, model):
    assert user.run(user.notes(40), rpm=1200).status == 0
    assert len(model.calls) <= 20 * (seconds_taken(model) + HEAD_START)


def test_tokens_a_minute(user, model):
    assert user.run(user.notes(40), tpm=360_000).status == 0
    assert model.billed_tokens <= 6000 * (seconds_taken(model) + HEAD_START)


def test_with_no_limit_set_the_rate_adapts_to_refusals(user):
    with stand_in(rps=30) as limited:
        ran = user.run(user.notes(60), model_url=limited.url)
        stats = limited.stats()

    assert ran.json["done"] == 60
    assert 0 < stats["rate_limited"] < stats["answered"]


def test_calls_in_flight_are_limited_over_all_workers(operator, model):
    model.latency, seen = 0.2, []
    model.script = lambda call: seen.append(model.in_flight)

    assert operator.run(operator.notes(40)).status == 0
    assert 4 < max(seen) <= 8


def test_calls_that_wait_for_a_rate_leave_the_slots_to_other_models(operator, model):
    slow, job = operator.begin(operator.notes(40, "slow"), model="rationed", rpm=1)
    eventually(lambda: model.calls)

    assert operator.run(operator.notes(8, "quick")).status == 0
    assert sum(call.model == "rationed" for call in model.calls) == 1
    operator.agency("cancel", job)
    assert operator.finish(slow).json["cancelled"] == 40
