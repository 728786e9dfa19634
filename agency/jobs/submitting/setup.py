"""Freeze a team, its models, its tools and its ceilings for a job."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from agency import tools
from agency.errors import AgencyError
from agency.flow.budget import Ceilings, month_ceiling
from agency.jobs.submitting.batch import batched, no_batch_api
from agency.jobs.submitting.order import LIBRARY_TOOLS, Order
from agency.models.lookup import describe
from agency.models.model import Model
from agency.roles.cast import Cast
from agency.roles.forms import Form
from agency.roles.instructions import system_prompts
from agency.roles.kinds import kind_of
from agency.settings import FILE, LOCAL, Endpoint, Settings
from agency.store.project import Kept
from agency.store.setup import Earlier, Setup
from agency.teams.parts import GOAL, Role
from agency.teams.team import Team
from agency.tools import ToolSpec

LEAST_ROOM = 100


def freeze(
    order: Order,
    settings: Settings,
    ceilings: Ceilings,
    kept: Sequence[Kept] = (),
    part_of: str | None = None,
) -> Setup:
    team, specs = equipped(order.team, settings, has_library=bool(order.library))
    aliases, endpoints = casting(team, settings), settings.endpoints
    used = set(aliases.values())
    used |= {fallback for alias in used if (fallback := endpoints[alias].fallback)}
    project = team.blackboard | {each.key: each.value or "" for each in kept}
    project |= {GOAL: order.goal} if order.goal else {}
    versions = {each.key: each.version for each in kept} | {GOAL: 1}
    forms = _forms(team)
    _refuse_local_batch(order, settings)
    models = {alias: describe(alias, endpoints[alias]) for alias in sorted(used)}
    if order.batch:
        models = {alias: batched(each, endpoints[alias].key) for alias, each in models.items()}
    setup = Setup(
        team=team,
        models=models,
        casting=aliases,
        instructions=system_prompts(team, project, forms),
        schemas={name: form.schema for name, form in forms.items() if form},
        tools=specs,
        entries=[(key, versions.get(key), text) for key, text in project.items()],
        rows=order.rows,
        part_of=part_of,
        fresh=order.fresh,
        batch=order.batch,
        ceilings=month_ceiling(settings) | ceilings,
        repository=hashlib.sha256(order.snapshot).hexdigest() if order.snapshot else None,
    )
    check_prices(setup)
    _check_room(setup)
    if order.canary:
        canary = freeze(replace(order, team=order.canary, canary=None), settings, ceilings, kept)
        both = {"models": setup.models | canary.models, "tools": setup.tools | canary.tools}
        return setup.model_copy(update={"canary": canary, **both})
    return setup


def with_goal(setup: Setup, goal: str, ended: Earlier) -> Setup:
    entries = [entry for entry in setup.entries if entry[0] != GOAL]
    entries.append((GOAL, setup.goal_version + 1, goal))
    project = {key: text for key, _, text in entries}
    changes = {
        "entries": entries,
        "instructions": system_prompts(setup.team, project, _forms(setup.team)),
        "earlier": [*setup.earlier, ended.model_copy(update={"instructions": setup.instructions})],
        "canary": setup.canary and with_goal(setup.canary, goal, ended),
    }
    _check_room(revised := setup.model_copy(update=changes))
    return revised


def _forms(team: Team) -> dict[str, Form | None]:
    return {name: kind_of(team, name).reply_form(team, name) for name in team.roles}


def casting(team: Team, settings: Settings) -> dict[str, str]:
    """The alias of each role's model."""
    aliases = _aliases(team, settings)
    for name, alias in aliases.items():
        if alias not in settings.endpoints:
            raise AgencyError(f"The role {name} uses the model {alias!r}: describe it in {FILE}.")
    return aliases


def _aliases(team: Team, settings: Settings) -> dict[str, str]:
    return {
        name: settings.roles.get(name) or role.model or settings.default_alias
        for name, role in team.roles.items()
    }


def check_startable(order: Order, settings: Settings) -> None:
    """What can be refused before a stack is started, or the local model is downloaded."""
    order.check_sandbox()
    _refuse_local_batch(order, settings)


def _refuse_local_batch(order: Order, settings: Settings) -> None:
    if order.batch and LOCAL in _aliases(order.team, settings).values():
        raise no_batch_api("the local model has none")


def equipped(team: Team, settings: Settings, has_library: bool) -> tuple[Team, dict[str, ToolSpec]]:
    """The team with every list of tools spelled out, less those forbidden or of no use."""
    wanted = team.tools if has_library else team.tools - LIBRARY_TOOLS
    specs = tools.describe(wanted, settings) if wanted else {}

    def allowed(role: Role, patterns: list[str]) -> list[str]:
        listed = (name for name in specs if any(fnmatchcase(name, each) for each in patterns))
        return sorted(name for name in listed if not role.forbidden.bars_tool(name))

    roles = {
        name: role.model_copy(
            update={key: allowed(role, getattr(role, key)) for key in ("tools", "spare_tools")}
        )
        for name, role in team.roles.items()
    }
    steps = [
        step.model_copy(update={"tools": step.tools and allowed(roles[step.role], step.tools)})
        for step in team.steps
    ]
    return team.revised(roles=roles, steps=steps), specs


def _check_room(setup: Setup) -> None:
    cast = Cast(setup)
    for name in setup.team.roles:
        if (room := cast.room_of(name)).prompt < LEAST_ROOM:
            raise AgencyError(
                f"The prompt of {name}, with the blackboard and the form of its reply, leaves no "
                f"room for text in {room.window:,} tokens. Shorten them, or use a larger context."
            )


def corrected(known: Model, endpoint: Endpoint) -> Model:
    """A job's model as the user describes it now. What they no longer say stays as it was."""
    model = describe(known.alias, endpoint)
    kept: dict[str, object] = {"fallback": known.fallback}
    if known.batch:
        model = batched(model, endpoint.key)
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
