"""What a job would take, worked out from its documents with no call to a model."""

import asyncio
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import ceil
from pathlib import Path
from statistics import fmean

from agency import cores
from agency.documents import Readers, Unreadable
from agency.flow import plans
from agency.jobs.submitting.files import File
from agency.jobs.submitting.identity import document_id
from agency.jobs.submitting.submit import content_of
from agency.models.model import Usage
from agency.models.tokens import estimate_tokens
from agency.roles.cast import Cast
from agency.roles.fields.asking import fields_form
from agency.roles.source import Source
from agency.store.overview import MOST_POINTS
from agency.store.setup import Setup
from agency.teams.field_tree import Sort, field_tree
from agency.teams.parts import Kind, Step
from agency.teams.team import JOIN

POINT_TOKENS = 45
USUAL_POINTS = 6
SPANS_A_POINT = 1.5
OUTLINE_TOKENS = 1000
STEP_TOKENS = 40
VERDICT_TOKENS = 40
CARD_TOKENS = 50
TOOL_TOKENS = 1000
VALUE_TOKENS = 16
USUAL_ITEMS = 3
USUAL_SPAN_TOKENS = 80
USUAL_STORIES = 3
PLANNING_CALLS = [(Kind.PRODUCT, 1000, 600), (Kind.PRODUCT, 400, 40)]
CALLS_FOR_A_STORY = [
    (Kind.DEVELOPER, 1000, 80),
    (Kind.DEVELOPER, 2000, 800),
    (Kind.TESTER, 600, 500),
    (Kind.REVIEWER, 1800, 40),
]

Call = tuple[str, int, int]


@dataclass
class Estimate:
    """With no rework, and no reply from an earlier job. Each further round adds a card's share."""

    inputs: int = 0
    calls: int = 0
    tokens: int = 0
    cost: float | None = 0
    unreadable: Counter[str] = field(default_factory=Counter)


def estimate(setup: Setup, files: Sequence[File]) -> Estimate:
    cast, total = Cast(setup), Estimate(inputs=len(files))
    readers, left, seen = Readers(), iter(files), set[str]()

    def add(sizes: list[int]) -> None:
        for role, material, reply in _Work(cast, sizes).calls():
            prompt = estimate_tokens(setup.instructions[role]) + CARD_TOKENS + material
            cost = cast.model(role).cost(Usage(prompt, reply))
            total.calls += 1
            total.tokens += prompt + reply
            total.cost = None if cost is None or total.cost is None else total.cost + cost

    async def add_up() -> None:
        for file in left:
            name = setup.read_as(file.name)
            try:
                content = content_of(setup, file.name, file.path)
                source = Source(await readers.read(name, content))
            except Unreadable as error:
                total.unreadable[error.code] += 1
                continue
            if (document := document_id(Path(name), content)) not in seen:
                seen.add(document)
                add(source.sizes if setup.team.works_on == "documents" else [])

    async def on_every_core() -> None:
        await asyncio.gather(*(add_up() for _ in range(cores.usable())))

    try:
        asyncio.run(on_every_core())
    finally:
        readers.close()
    if setup.team.overview and (read := total.inputs - total.unreadable.total()) > 1:
        add([POINT_TOKENS] * max(read, min(read * USUAL_POINTS, MOST_POINTS)))
    return total


class _Work:
    """The calls for one input: each one's role, and the tokens of its material and its reply."""

    def __init__(self, cast: Cast, sizes: list[int]) -> None:
        self._cast, self._team = cast, cast.team
        self._sizes = sizes

    def calls(self) -> Iterator[Call]:
        if self._team.builds_software:
            usual, crew = PLANNING_CALLS + CALLS_FOR_A_STORY * USUAL_STORIES, self._team.crew
            yield from ((crew[kind], sent, reply) for kind, sent, reply in usual if kind in crew)
            return
        for step in self._team.steps or [Step(id="plan", role=self._team.first_role)]:
            role = self._team.role(step.role)
            if role.kind == Kind.PLANNER:
                yield from self._planned(step.role)
            elif role.kind == Kind.WORKER and role.output and self._follows_fields(step):
                # Most documents lack some field, and a second search mostly finds nothing.
                for size in self._pieces(step.role):
                    yield step.role, size + self._form(step.role) // 2, VERDICT_TOKENS
            elif role.kind == Kind.WORKER:
                yield from self._read(step.role, 1, self._team.merger_of(step.role))
            elif step.role != JOIN:
                yield from self._reviewed(step.role, len(step.needs) * self._reply(step.role))

    def _planned(self, planner: str) -> Iterator[Call]:
        team, limits, size = self._team, self._team.limits, sum(self._sizes)
        worker = team.workers_of(planner)[0]
        pieces = len(self._pieces(worker))
        steps = (limits.least_steps + limits.most_steps) // 2
        if team.shares_out_text:
            steps = min(pieces, limits.most_steps) * (pieces > 1)
        if steps:
            yield planner, size if pieces == 1 else OUTLINE_TOKENS, steps * STEP_TOKENS
        if steps and team.in_the_loop(planner):
            yield planner, steps * self._reply(worker), VERDICT_TOKENS
        yield from self._read(worker, 1 if team.shares_out_text else steps, team.merger_of(planner))

    def _read(self, worker: str, times: int, merger: str) -> Iterator[Call]:
        pieces = self._pieces(worker) * times
        found = TOOL_TOKENS * self._team.may_use_tools(worker)
        for size in pieces:
            if found:
                yield worker, size + found, self._reply(worker)
            yield from self._reviewed(worker, size + 2 * found)
        results, note = len(pieces), self._reply(worker)
        if schema := self._team.role(merger).output:  # Code merges all but summaries.
            leaves = field_tree(schema).leaves()
            summaries = sum(leaf.sort == Sort.SUMMARY for _, leaf in leaves) * POINT_TOKENS
            if results > 1 and summaries:
                yield from self._reviewed(merger, results * summaries, summaries)
            return
        while results > 1 and merger != JOIN:
            room = self._cast.room_of(merger).first_draft
            merges = ceil(results / max(2, min(self._team.limits.fan_in, room // note)))
            for _ in range(merges):
                yield from self._reviewed(merger, note * results // merges)
            results = merges

    def _reviewed(self, role: str, material: int, reply: int = 0) -> Iterator[Call]:
        note = reply or self._reply(role)
        yield role, material + self._form(role), note
        span = fmean(self._sizes or [USUAL_SPAN_TOKENS])
        cited = min(sum(self._sizes) or material, round(note / POINT_TOKENS * SPANS_A_POINT * span))
        while reviewer := self._team.reviewer_of(role):
            yield (role := reviewer), cited + note, VERDICT_TOKENS

    def _pieces(self, worker: str) -> list[int]:
        runs = plans.pack(range(len(self._sizes)), self._sizes, self._cast.card_room(worker))
        return [sum(self._sizes[run.start : run.stop]) for run in runs]

    def _follows_fields(self, step: Step) -> bool:
        earlier = (each for each in self._team.steps if each.id in step.needs)
        return any(self._team.role(each.role).output for each in earlier)

    def _form(self, name: str) -> int:
        """The list of fields, which is not among the role's instructions."""
        role = self._team.role(name)
        form = role.output and fields_form(role, field_tree(role.output).fields)
        return estimate_tokens(form.text) if form else 0

    def _reply(self, role: str) -> int:
        if schema := self._team.role(role).output:
            return VERDICT_TOKENS + sum(
                (POINT_TOKENS if leaf.sort == Sort.SUMMARY else VALUE_TOKENS)
                * (USUAL_ITEMS if field.item else 1)
                for field in field_tree(schema).fields.values()
                for _, leaf in field.leaves()
            )
        sections = self._team.sections_of(role).values()
        points = sum((section.least + section.most) / 2 for section in sections)
        return round(max(points, 1) * POINT_TOKENS)
