"""Put cases to a team and to its single agent, under one budget, and score both alike."""

import ast
import random
from functools import partial
from pathlib import Path
from typing import NamedTuple

import jsonschema_rs

from agency.flow.budget import Ceilings
from agency.jobs.output.results import Result
from agency.jobs.submitting.order import Order
from agency.jobs.submitting.submit import new_name
from agency.jobs.system import System
from agency.quality.compare import single
from agency.quality.compare.tally import Attempt, Comparison, Duel, with_figures
from agency.quality.regress import scoring, trials
from agency.quality.regress.cases import Case
from agency.quality.regress.judging import Answer, answer_of
from agency.quality.regress.scoring import Ran
from agency.quality.regress.trials import NOT_THE_TEAMS_FAULT, Stop
from agency.store import recovery
from agency.store.quality.trials import jobs_of, parked
from agency.teams import files
from agency.teams.team import Team


class Entry(NamedTuple):
    case: Case
    orders: dict[str, Order]
    """By job: the team's, then the single agent's."""


def sample(cases: list[Case], size: int | None, seed: int) -> list[Case]:
    """A larger sample begins with the smaller one."""
    return random.Random(seed).sample(cases, len(cases))[:size] if size else cases


class Contest:
    def __init__(
        self, system: System, folder: Path, cases: list[Case], ceilings: Ceilings, scratch: Path
    ) -> None:
        """Every case is checked here, before any is paid for."""
        self.id = new_name("compare")
        self._system, self._ceilings = system, ceilings
        self._name, self._texts = folder.resolve().name, files.read(folder)
        self._entries: list[Entry] = []
        self._sent = 0
        for number, case in enumerate(cases, 1):
            with trials.naming(case):
                team = trials.team_for(case, self._name, self._texts)
                prompt = single.prompt_for(team, folder)
                alone, as_given = single.rival(team, case, prompt, system.settings)
                sides = {f"{number}-team": (case, team), f"{number}-single": (as_given, alone)}
                orders = {
                    f"{self.id}-{name}": trials.order_for(*side, 1, scratch / name)
                    for name, side in sides.items()
                }
            self._entries.append(Entry(case, orders))

    def step(self) -> Comparison | None:
        """None until it is over. Cases go a few at a time, so that an early end leaves some."""
        system = self._system
        parts = system.do(jobs_of, self.id)
        if stop := trials.obstacle(system, self.id, parts):
            return self.end(stop)
        running = sum(job.state == "running" for job in parts)
        if not running and self._sent == len(self._entries):
            return self.end(None)
        room = max(system.do(recovery.total_slots), 1) - running
        for entry in self._entries[self._sent :][: max(room, 0)]:
            for job_id, order in entry.orders.items():
                trials.send(system, order, self._ceilings, self.id, job_id)
            self._sent += 1
        return None

    def end(self, stop: Stop | None) -> Comparison:
        """Only the cases that both sides got to finish count."""
        system = self._system
        finished = {job.id for job in system.do(jobs_of, self.id) if job.state == "finished"}
        trials.cancel(system, self.id)
        hindered = system.do(parked, self.id, NOT_THE_TEAMS_FAULT)
        duels, left_out = [], []
        for case, orders in self._entries:
            sides = [system.do(scoring.load, id)[0] for id in orders if id in finished]
            sides = [ran for ran in sides if ran.result.input.id not in hindered]
            if len(sides) == len(orders):
                duels.append(self._duel(case, *sides))
            else:
                left_out.append(case.id)
        if left_out and not stop:
            stop = Stop(trials.PROVIDER)
        found = Comparison(
            run=self.id,
            team_name=self._name,
            version=files.version_of(self._texts),
            stopped=stop and ": ".join(filter(None, stop)),
            left_out=left_out,
            cases=duels,
        )
        return with_figures(found)

    def _duel(self, case: Case, together: Ran, alone: Ran) -> Duel:
        team = together.job.setup.team
        # A record has no citations, so they count on neither side.
        expected = case.expected.model_copy(update={"cites": []})
        tester = partial(scoring.failing_tests, self._system, together.job)

        def attempt(ran: Ran, status: str, answer: Answer | None) -> Attempt:
            return Attempt(
                trial=scoring.trial_of(ran, status, answer, expected, tester),
                fits=answer is not None and _fits(team, ran.result, answer),
                replies=sum(each.replies for each in ran.use),
                bad_replies=sum(each.bad_replies for each in ran.use),
            )

        own = single.single_answer(team, alone.result)
        return Duel(
            case=case.id,
            expected=expected,
            single=attempt(alone, "done" if own else "failed", own),
            team=attempt(together, together.result.status, answer_of(together.result)),
        )


def _fits(team: Team, result: Result, answer: Answer) -> bool:
    if team.output:
        return jsonschema_rs.is_valid(team.output, answer.values, validate_formats=True)
    if team.builds_software:
        code = [text for path, text in answer.code.items() if text and path.endswith(".py")]
        return bool(answer.code) and all(map(_parses, code))
    written = result.sections(team)
    return all(len(written[n]) >= each.least for n, each in single.delivered_sections(team).items())


def _parses(code: str) -> bool:
    try:
        ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True
