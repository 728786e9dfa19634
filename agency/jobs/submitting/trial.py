"""A team cut down to one role, with code standing in for the others."""

from agency.errors import AgencyError
from agency.teams.mistakes import unknown
from agency.teams.parts import Kind, MessageType, Route, Step
from agency.teams.team import DRAFT, JOIN, Team


def alone(team: Team, name: str) -> Team:
    if name not in team.roles:
        raise AgencyError(f"In {team.name}, {unknown('role', name, team.roles)}.")
    if team.builds_software:
        return team.revised(tried=team.roles[name].kind)
    role = team.roles[name].model_copy(update={"gate": False, "merged_by": None})
    own = next((step for step in team.steps if step.role == name), Step(id=name, role=name))
    own = own.model_copy(update={"needs": [], "gate": False})
    draft = Step(id=DRAFT, role=DRAFT)
    steps, routes = {
        Kind.WORKER: ([own], []),
        Kind.AGGREGATOR: ([draft, own.model_copy(update={"needs": [DRAFT]})], []),
        Kind.REVIEWER: ([draft], [_route(DRAFT, MessageType.RESULT, name)]),
        Kind.PLANNER: (
            [own],
            [_route(name, MessageType.ACTION, DRAFT), _route(name, MessageType.PLAN, JOIN)],
        ),
    }[role.kind]
    return team.revised(
        roles={name: role},
        steps=steps,
        routes=routes,
        tried=role.kind,
        overview=None,
        gate=False,
        limits=team.limits.model_copy(update={"rounds": 1}),
    )


def _route(sender: str, type: MessageType, receiver: str) -> Route:
    return Route.model_validate({"from": sender, "type": type, "to": receiver})
