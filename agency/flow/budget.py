"""Ceilings, and whether a call's worst case fits under them."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Literal

from pydantic import BaseModel, Field, PositiveInt

from agency.flow.outcomes import Parked, Starved
from agency.settings import Settings

Scope = Literal["card", "input", "job", "month"]


class Ceiling(BaseModel, frozen=True):
    tokens: PositiveInt | None = None
    cost: float | None = Field(None, gt=0, allow_inf_nan=False)

    def exceeded_by(self, tokens: int, cost: float) -> str | None:
        if self.tokens is not None and tokens > self.tokens:
            return f"{self.tokens:,} tokens"
        if self.cost is not None and cost > self.cost:
            return f"${self.cost:g}"
        return None


Ceilings = dict[Scope, Ceiling]


def month_ceiling(settings: Settings) -> Ceilings:
    tokens, cost = settings.month_max_tokens, settings.month_max_cost
    return {"month": Ceiling(tokens=tokens, cost=cost)} if tokens or cost else {}


def overlaid(old: Ceilings, new: Ceilings) -> Ceilings:
    """A new ceiling in tokens leaves an old one in money standing, and the other way round."""
    merged = old | new
    for scope in old.keys() & new.keys():
        merged[scope] = Ceiling(
            tokens=new[scope].tokens or old[scope].tokens, cost=new[scope].cost or old[scope].cost
        )
    return merged


def tightest(one: Ceilings, other: Ceilings) -> Ceilings:
    merged = one | other
    for scope in one.keys() & other.keys():
        both = one[scope], other[scope]
        merged[scope] = Ceiling(
            tokens=min((each.tokens for each in both if each.tokens), default=None),
            cost=min((each.cost for each in both if each.cost), default=None),
        )
    return merged


@dataclass(slots=True)
class Meter:
    """What is spent in one scope, and the worst case of its calls in flight."""

    tokens: int = 0
    cost: float = 0
    held_tokens: int = 0
    held_cost: float = 0


class Verdict(Enum):
    GO = auto()
    WAIT = auto()
    """It may fit once the calls in flight have been settled."""


def reserve(
    tokens: int, cost: float, scopes: list[tuple[Scope, Ceiling, Meter]]
) -> Verdict | Parked | Starved:
    """Hold a call's worst case on every meter, or on none."""
    for scope, ceiling, meter in scopes:
        if limit := ceiling.exceeded_by(meter.tokens + tokens, meter.cost + cost):
            reason = f"The next call could pass the {scope}'s ceiling of {limit}."
            return Parked("ceiling", reason) if scope in ("card", "input") else Starved(reason)
    for _, ceiling, meter in scopes:
        if ceiling.exceeded_by(
            meter.tokens + meter.held_tokens + tokens, meter.cost + meter.held_cost + cost
        ):
            return Verdict.WAIT
    for _, _, meter in scopes:
        meter.held_tokens += tokens
        meter.held_cost += cost
    return Verdict.GO
