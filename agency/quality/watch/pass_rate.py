"""The pass rate over each window of reviews, and the one alert when it stays high or low."""

from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta

from sqlalchemy import Connection

from agency.jobs.intervals import share
from agency.store import jobs
from agency.store.operations import alerts
from agency.store.quality import metrics, pass_rates
from agency.store.quality.metrics import Filter, Tally
from agency.store.quality.pass_rates import WINDOW, Reviewer, Standing, Window

HIGH, LOW = 0.9, 0.3
STAYS = 2
"""Windows in a row that raise an alert, and that count as a recovery."""
PROBES_AWAITED = timedelta(minutes=15)
"""Probes come at a job's end. An alert waits this long for them, so as to say what they found."""
FAIR_CATCH = 0.7


def follow(db: Connection, counted: Sequence[tuple[date, Tally]]) -> None:
    reviewed = [(day, Reviewer(*t.key[:4]), t.verdicts) for day, t in counted if t.verdicts]
    standings = pass_rates.standings(db, {reviewer for _, reviewer, _ in reviewed})
    filled = []
    for day, reviewer, verdicts in reviewed:
        for passed in verdicts:
            if window := review(standings[reviewer], passed, day):
                filled.append(window)
                _alert_if_due(db, standings[reviewer])
    for standing in standings.values():
        _alert_if_due(db, standing)
    if standings:
        pass_rates.save(db, standings.values(), filled)


def review(standing: Standing, passed: bool, day: date) -> Window | None:
    """Count one review. Returns the window that it fills."""
    standing.reviews += 1
    standing.passes += passed
    if standing.reviews % WINDOW:
        return None
    window = Window(*standing.reviewer, standing.reviews // WINDOW, day, standing.passes)
    side = "high" if window.pass_rate > HIGH else "low" if window.pass_rate < LOW else "normal"
    standing.streak = standing.streak + 1 if side == standing.side else 1
    standing.passes, standing.side = 0, side
    if standing.streak == STAYS and side != standing.alarm:
        standing.alarm = side
        standing.alert_due = None if side == "normal" else datetime.now(UTC)
    return window


def _alert_if_due(db: Connection, standing: Standing) -> None:
    if not standing.alert_due:
        return
    reviewer, is_high = standing.reviewer, standing.alarm == "high"
    is_recent = datetime.now(UTC) - standing.alert_due < PROBES_AWAITED
    # Once the rate has moved, the alert goes out before a recovery can overtake it.
    if is_high and is_recent and standing.side == "high" and _probes_are_coming(db, reviewer):
        return
    found = metrics.sums(db, Filter(team=reviewer.team, version=reviewer.version), Reviewer._fields)
    [own] = (row for row in found if (row["role"], row["model"]) == reviewer[2:])
    bound = f"more than {HIGH:.0%}" if is_high else f"less than {LOW:.0%}"
    alerts.raise_once(
        db,
        "pass_rate",
        f"{' '.join(reviewer)} {standing.reviews // WINDOW}",
        f"{reviewer.role} of {reviewer.team} (version {reviewer.version}, on {reviewer.model}) "
        f"passed {bound} of the work in {STAYS} runs of {WINDOW} reviews in a row. "
        + what_probes_say(is_high, own["probes"], own["caught"]),
        **reviewer._asdict(),
        side=standing.alarm,
        probes=own["probes"],
        caught=own["caught"],
    )
    standing.alert_due = None


def _probes_are_coming(db: Connection, reviewer: Reviewer) -> bool:
    return any(
        arm.team.watch.probes and (arm.team.name, arm.team.version) == reviewer[:2]
        for job in jobs.running(db)
        for arm in filter(None, (job.setup, job.setup.canary))
    )


def what_probes_say(is_high: bool, probes: int, caught: int) -> str:
    if not probes:
        return (
            "No probe has tested it, so the cause may be the reviewer or the workers: "
            "raise `probes` under [watch] in team.toml, or run `agency audit JOB`."
        )
    low, high = share(caught, probes)
    if caught / probes < FAIR_CATCH:
        cause = "a lax reviewer" if is_high else "a reviewer that rejects the wrong things"
    else:
        cause = "good workers" if is_high else "poor work, or a reviewer that rejects nearly all"
    hedge = ", though the probes are too few to be sure" * (low < FAIR_CATCH < high)
    return f"It caught {caught} of {probes} planted defects, which points to {cause}{hedge}."
