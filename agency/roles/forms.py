"""The form of a reply: its JSON schema, and the words that tell a model how to fill it in."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from agency.models.tokens import estimate_tokens
from agency.teams.parts import Role

Schema = dict[str, Any]

TEXT = {"type": "string"}
NUMBER = {"type": "integer", "minimum": 1}
_USUALLY_EMPTY = ("needs", "issues", "contradictions", "defects", "ambiguous", "ideas", "delete")
_NOTES = {
    "card": "card_note: anything that the other roles on this card should know.",
    "private": "private_note: anything to remember for your next turn on this card.",
}


@dataclass(frozen=True)
class Form:
    schema: Schema
    text: str
    sent: Schema | None = None
    """The schema to ask for, where that is not the one which a reply must fit."""

    @cached_property
    def key(self) -> str:
        return json.dumps((self.schema, self.sent))

    @cached_property
    def tokens(self) -> int:
        """Some servers need the schema in the prompt as well."""
        return estimate_tokens(self.text + json.dumps(self.sent or self.schema))


def form(role: Role, fields: dict[str, Schema], guide: list[str]) -> Form:
    """Adds what every reply has: the "why", and the role's notes."""
    fields = fields | {"why": TEXT | {"minLength": 1}}
    fields |= {f"{scope}_note": TEXT for scope in role.writes}
    guide = [*guide, "why: your reason, in a few words.", *(_NOTES[s] for s in role.writes)]
    if role.may_publish:
        fields["publish"] = {"type": "boolean"}
        guide.append("publish: true to share your private notes with the others on this card.")
    schema = an_object(**fields)
    named_by_the_user = ("fields", *role.sections)
    example = {
        key: _example(each, key, () if key in named_by_the_user else _USUALLY_EMPTY)
        for key, each in fields.items()
    }
    # Shown a reply on one line, a model writes its own that way, in a third fewer tokens.
    shape = json.dumps(example, ensure_ascii=False)
    return Form(
        schema, "\n".join([*guide, f"Reply with one line of JSON, shaped like this: {shape}"])
    )


def an_object(**fields: Schema) -> Schema:
    return {
        "type": "object",
        "properties": fields,
        "required": list(fields),
        "additionalProperties": False,
    }


def a_list(item: Schema, least: int = 0, most: int | None = None) -> Schema:
    bounds = {"minItems": least, "maxItems": most}
    return {"type": "array", "items": item} | {key: n for key, n in bounds.items() if n}


def a_choice(values: list[str]) -> Schema:
    return {"type": "string", "enum": values}


def _example(schema: Schema, name: str, empty: tuple[str, ...]) -> Any:
    schema = schema.get("anyOf", [schema])[0]
    match schema.get("type"):
        case "object":
            fields = schema.get("properties", {})
            return {key: _example(each, key, empty) for key, each in fields.items()}
        case "array":
            return [] if name in empty else [_example(schema["items"], "", empty)]
        case "integer" | "number":
            return 1
        case "boolean":
            return False
        case _:
            return "..."
