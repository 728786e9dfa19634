"""One task type for each kind of role.

Each takes a bundle of card ids, and returns the ids that the next link of its canvas should take.
"""

from celery import Task

from agency.engine.broker import task_name
from agency.teams.parts import Kind
from tasks.application import app, runtime


@app.task(name=task_name(Kind.PLANNER))
def planner(cards: list[int]) -> list[int]:
    return runtime().run(Kind.PLANNER, cards)


@app.task(name=task_name(Kind.WORKER))
def worker(cards: list[int]) -> list[int]:
    return runtime().run(Kind.WORKER, cards, then=Kind.REVIEWER)


@app.task(name=task_name(Kind.REVIEWER), bind=True)
def reviewer(task: "Task[..., list[int]]", cards: list[int]) -> list[int]:
    return runtime().run(Kind.REVIEWER, cards, then=Kind.AGGREGATOR if task.request.chord else None)


@app.task(name=task_name(Kind.PRODUCT))
def product(cards: list[int]) -> list[int]:
    return runtime().run(Kind.PRODUCT, cards)


@app.task(name=task_name(Kind.DEVELOPER))
def developer(cards: list[int]) -> list[int]:
    return runtime().run(Kind.DEVELOPER, cards, then=Kind.TESTER)


@app.task(name=task_name(Kind.TESTER), bind=True)
def tester(task: "Task[..., list[int]]", cards: list[int]) -> list[int]:
    return runtime().run(Kind.TESTER, cards, then=Kind.REVIEWER if task.request.chain else None)


@app.task(name=task_name(Kind.AGGREGATOR))
def aggregator(bundles: list[list[int]]) -> list[int]:
    """As a chord's body, it gets one list from each chain."""
    return runtime().run(Kind.AGGREGATOR, [card for cards in bundles for card in cards])
