"""A job's checks. They make up a hidden part of it, which starts when its last input has ended."""

from collections import Counter
from collections.abc import Callable
from random import Random
from typing import NamedTuple

from sqlalchemy import Connection

from agency.flow import checks
from agency.flow.budget import Ceiling, Ceilings, tightest
from agency.flow.cards import Card
from agency.flow.change import Change
from agency.flow.notes import SCEPTIC
from agency.store import cards, inputs, jobs
from agency.store.cards import Ready
from agency.store.database import column, execute, query
from agency.store.jobs import Job
from agency.store.quality import subjects
from agency.store.quality.subjects import Subject
from agency.store.setup import WATCH

CEILING_SHARE, BEFORE_AN_OVERVIEW = 0.8, 0.5
"""Checks stop at this share of a ceiling. The rest is for rework, and for the overview."""
SPARES = 5
"""Inputs that are drawn for each check, since some have no work that can be checked."""

Make = Callable[[Change, Card, int, Random], Card | None]


class Findings(NamedTuple):
    probes: int
    caught: int
    rechecked: int
    refuted: int
    no_evidence: int
    given_up: int
    waiting: int
    tokens: int
    cost: float | None


def state(db: Connection, job_id: str) -> str | None:
    """None if the job has no checks."""
    found = column(db, "SELECT state FROM jobs WHERE id = :id", id=job_id + WATCH)
    return found[0] if found else None


def part(db: Connection, job: Job) -> Job:
    """The job as its checks see it: under lower ceilings."""
    setup = job.setup
    [spent] = column(db, "SELECT sum(tokens)::bigint FROM spending WHERE job = :id", id=job.id)
    share = BEFORE_AN_OVERVIEW if setup.team.overview else CEILING_SHARE
    lowered: Ceilings = {
        scope: Ceiling(
            tokens=each.tokens and max(int(each.tokens * share), 1),
            cost=each.cost and each.cost * share,
        )
        for scope, each in setup.ceilings.items()
        if scope in ("job", "month")
    }
    own = Ceiling(tokens=(spent or 0) + setup.team.watch.most_tokens)
    changes = {"ceilings": tightest(lowered, {"job": own}), "part_of": job.id, "watching": True}
    # As the oldest of ceilings, its month's does not override a lower one that a worker has.
    return Job(job.id + WATCH, setup.model_copy(update=changes | {"ceilings_given_at": 0.0}))


def begin(db: Connection, job: Job, input_count: int) -> list[Ready]:
    """The job's row must be locked. With no checks to make, it adds nothing."""
    watch, change = job.setup.team.watch, Change(job.setup.team, cards.ids_on_demand(db))
    paid = input_count - subjects.count_replayed(db, job.id)
    refuted = subjects.refuted_before(db, job) if watch.sceptic and not job.setup.fresh else []
    _add(db, job, change, checks.recheck, refuted, len(refuted))
    for make, share in ((checks.probe, watch.probes), (checks.recheck, watch.sceptic)):
        if wanted := watch.sample_size(share, paid):
            drawn = subjects.draw_paid(db, job.id, make.__name__, wanted * SPARES)
            _add(db, job, change, make, [each for each in drawn if each not in refuted], wanted)
    if not change.created:
        return []
    jobs.create_part(db, part(db, job), len(change.created))
    copies = inputs.copy(db, job.id + WATCH, [card.input_id for card in change.created])
    for card, input_id in zip(change.created, copies, strict=True):
        card.input_id = input_id
    ready = cards.write(db, change, ends_lease=False)
    _copy_notes(db, change.created)
    return ready


def _add(
    db: Connection, job: Job, change: Change, make: Make, among: list[Subject], wanted: int
) -> None:
    passed = subjects.passed_by_a_reviewer(db, [each.id for each in among]) if among else {}
    for each in (each for each in among if each.id in passed):
        change.team = job.arm(each.canary).setup.team
        # The same document gets the same check, whose reply can then be reused.
        chance = Random(f"{each.document} {make.__name__}")
        own = sorted(cards.load(db, passed[each.id]), key=_place)
        wanted -= bool(make(change, chance.choice(own), each.id, chance))
        if not wanted:
            break


def _place(card: Card) -> tuple[int, int, str, str]:
    return card.first_span, card.end_span, card.step, card.role


def _copy_notes(db: Connection, created: list[Card]) -> None:
    execute(
        db,
        """
        INSERT INTO blackboard (card, scope, author, value)
        SELECT c.id, scope, author, value FROM cards c JOIN blackboard b ON b.card = c.needs[1]
        WHERE c.id = ANY(:ids) AND scope = 'card' ORDER BY b.id
        """,
        ids=[card.id for card in created],
    )


def reopen_refuted(db: Connection, job: Job) -> tuple[Change, Counter[str]]:
    """Returns what to save, and the change in the job's counts."""
    rows = query(
        db,
        """
        SELECT c.id, original.id, i.canary
        FROM inputs i JOIN cards c ON c.input_id = i.id JOIN cards o ON o.id = c.needs[1]
            JOIN inputs original ON original.id = o.input_id
        WHERE i.job = :part AND c.step = :sceptic AND json_array_length(c.comments) > 0
        """,
        part=job.id + WATCH,
        sceptic=SCEPTIC,
    )
    statuses = inputs.lock(db, [input_id for _, input_id, _ in rows])
    change, refuted = Change(job.setup.team), []
    for check_id, input_id, canary in rows:
        change.team = job.arm(canary).setup.team
        [check], own = cards.load(db, [check_id]), cards.of_inputs(db, [input_id])
        if statuses[input_id] == "done" and checks.refute(change, check, own):
            refuted.append(input_id)
    return change, inputs.reopen(db, refuted)


def findings(db: Connection, job_id: str) -> Findings | None:
    [row] = query(
        db,
        """
        SELECT count(*) FILTER (WHERE judged AND is_probe),
            count(*) FILTER (WHERE faulted AND is_probe),
            count(*) FILTER (WHERE judged AND NOT is_probe),
            count(*) FILTER (WHERE faulted AND NOT is_probe),
            count(*) FILTER (WHERE unfounded),
            count(*) FILTER (WHERE ended AND NOT judged AND NOT unfounded),
            count(*) FILTER (WHERE NOT ended),
            (SELECT coalesce(sum(tokens), 0)::bigint FROM spending WHERE job = :part),
            (SELECT nullif(sum(cost), 0)::float FROM spending WHERE job = :part)
        FROM (
            SELECT step <> :sceptic AS is_probe, state = 'done' AS judged,
                json_array_length(comments) > 0 AS faulted, ended_at IS NOT NULL AS ended,
                code IS NOT DISTINCT FROM :no_evidence AS unfounded
            FROM inputs i JOIN cards c ON c.input_id = i.id WHERE job = :part
        ) checks
        """,
        part=job_id + WATCH,
        sceptic=SCEPTIC,
        no_evidence=checks.NO_EVIDENCE,
    )
    return Findings._make(row) if any(row) else None
