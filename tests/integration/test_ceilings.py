"""The bill stays under every ceiling, by the model server's own count."""

import json

import pytest

from agency.local.stack import Need
from tests.support.model import HANG_UP, Error, Gate, Text, good_reply
from tests.support.user import eventually

PRICE = '{"input": 1, "output": 1}'
"""A token then costs a millionth of a dollar, and one ceiling can be given in either unit."""

in_both_units = pytest.mark.parametrize(("unit", "each"), [("tokens", 1), ("cost", 1e-6)])


def dear(call):
    """The good reply, billed near the call's worst case."""
    text = json.dumps(good_reply(call)).ljust(4 * call.max_tokens)
    return Text(text, prompt_tokens=len(call.system + call.user))


def spent_this_month(user, unit):
    [row] = user.sql(f"SELECT coalesce(sum({unit} + held_{unit}), 0) AS spent FROM spending")
    return int(row["spent"]) if unit == "tokens" else float(row["spent"])


@in_both_units
def test_a_job_uses_its_ceiling_pauses_and_resumes_without_a_repeat(user, model, unit, each):
    paused = user.run(user.notes(150), f"--max-{unit}", 60_000 * each, price=PRICE)

    assert (paused.status, paused.json["state"]) == (3, "paused")
    assert "job's ceiling" in paused.json["reason"]
    assert 0.9 * 60_000 <= model.billed_tokens <= 60_000
    assert paused.json[unit] == pytest.approx(model.billed_tokens * each)

    resumed = user.agency("resume", paused.job, f"--max-{unit}", 10**6 * each, "--json")
    assert resumed.json["done"] == 150
    assert not model.repeats


@in_both_units
def test_all_jobs_share_the_months_ceiling(user, model, unit, each):
    model.script = dear
    before = spent_this_month(user, unit)
    month = {f"month_max_{unit}": before + 50_000 * each, "price": PRICE}

    started = [user.begin(user.notes(15, name), **month) for name in ("one", "two")]
    first, second = (user.finish(running) for running, _ in started)

    assert second.status == 3
    assert "month's ceiling" in second.json["reason"]
    assert 0.9 * 50_000 <= model.billed_tokens <= 50_000
    assert first.json["tokens"] + second.json["tokens"] == model.billed_tokens

    higher = {f"month_max_{unit}": before + 10**6 * each}
    assert user.agency("resume", second.job, "--json", **higher).json["done"] == 15
    assert not model.repeats


@in_both_units
@pytest.mark.parametrize("scope", ["input", "card"])
def test_an_inputs_or_a_cards_ceiling_parks_that_input_alone(user, model, scope, unit, each):
    model.script = dear
    user.write("notes/long.txt", "\n\n".join(f"Line {n} is about rain." for n in range(400)))
    option = f"--max-{scope}-{unit}"

    ran = user.run(user.notes(1), option, 10_000 * each, price=PRICE, context_tokens=100_000)

    assert [result["status"] for result in ran.results] == ["done", "needs_human"]
    assert ran.results[1]["error"]["code"] == "ceiling"
    assert all(result["tokens"] <= 10_000 for result in ran.results)
    assert user.agency("resume", ran.job, option, 10**6 * each, "--json").json["done"] == 2
    assert not model.repeats


def test_no_call_of_a_role_passes_its_token_budget(user, model):
    team = user.team(('kind = "worker"', 'kind = "worker"\ntoken_budget = 2000'))
    text = "\n\n".join(f"Line {n} is about rain." for n in range(400))

    assert user.run(user.write("long.txt", text), team=team, context_tokens=100_000).status == 0
    calls = model.calls_of("worker")
    assert len(calls) > 1
    assert all(call.prompt_tokens + call.max_tokens <= 2000 for call in calls)


def test_lost_calls_count_as_spent(user, model):
    model.script = lambda call: HANG_UP

    ran = user.run(user.notes(1), "--max-tokens", 8000)

    assert ran.status == 3
    assert user.calls(ran.job) == {"lost": len(model.calls)}
    assert 0 < sum(call.prompt_tokens + call.max_tokens for call in model.calls) <= 8000


def test_a_money_ceiling_needs_a_known_price(user, model):
    ran = user.run(user.notes(1), "--max-cost", 5, model="gpt-9-unheard-of")

    assert ran.status == 2
    assert "price" in ran.stderr
    assert not model.calls


def test_a_lowered_ceiling_binds_the_calls_that_already_wait_for_a_slot(operator, model):
    gate = model.script = Gate()
    running, job = operator.begin(operator.notes(16))
    eventually(lambda: len(gate.held) >= 4 and operator.calls(job) == {"open": len(gate.held)})

    lowering = operator.start("resume", job, "--max-tokens", 1, "--json")
    eventually(lambda: operator.sql("SELECT 1 FROM jobs WHERE id = %s AND revision = 2", job))
    gate.open()

    assert operator.finish(lowering).status == operator.finish(running).status == 3
    assert model.calls == gate.held


def test_a_lowered_months_ceiling_binds_an_older_job_until_it_is_raised(owner, model):
    model.script = lambda call: Error(400)
    job = owner.run(owner.notes(1), month_max_tokens=10**6).job
    model.script = lambda call: None

    owner.settings["month_max_tokens"] = 1
    with owner.stack.use(Need.WORKERS, workers=1):
        assert owner.agency("retry", job).status == 3
        assert len(model.calls) == 1
        assert owner.agency("resume", job, month_max_tokens=10**6).status == 0


def test_the_ceiling_holds_with_a_thousand_calls_in_flight_on_three_workers(owner, model):
    owner.settings |= {"in_flight": 1500, "lease_seconds": 15}
    gate = Gate()

    async def script(call):
        await gate(call)
        return dear(call)

    model.script = script
    with owner.stack.use(Need.WORKERS, workers=3):
        running, _ = owner.begin(owner.notes(1500), "--max-tokens", 4_500_000)
        eventually(lambda: len(gate.held) >= 1000)
        gate.open()
        ran = owner.finish(running)

    assert ran.status == 3
    assert 0.9 * 4_500_000 <= ran.json["tokens"] == model.billed_tokens <= 4_500_000
