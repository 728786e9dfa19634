"""The JSON schema of each role's reply."""

from typing import Any

from agency.teams.team import Kind, Section, Team

Schema = dict[str, Any]

MOST_CITES = 4
ASPECTS = ["accuracy", "logic", "format", "relevance", "missing", "contradiction"]
_TEXT = {"type": "string"}
_NUMBER = {"type": "integer", "minimum": 1}


def reply_schema(team: Team, name: str) -> Schema:
    role = team.roles[name]
    fields: dict[str, Schema]
    match role.kind:
        case Kind.PLANNER:
            parts = {"first": _NUMBER, "last": _NUMBER} if team.divide == "text" else {}
            step = _object(id=_TEXT, goal=_TEXT, **parts, needs=_list(_TEXT))
            fields = {"steps": _list(step, team.limits.least_steps, team.limits.most_steps)}
        case Kind.WORKER:
            fields = _sections(team)
        case Kind.AGGREGATOR:
            contradiction = _object(cites=_list(_NUMBER, 2, 2), comment=_TEXT)
            fields = _sections(team) | {"contradictions": _list(contradiction, 0, 5)}
        case Kind.REVIEWER:
            issue = _object(point=_NUMBER | {"minimum": 0}, aspect=_choice(ASPECTS), change=_TEXT)
            fields = {"verdict": _choice(["pass", "rework"]), "issues": _list(issue)}
    notes = {f"{scope}_note": _TEXT for scope in role.writes}
    return _object(**fields, why=_TEXT | {"minLength": 1}, **notes)


def writing_order(team: Team) -> list[tuple[str, Section]]:
    """Lists come first, so that a paragraph can sum up what they say."""
    return sorted(team.sections.items(), key=lambda item: item[1].style == "paragraph")


def _sections(team: Team) -> dict[str, Schema]:
    point = _object(text=_TEXT, cites=_list(_NUMBER, 1, MOST_CITES))
    return {name: _list(point, each.least, each.most) for name, each in writing_order(team)}


def _object(**fields: Schema) -> Schema:
    return {
        "type": "object",
        "properties": fields,
        "required": list(fields),
        "additionalProperties": False,
    }


def _list(item: Schema, least: int = 0, most: int | None = None) -> Schema:
    bounds = {"minItems": least, "maxItems": most}
    return {"type": "array", "items": item} | {key: n for key, n in bounds.items() if n}


def _choice(values: list[str]) -> Schema:
    return {"type": "string", "enum": values}
