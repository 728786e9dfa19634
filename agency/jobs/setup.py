"""Freeze a team, its models and its ceilings for a job."""

from agency.errors import AgencyError
from agency.flow.budget import Ceilings, month_ceiling
from agency.models.lookup import describe
from agency.models.model import Model
from agency.roles.instructions import instructions
from agency.settings import FILE, Endpoint, Settings
from agency.store.jobs import Setup
from agency.teams.team import Team


def project_entries(team: Team, goal: str | None) -> dict[str, str]:
    return team.blackboard | ({"The user's goal": goal} if goal else {})


def freeze(team: Team, settings: Settings, goal: str | None, ceilings: Ceilings) -> Setup:
    casting, models = _cast(team, settings)
    project = project_entries(team, goal)
    setup = Setup(
        team=team,
        models=models,
        casting=casting,
        instructions={name: instructions(team, name, project) for name in team.roles},
        ceilings=month_ceiling(settings) | ceilings,
    )
    check_prices(setup)
    return setup


def _cast(team: Team, settings: Settings) -> tuple[dict[str, str], dict[str, Model]]:
    """Each role's alias, and the models behind those aliases and their fallbacks."""
    endpoints = settings.endpoints
    casting = {
        name: settings.roles.get(name) or role.model or settings.default_alias
        for name, role in team.roles.items()
    }
    for name, alias in casting.items():
        if alias not in endpoints:
            raise AgencyError(f"The role {name} uses the model {alias!r}: describe it in {FILE}.")
    aliases = set(casting.values())
    aliases |= {fallback for alias in aliases if (fallback := endpoints[alias].fallback)}
    return casting, {alias: describe(alias, endpoints[alias]) for alias in sorted(aliases)}


def corrected(known: Model, endpoint: Endpoint) -> Model:
    """A job's model as the user describes it now. What they no longer say stays as it was."""
    model = describe(known.alias, endpoint)
    kept: dict[str, object] = {"fallback": known.fallback}
    if (model.name, model.url) == (known.name, known.url):
        kept |= {key: getattr(model, key) or getattr(known, key) for key in ("rpm", "tpm")}
        kept["price"] = model.price if endpoint.price else known.price
        if model.context_guessed:
            kept |= known.model_dump(include={"context_tokens", "context_guessed"})
    return model.model_copy(update=kept)


def check_prices(setup: Setup) -> None:
    if any(ceiling.cost for ceiling in setup.ceilings.values()):
        for model in setup.models.values():
            if model.price is None:
                raise AgencyError(
                    f"A money ceiling cannot be kept: the price of {model.name} is not known. "
                    f"Give it in {FILE} as price = {{ input = 0.5, output = 1.5 }} "
                    "(dollars for a million tokens), or set a ceiling in tokens."
                )
