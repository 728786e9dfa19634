"""Score the jobs that have tried a run's cases."""

import json
from collections import Counter, defaultdict
from datetime import UTC, datetime
from functools import partial
from typing import Any, NamedTuple

from pydantic import BaseModel
from sqlalchemy import Connection

from agency.flow.software.work import Files
from agency.jobs.output import results
from agency.jobs.output.results import Result
from agency.jobs.system import System
from agency.quality.regress.cases import Expected
from agency.quality.regress.judging import Answer, Tester, answer_of, judge
from agency.quality.regress.measurement import Measurement, Trial, Tried, total_cost
from agency.store import documents, inputs, jobs
from agency.store.jobs import Job
from agency.store.quality import trials
from agency.store.quality.trials import Use, Work
from agency.teams.files import version_of
from agency.teams.team import Team
from agency.workspace import testing
from agency.workspace.repository import Repository

MOST_REPEATS = 20
TESTS = "tests/test_regression_case.py"


class Planned(BaseModel, frozen=True):
    id: str
    fingerprint: str
    expected: Expected


class Plan(BaseModel, frozen=True):
    """All that scoring needs beside the jobs."""

    team: str
    version: str
    repeats: int
    cases: dict[str, Planned]
    """By job."""
    baseline: Measurement | None


class Ran(NamedTuple):
    """One input of a case's job."""

    job: Job
    result: Result
    work: Work
    use: list[Use]


def load(db: Connection, job_id: str) -> list[Ran]:
    job, listed = jobs.load(db, job_id), inputs.page(db, job_id, -1, MOST_REPEATS)
    ids = [each.id for each in listed]
    work, use = trials.work(db, ids, job.setup.team.roles), trials.use(db, ids)
    return [
        Ran(job, result, work.get(id, Work()), [each for each in use if each.input_id == id])
        for id, result in zip(ids, results.load(db, job, listed), strict=True)
    ]


def measure(system: System, run_id: str, plan: Plan) -> Measurement:
    models, schemas, cases = defaultdict(set), {}, {}
    for job_id, case in plan.cases.items():
        repeats = system.do(load, job_id)
        job = repeats[0].job
        schema = _schema_of(job.setup.team)
        schemas[schema_id := version_of({"schema": json.dumps(schema)})] = schema
        for each in (each for ran in repeats for each in ran.use):
            models[each.role].add(each.model)
        tester = partial(failing_tests, system, job)
        scored = [
            trial_of(ran, ran.result.status, answer_of(ran.result), case.expected, tester)
            for ran in repeats
        ]
        cases[case.id] = Tried(fingerprint=case.fingerprint, schema_id=schema_id, trials=scored)
    return Measurement(
        run=run_id,
        team=plan.team,
        version=plan.version,
        at=datetime.now(UTC),
        models={role: sorted(models[role]) for role in sorted(models)},
        schemas=schemas,
        cases=cases,
    )


def _schema_of(team: Team) -> dict[str, Any]:
    sections = team.sections.items()
    return team.output or {name: each.model_dump(exclude_defaults=True) for name, each in sections}


def trial_of(
    ran: Ran, status: str, answer: Answer | None, expected: Expected, run_tests: Tester
) -> Trial:
    tokens = Counter[str]()
    for each in ran.use:
        tokens[each.role] += each.tokens
    costs = [each.cost for each in ran.use]
    return Trial(
        status=status,
        succeeded=status == expected.status,
        checks=judge(expected, answer, run_tests),
        output=answer.text if answer else (ran.result.error or {}).get("message", ""),
        card=ran.result.card,
        work=ran.work,
        tokens=tokens,
        cost=total_cost(costs),
    )


def failing_tests(system: System, job: Job, code: Files, tests: str) -> list[str]:
    """On the job's repository with these changes. Raises AgencyError where there is no sandbox."""
    repository = system.do(repository_of, job)
    ran = testing.run(job.setup.team.workspace, repository, code, {TESTS: tests})
    return [*ran.failures, *ran.skipped] or ["no test ran"] * (not ran.passed)


def repository_of(db: Connection, job: Job) -> Repository:
    snapshot = job.setup.repository
    assert snapshot
    packed = documents.load(db, [snapshot], None)[snapshot]
    assert isinstance(packed, bytes)
    return Repository(snapshot, packed)
