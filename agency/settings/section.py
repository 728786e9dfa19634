"""What every table of `agency.toml` has in common."""

from typing import Any

from pydantic import BaseModel, ConfigDict, model_validator

PREFIX = "AGENCY_"


def tidied(table: dict[str, Any]) -> dict[str, Any]:
    """Keys may be spelled as their variables are, and a blank value is unset, as a variable is."""
    tidy: dict[str, Any] = {}
    for spelled, value in table.items():
        key = spelled.upper().replace("-", "_").removeprefix(PREFIX).lower()
        if key in tidy:
            raise ValueError(f"{key} is given twice. Remove one.")
        tidy[key] = value.strip() if isinstance(value, str) else value
    return {key: value for key, value in tidy.items() if value != ""}


class Section(BaseModel):
    # An input may hold a key.
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, hide_input_in_errors=True
    )

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, given: object) -> object:
        return tidied(given) if isinstance(given, dict) else given
