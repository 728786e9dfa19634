from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agency.quality.canary import Trial
from agency.quality.releases import lineage
from agency.store.quality.canaries import Fared
from agency.store.quality.versions import Step
from agency.teams.release import Release


def arm(done, inputs, tokens_each=1000):
    return Fared(inputs, done, 0, tokens_each * inputs)


@pytest.mark.parametrize(
    ("released", "canary", "verdict"),
    [
        (arm(900, 1000), arm(85, 100), "promote"),
        (arm(900, 1000), arm(84, 100), "rollback"),
        (arm(900, 1000), arm(95, 100, tokens_each=1501), "rollback"),
        (arm(900, 1000), arm(99, 99), None),
        (arm(90, 99), arm(100, 100), None),
        (arm(90, 100), arm(7, 10), None),
        (arm(90, 100), arm(2, 10), "rollback"),
        (arm(0, 0), arm(0, 100), None),
    ],
)
def test_the_verdict_follows_the_teams_rule(released, canary, verdict):
    assert Trial(Release(), released, canary).verdict == verdict


@given(st.lists(st.tuples(st.sampled_from(["release", "canary", "back"]), st.sampled_from("abc"))))
def test_going_back_undoes_releases_one_by_one(moves):
    log, expected = [], []
    for action, version in moves:
        if action == "back" and len(expected) > 1:
            expected.pop()
            action, version = "rollback", expected[-1]
        elif action == "release" and expected[-1:] != [version]:
            expected.append(version)
        elif action != "canary":
            continue
        log.append(Step(len(log), version, action, None, "", None, datetime.now(UTC)))

    assert lineage(log) == expected
