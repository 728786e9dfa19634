"""Prometheus metrics. All are read from Postgres, so every web process gives the same figures."""

from collections import Counter
from collections.abc import Iterator, Mapping

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from agency.jobs.system import System
from agency.operations import health
from agency.store.operations import incidents
from agency.store.operations.incidents import Event, Total

PLACES = ("ready", "held", "delayed", "batched", "paused")

Series = Mapping[tuple[str, ...], float]


class Metrics(Collector):
    def __init__(self, system: System) -> None:
        self._system = system

    def collect(self) -> Iterator[Metric]:
        reading = health.read(self._system)
        yield from _backlog(reading)
        yield from _jobs(reading)
        yield from _spending(self._system.do(incidents.spent))
        yield from _incidents(self._system.do(incidents.totals), list(reading.roles))


def _backlog(reading: health.Reading) -> Iterator[Metric]:
    def by_role(field: str) -> Series:
        return {(role,): getattr(each, field) for role, each in reading.roles.items()}

    cards = {(*role, place): count for place in PLACES for role, count in by_role(place).items()}
    yield _gauge("backlog_cards", "Cards that need a role's turn.", cards, "role", "state")
    oldest = "How long a role's oldest card has been due."
    yield _gauge("backlog_age_seconds", oldest, by_role("oldest_seconds"), "role")
    yield _gauge("workers", "Live workers.", {(): reading.workers})
    yield _gauge("role_workers", "Live workers that take a role.", by_role("workers"), "role")
    yield _gauge("role_slots", "Their slots for calls.", by_role("slots"), "role")


def _jobs(reading: health.Reading) -> Iterator[Metric]:
    jobs: Counter[tuple[str, ...]] = Counter({("running",): 0, ("paused",): 0})
    inputs = jobs.copy()
    for job in reading.jobs:
        labels = ("paused" if job.pause_code else "running",)
        jobs[labels] += 1
        inputs[labels] += job.inputs
    yield _gauge("jobs", "Jobs that have not ended.", jobs, "state")
    yield _gauge("backlog_inputs", "Inputs that have not ended, by their job.", inputs, "state")

    stuck: Counter[tuple[str, ...]] = Counter()
    for state, causes in (("paused", health.PAUSES), ("stalled", health.STALLS)):
        stuck.update({(state, cause): 0 for cause in causes})
    stuck.update((trouble.state, trouble.cause) for trouble in reading.troubles)
    yield _gauge("stuck_jobs", "Jobs that are not moving, and why.", stuck, "state", "cause")


def _spending(spent: incidents.Spent) -> Iterator[Metric]:
    yield _counter("calls", "Calls that have ended.", {(): spent.calls})
    yield _counter("tokens", "Tokens used.", {(): spent.tokens})
    yield _counter("cost_dollars", "Spent on models whose price is known.", {(): spent.cost})
    yield _gauge("calls_in_flight", "Calls that await an answer.", {(): spent.in_flight})


def _incidents(totals: list[Total], roles: list[str]) -> Iterator[Metric]:
    calls = [each for each in totals if each.event == Event.CALL_FAILED]
    failed: Series = {(each.subject, each.cause): each.amount for each in calls}
    refused = sum(each.amount for each in calls if each.cause == "429")
    yield _counter("failed_calls", "Calls with no usable reply.", failed, "model", "cause")
    yield _counter("throttled_calls", "Calls refused with HTTP 429.", {(): refused})
    for name, meaning, event in (
        ("expired_leases", "Cards taken back from a silent worker.", Event.LEASE_EXPIRED),
        ("failed_cards", "Cards that failed.", Event.CARD_FAILED),
        ("parked_cards", "Cards that stopped for a human, gates apart.", Event.CARD_PARKED),
    ):
        # Every role from zero, because Prometheus cannot see the rise of a series that is new.
        counts = incidents.by_subject(totals, event)
        yield _counter(name, meaning, {(role,): counts.get(role, 0) for role in roles}, "role")


def _gauge(name: str, meaning: str, series: Series, *labels: str) -> Metric:
    return _filled(GaugeMetricFamily(f"agency_{name}", meaning, labels=labels), series)


def _counter(name: str, meaning: str, series: Series, *labels: str) -> Metric:
    return _filled(CounterMetricFamily(f"agency_{name}", meaning, labels=labels), series)


def _filled(family: GaugeMetricFamily | CounterMetricFamily, series: Series) -> Metric:
    for labels, value in series.items():
        family.add_metric(labels, value)
    return family
