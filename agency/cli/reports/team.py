"""A team in a few lines of text."""

from pathlib import Path

from agency.teams.parts import Role
from agency.teams.team import Team


def outline(team: Team, folder: Path) -> str:
    steps = [
        f"{step.id}: {step.role}"
        + f", after {', '.join(step.needs)}" * bool(step.needs)
        + ", with a gate" * step.gate
        for step in team.steps
    ]
    blocks = {
        "Roles": [f"{name} ({_facts(role)}): {role.goal}" for name, role in team.roles.items()],
        "Steps": steps or [f"Planned for each input by {team.first_role}."],
        "Routes": [
            f"{each.sender} -> {each.receiver}: {each.topic or each.type}" for each in team.routes
        ],
        "Blackboard": list(team.blackboard),
        "Limits": [", ".join(f"{key} {value:g}" for key, value in team.limits)],
    }
    lines = [team.name + f": {team.description}" * bool(team.description), f"Folder: {folder}"]
    for title, entries in blocks.items():
        lines += ["", title, *(f"  {entry}" for entry in entries)] * bool(entries)
    return "\n".join(lines)


def _facts(role: Role) -> str:
    facts = {
        "model": [role.model] if role.model else [],
        "writes": ["a schema's fields"] if role.output else role.sections,
        "tools": role.tools,
        "forbidden": role.forbidden.tools + role.forbidden.blackboard + role.forbidden.files,
    }
    listed = (f"{name}: {', '.join(values)}" for name, values in facts.items() if values)
    return "; ".join([role.plugin or role.kind, *listed])
