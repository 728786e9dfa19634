"""How many workers run, and whether those that are up suit a command's settings."""

import hashlib
import json
import secrets
from typing import Self

from pydantic import BaseModel, SecretStr

from agency import cores
from agency.errors import AgencyError
from agency.settings import IN_FLIGHT, Settings
from agency.settings.tools import Tools

DEFAULT_WORKERS = 2


def in_flight_shares(workers: int | None, in_flight: int | None, *, local_model: bool) -> list[int]:
    """Each worker's part of the machine's calls in flight."""
    if workers is None:
        usual = 1 if local_model else min(DEFAULT_WORKERS, cores.usable())
        workers = min(usual, in_flight or usual)
    if workers < 1:
        raise AgencyError("--workers must be at least 1")
    total = in_flight or (workers if local_model else max(IN_FLIGHT, workers))
    if workers > total:
        raise AgencyError(
            f"{workers} workers cannot share {total} calls in flight: "
            "ask for fewer workers, or raise AGENCY_IN_FLIGHT"
        )
    share, extra = divmod(total, workers)
    return [share + (index < extra) for index in range(workers)]


class StartedWith(BaseModel):
    """The settings that running workers hold. Secrets appear only as salted fingerprints."""

    salt: str
    model: str
    local_model: bool
    shares: list[int]
    database: str
    broker: str
    keys: dict[str, str]
    tools: str = ""

    @classmethod
    def of(cls, settings: Settings, shares: list[int], *, local_model: bool) -> Self:
        salt = secrets.token_hex(16)
        return cls(
            salt=salt,
            model=settings.endpoints[settings.default_alias].name,
            local_model=local_model,
            shares=shares,
            database=_url_fingerprint(salt, settings.database_url),
            broker=_url_fingerprint(salt, settings.broker_url),
            keys=_key_fingerprints(salt, settings),
            tools=_tools_fingerprint(salt, settings),
        )

    def check(self, settings: Settings, workers: int | None, *, local_model: bool) -> None:
        if difference := self._difference(settings, workers, local_model):
            raise AgencyError(
                f"The running stack was started with {difference}. "
                "Give the same settings, or run `agency down` first."
            )

    def _difference(self, settings: Settings, workers: int | None, local_model: bool) -> str | None:
        if local_model and not self.local_model:
            return f"the model {self.model!r}, but this command names no model or the local one"
        if _url_fingerprint(self.salt, settings.database_url) != self.database:
            return "another database (AGENCY_DATABASE_URL)"
        if _url_fingerprint(self.salt, settings.broker_url) != self.broker:
            return "another broker (AGENCY_BROKER_URL)"
        for alias, fingerprint in _key_fingerprints(self.salt, settings).items():
            if self.keys.get(alias) != fingerprint:
                return f"another key or URL for the model {settings.endpoints[alias].name!r}"
        if _tools_fingerprint(self.salt, settings) != self.tools:
            return "other tool settings ([tools] in agency.toml, or AGENCY_TOOLS)"
        if settings.in_flight not in (None, sum(self.shares)):
            return f"AGENCY_IN_FLIGHT={sum(self.shares)}"
        if workers not in (None, len(self.shares)):
            return f"--workers {len(self.shares)}"
        return None


def _key_fingerprints(salt: str, settings: Settings) -> dict[str, str]:
    return {
        alias: _fingerprint(salt, f"{endpoint.url} {endpoint.key}")
        for alias, endpoint in settings.endpoints.items()
        if endpoint.key
    }


def _tools_fingerprint(salt: str, settings: Settings) -> str:
    if settings.tools == Tools():
        return ""
    tools = json.loads(settings.environment()["AGENCY_TOOLS"])
    return _fingerprint(salt, json.dumps(tools, sort_keys=True))


def _url_fingerprint(salt: str, url: SecretStr | None) -> str:
    return _fingerprint(salt, url.get_secret_value() if url else "")


def _fingerprint(salt: str, secret: str) -> str:
    return hashlib.sha256(f"{salt} {secret}".encode()).hexdigest()
