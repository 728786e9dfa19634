"""What programs give with a request for a job, under the names of the command line's options."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from agency.errors import AgencyError
from agency.flow.budget import Ceiling, Ceilings
from agency.jobs.submitting.estimate import Estimate, estimate
from agency.jobs.submitting.order import Order
from agency.jobs.submitting.setup import freeze
from agency.settings import Settings
from agency.teams.field_schema import Schema, plain_schema
from agency.teams.fields import schema_of_fields

Tokens = Annotated[int, Field(gt=0, lt=2**63)]
Dollars = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class Limits(BaseModel):
    """The most that the job, one input and one card may use."""

    # A misspelt ceiling must not mean no ceiling.
    model_config = ConfigDict(extra="forbid", frozen=True)

    max_tokens: Tokens | None = None
    max_cost: Dollars | None = None
    max_input_tokens: Tokens | None = None
    max_input_cost: Dollars | None = None
    max_card_tokens: Tokens | None = None
    max_card_cost: Dollars | None = None

    @property
    def ceilings(self) -> Ceilings:
        given: Ceilings = {
            "job": Ceiling(tokens=self.max_tokens, cost=self.max_cost),
            "input": Ceiling(tokens=self.max_input_tokens, cost=self.max_input_cost),
            "card": Ceiling(tokens=self.max_card_tokens, cost=self.max_card_cost),
        }
        return {scope: ceiling for scope, ceiling in given.items() if ceiling != Ceiling()}


def schema_for(schema: dict[str, Any] | None, fields: Sequence[str]) -> Schema | None:
    if schema is None:
        return schema_of_fields(fields) if fields else None
    if fields:
        raise AgencyError("Give a schema or fields, but not both.")
    return plain_schema(schema)


def estimate_of(order: Order, settings: Settings) -> Estimate:
    return estimate(freeze(order, settings, {}), order.inputs)
