"""What a worker lends to the tending of a lane."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Concatenate, ParamSpec, TypeVar

from sqlalchemy import Connection, Engine

from agency.flow.budget import Ceilings
from agency.models.batch import APIS
from agency.models.batch.api import BatchApi
from agency.models.client import addressed
from agency.models.model import Model
from agency.settings import Settings
from agency.store.cards import Ready
from agency.store.database import transact
from agency.store.setup import Setup

P = ParamSpec("P")
T = TypeVar("T")

PAGE = 250
"""The requests that share a transaction."""


@dataclass(frozen=True)
class Desk:
    settings: Settings
    database: Engine
    ceilings: Callable[[Setup], Ceilings]
    dispatch: Callable[[list[Ready]], object]

    async def do(
        self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """One transaction, off the event loop."""
        return await asyncio.to_thread(partial(transact, self.database, work, *args, **kwargs))

    def send(self, ready: list[Ready]) -> None:
        if ready:
            self.dispatch(ready)


def api_of(model: Model, settings: Settings) -> BatchApi:
    return APIS[model.family](*addressed(model, settings.endpoints))
