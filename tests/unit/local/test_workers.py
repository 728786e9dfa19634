import pytest

from agency.errors import AgencyError
from agency.local.workers import StartedWith, in_flight_shares
from agency.settings import Settings

URL = "http://127.0.0.1:1/v1"
GIVEN = {"model": "m", "model_url": URL, "api_key": "sk-one", "database_url": "postgresql://u:pw@h"}


@pytest.mark.parametrize(
    ("workers", "in_flight", "local_model", "shares"),
    [
        (None, None, False, [32, 32]),
        (None, 1, False, [1]),
        (3, 10, False, [4, 3, 3]),
        (None, None, True, [1]),
        (2, None, True, [1, 1]),
        (None, 4, True, [4]),
    ],
)
def test_shares(monkeypatch, workers, in_flight, local_model, shares):
    monkeypatch.setattr("agency.cores.usable", lambda: 8)
    assert in_flight_shares(workers, in_flight, local_model=local_model) == shares


@pytest.mark.parametrize(("workers", "in_flight"), [(3, 2), (0, None)])
def test_impossible_worker_counts_are_refused(workers, in_flight):
    with pytest.raises(AgencyError, match="workers"):
        in_flight_shares(workers, in_flight, local_model=False)


@pytest.fixture
def running():
    return StartedWith.of(Settings(**GIVEN), [4, 4], local_model=False)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"api_key": "sk-two"}, "key"),
        ({"model_url": "http://127.0.0.1:2/v1"}, "key or URL"),
        ({"database_url": "postgresql://u:pw@other"}, "database"),
        ({"broker_url": "redis://other"}, "broker"),
        ({"in_flight": 9}, "AGENCY_IN_FLIGHT=8"),
    ],
)
def test_a_difference_is_named(running, change, named):
    with pytest.raises(AgencyError, match=f"{named}.*agency down"):
        running.check(Settings(**GIVEN | change), None, local_model=False)


def test_another_number_of_workers_is_refused(running):
    running.check(Settings(**GIVEN | {"model": "other", "in_flight": 8}), 2, local_model=False)
    with pytest.raises(AgencyError, match="--workers 2"):
        running.check(Settings(**GIVEN), 3, local_model=False)


def test_fingerprints_are_salted_and_hold_no_secret(running):
    assert "sk-one" not in running.model_dump_json()
    assert "u:pw" not in running.model_dump_json()
    assert running.keys != StartedWith.of(Settings(**GIVEN), [4, 4], local_model=False).keys
