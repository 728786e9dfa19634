"""Settings from `agency.toml` in the working folder, overridden by `AGENCY_*` variables."""

import json
import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from platformdirs import user_cache_path, user_data_path
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from agency.errors import AgencyError

PREFIX = "AGENCY_"
FILE = Path("agency.toml")
IN_FLIGHT = 64
DEFAULT = "default"
"""The alias of the model given by `model` and `model_url`."""
LOCAL = "local"
"""The alias of the small model that the local stack serves."""
_JSON = ("price", "models", "roles", "tools")
_SET_FOR = {"model_url": ("api_key",), "model": ("price", "context_tokens")}
"""What the file says of its own endpoint or model does not hold for one that a variable names."""


def _base_url(url: str) -> str:
    parts = urlsplit(url.strip())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("give a base URL such as https://api.openai.com/v1")
    if parts.username or parts.password or parts.query:
        raise ValueError("a model's URL is stored with each job, so give its key as api_key")
    return parts.geturl().rstrip("/").removesuffix("/chat/completions")


def _secret_url(url: SecretStr) -> SecretStr:
    if not re.match(r"https?://[^/\s]", url.get_secret_value()):
        raise ValueError("give a URL that begins with http:// or https://")
    return url


def _host(given: str) -> str:
    host = re.sub(r"^https?://", "", given.strip().lower()).removesuffix("/")
    if not re.fullmatch(r"((\*\.)?[\w-]+(\.[\w-]+)*|\[[0-9a-f:]+\])(:\d{1,5})?", host):
        raise ValueError("give a host with no path: example.com, *.example.com or example.com:8080")
    return host


def _absolute(path: Path, info: ValidationInfo) -> Path:
    """Workers have another working folder."""
    folder: Path = (info.context or {}).get("folder", Path())
    return (folder / path.expanduser()).resolve()


AbsolutePath = Annotated[Path, AfterValidator(_absolute)]
SecretUrl = Annotated[SecretStr, AfterValidator(_secret_url)]
BaseUrl = Annotated[str, AfterValidator(_base_url)]
ContextTokens = Annotated[int, Field(ge=1024)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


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


class SqlDatabase(Section):
    url: SecretStr | None = None
    file: AbsolutePath | None = None
    rows: PositiveInt = 50

    @model_validator(mode="after")
    def _is_one_database(self) -> Self:
        url = self.url.get_secret_value() if self.url else ""
        if bool(url) == bool(self.file) or (url and not re.match("postgres(ql)?://", url)):
            raise ValueError('give either url = "postgresql://..." or, for SQLite, file = "a.db"')
        return self


class Fetching(Section):
    hosts: Annotated[list[Annotated[str, AfterValidator(_host)]], Field(min_length=1)]
    megabytes: PositiveFloat = 10.0


class SearchEndpoint(Section):
    url: SecretUrl
    method: Literal["GET", "POST"] = "GET"
    query_field: str = "q"
    api_key: SecretStr | None = None
    key_header: str = "Authorization"


class McpServer(Section):
    command: list[str] = []
    folder: AbsolutePath = Field(Path(), validate_default=True)
    env: dict[str, SecretStr] = {}
    url: SecretUrl | None = None
    api_key: SecretStr | None = None
    headers: dict[str, SecretStr] = {}

    @model_validator(mode="after")
    def _has_one_transport(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError('give either command = ["program", "argument"] or url = "https://..."')
        if self.command and (self.api_key or self.headers):
            raise ValueError("a command takes its keys in env, not in api_key or headers")
        return self


class Tools(Section):
    timeout: PositiveFloat = 30.0
    sql: SqlDatabase | None = None
    fetch: Fetching | None = None
    web_search: SearchEndpoint | None = None
    mcp: dict[Annotated[str, Field(pattern=r"^[\w-]+$")], McpServer] = {}
    custom: dict[str, dict[str, SecretStr]] = {}
    """For installed tools, by the tool's name."""


class Settings(Section):
    home: Path = Field(default_factory=lambda: user_data_path("agency"))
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
    models: dict[str, Endpoint] = {}
    roles: dict[str, str] = {}
    """Which named model a role uses, by the role's name."""
    tools: Tools = Tools()

    in_flight: PositiveInt | None = None
    month_max_tokens: PositiveInt | None = None
    month_max_cost: PositiveFloat | None = None
    retention_days: PositiveFloat | None = None
    lease_seconds: PositiveFloat = 15
    retry_seconds: PositiveFloat = 5

    @model_validator(mode="after")
    def _names_are_known(self) -> Self:
        if self.model_url and not self.model:
            raise ValueError("AGENCY_MODEL_URL is set, so name its model in AGENCY_MODEL")
        if self.model and not self.model_url and self.model not in {*self.models, LOCAL}:
            raise ValueError(
                f"AGENCY_MODEL is {self.model!r}: set AGENCY_MODEL_URL to its server's base URL, "
                f"or describe it under [models] in {FILE}"
            )
        fallbacks = [endpoint.fallback for endpoint in self.models.values() if endpoint.fallback]
        for alias in (*self.roles.values(), *fallbacks):
            if alias not in self.endpoints:
                raise ValueError(f"no model is named {alias!r}: add [models.{alias}] to {FILE}")
        return self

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
            PREFIX + key.upper(): value if isinstance(value, str) else json.dumps(value)
            for key, value in plain.items()
        }


def cache_folder() -> Path:
    """Where downloaded programs and models go, shared by all homes."""
    return user_cache_path("agency")


def load_settings(environment: Mapping[str, str] = os.environ, file: Path = FILE) -> Settings:
    saved, given = _from_file(file), _from_environment(environment)
    for subject, facts in _SET_FOR.items():
        if subject in saved and given.get(subject, saved[subject]) != saved[subject]:
            saved = {key: value for key, value in saved.items() if key not in facts}
    try:
        settings = Settings.model_validate(saved | given, context={"folder": file.parent})
    except ValidationError as error:
        raise AgencyError(_explain(error, given, file)) from None
    return settings.model_copy(update={"home": settings.home.expanduser().resolve()})


def _from_file(file: Path) -> dict[str, Any]:
    if not file.is_file():
        return {}
    try:
        values = tomllib.loads(file.read_text("utf-8-sig"))
    except OSError as error:
        raise AgencyError(f"Cannot read {file}: {error.strerror}.") from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise AgencyError(f"{file} is not valid UTF-8 TOML: {error}") from None
    return {key.lower().removeprefix(PREFIX.lower()): value for key, value in values.items()}


def _from_environment(environment: Mapping[str, str]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for key in Settings.model_fields:
        if text := environment.get(PREFIX + key.upper(), "").strip():
            try:
                values[key] = json.loads(text) if key in _JSON else text
            except ValueError as error:
                raise AgencyError(f"{PREFIX}{key.upper()} is not valid JSON: {error}") from None
    return values


def _explain(error: ValidationError, given: Mapping[str, Any], file: Path) -> str:
    lines = []
    for problem in error.errors():
        place = ".".join(map(str, problem["loc"]))
        key = place.partition(".")[0]
        origin = PREFIX + key.upper() if key in given else file
        source = origin if place in given else place and f"{place} in {origin}"
        unknown = problem["type"] == "extra_forbidden"
        cause = "no such setting" if unknown else problem["msg"].removeprefix("Value error, ")
        lines.append(f"{source}: {cause}" if source else cause)
    return "\n".join(lines)
