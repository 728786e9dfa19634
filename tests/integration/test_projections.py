"""`run --estimate` and `run --sample`, against what the job then really takes."""

import pytest

PRICE = '{"input": 1, "output": 4}'


def reports(user, lengths):
    for number, length in enumerate(lengths):
        lines = [
            f"In report {number}, paragraph {n} tells of the roof and of the rain that came in."
            for n in range(length)
        ]
        user.write(f"reports/{number:02}.txt", "\n\n".join(lines))
    return "reports"


def test_an_estimate_calls_no_model_and_is_near_the_real_run(user, model):
    folder = reports(user, [5, 40, 150, 1200])
    user.write("reports/empty.txt", "")

    estimate = user.run(folder, "--estimate", price=PRICE).json
    assert not model.calls
    assert estimate["unreadable"] == {"empty": 1}

    real = user.run(folder, price=PRICE).json
    assert estimate["calls"] == pytest.approx(real["calls"], rel=0.2)
    # It errs high: this server counts four characters to a token, and its replies are short.
    assert real["tokens"] <= estimate["tokens"] <= 2 * real["tokens"]
    assert real["cost"] <= estimate["cost"] <= 2.5 * real["cost"]


def test_a_sample_projects_the_whole_job_and_is_not_paid_for_again(user, model):
    folder = reports(user, range(2, 82, 2))

    sampled = user.run(folder, "--sample", 5, price=PRICE)

    assert (sampled.status, sampled.json["done"], len(model.calls)) == (3, 5, 10)
    tried = [n for n, result in enumerate(sampled.results) if result["status"] == "done"]
    assert tried[0] < 8 and tried[-1] >= 32

    whole = user.agency("resume", sampled.job, "--json").json
    projection = sampled.json["projection"]
    assert whole["done"] == 40
    assert not model.repeats
    for name, real in [("tokens", whole["tokens"]), ("cost", whole["cost"]), ("inbox", 0)]:
        low, high = projection[name]
        assert low <= real + 1e-9 and real <= high
    assert 0 < projection["seconds"][0] <= projection["seconds"][1]
