"""The `[tools]` tables: the databases, hosts and servers that roles may reach."""

import re
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationInfo,
    model_validator,
)

from agency.settings.section import Section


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
    command: list[str] = Field(default_factory=list)
    folder: AbsolutePath = Field(Path(), validate_default=True)
    env: dict[str, SecretStr] = Field(default_factory=dict)
    url: SecretUrl | None = None
    api_key: SecretStr | None = None
    headers: dict[str, SecretStr] = Field(default_factory=dict)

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
    mcp: dict[Annotated[str, Field(pattern=r"^[\w-]+$")], McpServer] = Field(default_factory=dict)
    custom: dict[str, dict[str, SecretStr]] = Field(default_factory=dict)
    """For installed tools, by the tool's name."""
