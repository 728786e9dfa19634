"""What a job would take, worked out from its documents with no call to a model."""

import asyncio
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import ceil

from agency.documents import Readers, Unreadable, load_file
from agency.flow import plans
from agency.jobs.files import File
from agency.models.model import Usage
from agency.models.tokens import estimate_tokens
from agency.roles.cast import Cast
from agency.roles.source import Source
from agency.store.jobs import Setup

POINT_TOKENS = 45
SPANS_A_POINT = 1.5
OUTLINE_TOKENS = 1000
STEP_TOKENS = 40
VERDICT_TOKENS = 40
CARD_TOKENS = 50


@dataclass
class Estimate:
    """With no rework. Each further round of a card repeats about its own share."""

    inputs: int = 0
    calls: int = 0
    tokens: int = 0
    cost: float | None = 0
    unreadable: Counter[str] = field(default_factory=Counter)


def estimate(setup: Setup, files: Sequence[File]) -> Estimate:
    cast, total = Cast(setup), Estimate(inputs=len(files))
    readers, left = Readers(), iter(files)

    async def add_up() -> None:
        for file in left:
            try:
                source = Source(await readers.read(file.name, load_file(file.path)))
            except Unreadable as error:
                total.unreadable[error.code] += 1
                continue
            for role, material, reply in _calls(cast, source):
                prompt = estimate_tokens(setup.instructions[role]) + CARD_TOKENS + material
                cost = cast.model(role).cost(Usage(prompt, reply))
                total.calls += 1
                total.tokens += prompt + reply
                total.cost = None if cost is None or total.cost is None else total.cost + cost

    async def on_every_core() -> None:
        await asyncio.gather(*(add_up() for _ in range(os.cpu_count() or 1)))

    try:
        asyncio.run(on_every_core())
    finally:
        readers.close()
    return total


def _calls(cast: Cast, source: Source) -> Iterator[tuple[str, int, int]]:
    """Each call's role, and the tokens of its material and its reply."""
    team, whole = cast.team, range(len(source.sizes))
    size, room = source.size(whole), cast.card_room()
    points = sum((section.least + section.most) / 2 for section in team.sections.values())
    note = round(points * POINT_TOKENS)
    cited = round(min(size, points * SPANS_A_POINT * size / len(whole)))

    def reviewed(role: str, material: int) -> Iterator[tuple[str, int, int]]:
        yield role, material, note
        if reviewer := team.reviewer_of(role):
            yield reviewer, cited + note, VERDICT_TOKENS

    pieces = plans.pack(whole, source.sizes, room)
    if team.divide == "goals":
        steps = (team.limits.least_steps + team.limits.most_steps) // 2
        yield team.planner, size if len(pieces) == 1 else OUTLINE_TOKENS, steps * STEP_TOKENS
        pieces *= steps
    elif len(pieces) > 1:
        yield team.planner, OUTLINE_TOKENS, min(len(pieces), team.limits.most_steps) * STEP_TOKENS
    for piece in pieces:
        yield from reviewed(team.worker, source.size(piece))
    results = len(pieces)
    fan_in = max(2, min(team.limits.fan_in, cast.room_of(team.aggregator).first_draft // note))
    while results > 1:
        merges = ceil(results / fan_in)
        for _ in range(merges):
            yield from reviewed(team.aggregator, note * results // merges)
        results = merges
