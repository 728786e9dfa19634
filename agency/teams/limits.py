"""The caps that end any run of a team."""

from typing import Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from agency.teams.parts import Part

MOST_STEPS = 40


class Limits(Part):
    rounds: PositiveInt = 3
    """Versions of a result before the best is kept."""
    replans: NonNegativeInt = 2
    """Times that a planner may redo steps or change route."""
    fixes: NonNegativeInt = 3
    """Fix cards for one software card."""
    tool_calls: PositiveInt = 4
    """On one card, in each round."""
    bad_replies: NonNegativeInt = 3
    transport_errors: NonNegativeInt = 4
    least_steps: int = Field(3, ge=1, le=MOST_STEPS)
    most_steps: int = Field(8, ge=1, le=MOST_STEPS)
    card_tokens: int = Field(12_000, ge=200)
    """The most text on one card, however large the context."""
    fan_in: int = Field(10, ge=2)
    """The most results in one merge."""
    deadline_hours: float = Field(24, gt=0, le=100_000)

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.least_steps > self.most_steps:
            raise ValueError(f"least_steps ({self.least_steps}) is more than most_steps; lower it")
        return self
