import random

from agency.jobs.submitting import submit


def test_the_jobs_of_a_busy_day_all_get_names_of_their_own(monkeypatch):
    drawn = random.Random(1)
    monkeypatch.setattr(submit.secrets, "token_hex", lambda size: drawn.randbytes(size).hex())

    assert len({submit.new_name() for _ in range(100_000)}) == 100_000
