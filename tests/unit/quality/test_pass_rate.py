from datetime import date
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agency.quality.watch.pass_rate import review, what_probes_say
from agency.store.quality.pass_rates import Reviewer, Standing


def alarms(windows):
    """The side and the number of each window at which an alert falls due."""
    standing, raised = Standing(Reviewer("team", "version", "role", "model")), []
    for passes in windows:
        filled = [review(standing, n < passes, date.min) for n in range(50)]
        assert not any(filled[:-1]) and filled[-1].passes == passes
        if standing.alert_due:
            raised.append((standing.alarm, filled[-1].number))
            standing.alert_due = None
    return raised


@pytest.mark.parametrize(
    ("windows", "raised"),
    [
        ([45, 45, 45, 15, 15, 15], []),
        ([50, 30, 50, 30, 0, 30], []),
        ([46] * 9, [("high", 2)]),
        ([50, 50, 40, 50, 50], [("high", 2)]),
        ([50, 50, 40, 40, 50, 50], [("high", 2), ("high", 6)]),
        ([14, 0, 50, 50], [("low", 2), ("high", 4)]),
    ],
)
def test_an_alert_needs_a_rate_that_stays_and_another_needs_a_recovery(windows, raised):
    assert alarms(windows) == raised


@settings(max_examples=40)
@given(st.lists(st.sampled_from([0, 14, 15, 45, 46, 50]), max_size=20))
def test_alerts_of_one_side_are_never_a_stream(windows):
    for (side, at), (next_side, later) in pairwise(alarms(windows)):
        assert later - at >= (4 if side == next_side else 2)


def test_probes_tell_a_lax_reviewer_from_good_workers():
    assert what_probes_say(True, 40, 4).endswith("a lax reviewer.")
    assert what_probes_say(True, 40, 39).endswith("good workers.")
    assert "too few to be sure" in what_probes_say(True, 1, 1)
    assert "No probe" in what_probes_say(True, 0, 0)
