"""The models that were named when a schedule was added. Their keys are never stored."""

from typing import Self

from pydantic import BaseModel, SecretStr

from agency.errors import AgencyError
from agency.jobs.submitting.setup import casting
from agency.settings import LOCAL, Endpoint, Settings
from agency.teams.team import Team

_OF_THE_DEFAULT = ("model_url", "api_key", "context_tokens", "timeout", "rpm", "tpm", "price")


class Pinned(BaseModel, frozen=True):
    default: str
    roles: dict[str, str]
    endpoints: dict[str, Endpoint]
    keyed: list[str]
    served: bool = False
    """Whether `local` is the stack's own model, whose address may change."""

    @classmethod
    def of(cls, settings: Settings, served: bool = False) -> Self:
        named = settings.endpoints
        return cls(
            default=settings.default_alias,
            roles=settings.roles,
            endpoints={
                alias: endpoint.model_copy(update={"api_key": None, "api_key_env": None})
                for alias, endpoint in named.items()
            },
            keyed=[alias for alias, endpoint in named.items() if endpoint.key],
            served=served,
        )

    def applied_to(self, settings: Settings) -> Settings:
        """With these models in place of its own, and its keys for those at the same address."""
        own, models = settings.endpoints, {}
        for alias, endpoint in self.endpoints.items():
            match = own.get(alias)
            if match and match.key and self._is_at(alias, match):
                endpoint = endpoint.model_copy(
                    update={"url": match.url, "api_key": SecretStr(match.key)}
                )
            models[alias] = endpoint
        named = {"model": self.default, "models": models, "roles": self.roles}
        return settings.model_copy(update=dict.fromkeys(_OF_THE_DEFAULT) | named)

    def used_by(self, teams: list[Team]) -> list[str]:
        settings = self.applied_to(Settings())
        try:
            used = {alias for team in teams for alias in casting(team, settings).values()}
        except AgencyError as error:
            raise AgencyError(
                f"{error} A schedule knows only the models that were named when it was added."
            ) from None
        return sorted(used | {each for alias in used if (each := self.endpoints[alias].fallback)})

    def check(self, teams: list[Team], beat: "Pinned") -> None:
        """That the beat, and so the workers beside it, can call the teams' models."""
        for alias in self.used_by(teams):
            if alias not in self.keyed:
                continue
            if alias in beat.keyed and self._is_at(alias, beat.endpoints[alias]):
                continue
            wanted = self.endpoints[alias]
            lack = (
                "does not serve the local model"
                if self._is_served(alias)
                else f"has no key for the model {wanted.name} at {wanted.url}"
            )
            raise AgencyError(
                f"The stack that beat is part of {lack}, and a schedule uses no other. Start it "
                "with the schedule's model settings, or add the schedule with those of the stack."
            )

    def _is_served(self, alias: str) -> bool:
        return self.served and alias == LOCAL

    def _is_at(self, alias: str, other: Endpoint) -> bool:
        own = self.endpoints[alias]
        return own.name == other.name if self._is_served(alias) else own.url == other.url
