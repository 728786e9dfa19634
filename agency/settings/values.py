"""Every setting, with its type and its default."""

import json
import os
from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from platformdirs import user_cache_path, user_data_path
from pydantic import (
    AfterValidator,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationInfo,
    model_validator,
)

from agency.errors import AgencyError
from agency.settings.section import PREFIX, Section
from agency.settings.tools import AbsolutePath, SecretUrl, Tools

FILE = Path("agency.toml")
IN_FLIGHT = 64
DEFAULT = "default"
"""The alias of the model given by `model` and `model_url`."""
LOCAL = "local"
"""The alias of the small model that the local stack serves."""


def variable(key: str) -> str:
    return PREFIX + key.upper()


def cache_folder() -> Path:
    """Where downloaded programs and models go, shared by all homes."""
    return user_cache_path("agency")


def _base_url(url: str) -> str:
    parts = urlsplit(url.strip())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("give a base URL such as https://api.openai.com/v1")
    if parts.username or parts.password or parts.query:
        raise ValueError("a model's URL is stored with each job, so give its key as api_key")
    return parts.geturl().rstrip("/").removesuffix("/chat/completions")


BaseUrl = Annotated[str, AfterValidator(_base_url)]
PageUrl = Annotated[str, Field(pattern=r"^https?://[^/@\s]+(/\S*)?$")]
ContextTokens = Annotated[int, Field(ge=1024)]


class Price(Section):
    """US dollars for a million tokens."""

    input: NonNegativeFloat
    output: NonNegativeFloat
    cached_input: NonNegativeFloat | None = None
    cache_write: NonNegativeFloat | None = None


class Endpoint(Section):
    """A model as the user describes it. What is left out is looked up."""

    name: str
    url: BaseUrl
    api_key: SecretStr | None = None
    api_key_env: str | None = None
    family: str | None = None
    context_tokens: ContextTokens | None = None
    timeout: PositiveFloat | None = None
    rpm: PositiveInt | None = None
    tpm: PositiveInt | None = None
    price: Price | None = None
    fallback: str | None = None

    @property
    def key(self) -> str | None:
        given = self.api_key.get_secret_value() if self.api_key else None
        return (given or os.environ.get(self.api_key_env or "", "")).strip() or None


class Settings(Section):
    home: AbsolutePath = Field(
        default_factory=lambda: user_data_path("agency"), validate_default=True
    )
    database_url: SecretStr | None = None
    broker_url: SecretStr | None = None

    model: str | None = None
    model_url: BaseUrl | None = None
    api_key: SecretStr | None = None
    context_tokens: ContextTokens | None = None
    timeout: PositiveFloat | None = None
    rpm: PositiveInt | None = None
    tpm: PositiveInt | None = None
    price: Price | None = None
    models: dict[str, Endpoint] = Field(default_factory=dict)
    roles: dict[str, str] = Field(default_factory=dict)
    """Which named model a role uses, by the role's name."""
    tools: Tools = Tools()

    in_flight: PositiveInt | None = None
    in_local_stack: bool = False
    """The local stack sets it for its workers, each of which is given its share of `in_flight`."""
    month_max_tokens: PositiveInt | None = None
    month_max_cost: PositiveFloat | None = None
    retention_days: PositiveFloat | None = None
    webhook_url: SecretUrl | None = None
    webhook_secret: SecretStr | None = None
    web_url: PageUrl | None = None
    flower_url: PageUrl | None = None
    """Both as people's browsers reach them."""
    web_password: SecretStr | None = None
    """Of the console's first account."""
    flower_password: SecretStr | None = None
    metrics_token: SecretStr | None = None
    log_format: Literal["json", "text"] = "json"
    traces_url: PageUrl | None = None
    """The base URL of an OTLP collector."""
    upload_megabytes: PositiveInt = 1024
    lease_seconds: PositiveFloat = 15
    retry_seconds: PositiveFloat = 5

    @model_validator(mode="after")
    def _names_are_known(self, info: ValidationInfo) -> Self:
        from_file = {"model", "model_url"} & (info.context or {}).get("from_file", set())
        model, url = (
            f"{key} in {FILE}" if from_file else variable(key) for key in ("model", "model_url")
        )
        if self.model_url and not self.model:
            raise ValueError(f"{url} is set, but {model} is empty: give the model's name")
        if self.model and not self.model_url and self.model not in {*self.models, LOCAL}:
            raise ValueError(
                f"{model} is {self.model!r}: set {url} to its server's base URL, "
                f"or describe it under [models] in {FILE}"
            )
        fallbacks = [endpoint.fallback for endpoint in self.models.values() if endpoint.fallback]
        for alias in (*self.roles.values(), *fallbacks):
            if alias not in self.endpoints:
                raise ValueError(f"no model is named {alias!r}: add [models.{alias}] to {FILE}")
        return self

    @property
    def has_stored(self) -> bool:
        """Whether there may be a database with something in it."""
        return bool(self.database_url) or self.home.exists()

    @property
    def slots(self) -> int:
        return self.in_flight or IN_FLIGHT

    @property
    def default_alias(self) -> str:
        return DEFAULT if self.model_url else self.model or LOCAL

    @property
    def endpoints(self) -> dict[str, Endpoint]:
        """Every model that the user named, by alias."""
        named = dict(self.models)
        if self.model and self.model_url:
            named[DEFAULT] = Endpoint(name=self.model, url=self.model_url, api_key=self.api_key)
        if default := named.get(self.default_alias):
            shared = ("context_tokens", "timeout", "rpm", "tpm", "price")
            given = {key: value for key in shared if (value := getattr(self, key))}
            named[self.default_alias] = default.model_copy(update=given)
        return named

    def services(self) -> tuple[str, str]:
        """The URLs of Postgres and Redis, which the local stack fills in where the user has not."""
        if not (self.database_url and self.broker_url):
            raise AgencyError("Set AGENCY_DATABASE_URL and AGENCY_BROKER_URL, or use `agency up`.")
        return self.database_url.get_secret_value(), self.broker_url.get_secret_value()

    def environment(self) -> dict[str, str]:
        """The variables that give a child process these settings, keys included."""

        def reveal(value: SecretStr | Path) -> str:
            return value.get_secret_value() if isinstance(value, SecretStr) else str(value)

        plain = json.loads(json.dumps(self.model_dump(exclude_none=True), default=reveal))
        return {
            variable(key): value if isinstance(value, str) else json.dumps(value)
            for key, value in plain.items()
        }
