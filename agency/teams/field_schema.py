"""A user's JSON Schema in one plain form: no references, and one type (or null) for each field."""

import json
from typing import Any, NoReturn
from urllib.parse import unquote

from agency.errors import AgencyError
from agency.teams.pointers import steps

Schema = dict[str, Any]

SUMMARY = "x-summary"
MOST_FIELDS = 200
MOST_DEPTH = 6
MOST_STEPS = 5_000
"""References and alternatives followed, which can multiply in a small file."""

_TYPES = {
    str: "string",
    float: "number",
    int: "integer",
    bool: "boolean",
    list: "array",
    dict: "object",
    type(None): "null",
}
_UNSUPPORTED = {"if", "not", "prefixItems", "patternProperties", "dependentSchemas", "$dynamicRef"}
_DROPPED = {"$schema", "$id", "id", "$anchor", "$defs", "definitions", "$comment", "default"}
_KEYWORDS = {
    keyword.lower(): keyword
    for keyword in (
        *("type", "format", "title", "description", "properties", "items", "required", "nullable"),
        *("enum", "const", "$ref", "allOf", "anyOf", "oneOf", "pattern", "multipleOf", SUMMARY),
        *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minLength", "maxLength"),
        *("minItems", "maxItems", "uniqueItems"),
    )
}


def plain_schema(schema: Any) -> Schema:
    """Raises AgencyError, naming the field, for what cannot be extracted."""
    try:
        json.dumps(schema, allow_nan=False, ensure_ascii=False).encode()
    except (TypeError, ValueError):
        _refuse((), "holds a value that JSON does not allow, such as NaN. Remove it.")
    if "\\u0000" in json.dumps(schema):
        _refuse((), "holds a NUL character. Remove it.")
    plain = _Reader(schema).field(schema, ())
    if "properties" not in plain:
        _refuse(
            (),
            'must be an object with "properties", such as '
            '{"type": "object", "properties": {"total": {"type": "number"}}}.',
        )
    return plain | {"type": "object"}


def _refuse(path: tuple[str, ...], problem: str) -> NoReturn:
    name = ".".join(path).replace(".[]", "[]")
    raise AgencyError(f'the field "{name}" {problem}' if path else f"the schema {problem}")


class _Reader:
    def __init__(self, root: Any) -> None:
        self._root = root
        self._fields = self._steps = 0

    def field(self, given: Any, path: tuple[str, ...]) -> Schema:
        if len(path) > MOST_DEPTH:
            _refuse(path, f"contains itself, or is over {MOST_DEPTH} levels deep. Flatten it.")
        node = self._flat(given, path, ())
        if used := sorted(_UNSUPPORTED.intersection(node)):
            _refuse(path, f'uses "{used[0]}", which is not supported. Name each field plainly.')
        kind, nullable = _type_of(node, path)
        node = {key: value for key, value in node.items() if key not in _DROPPED | {"nullable"}}
        node["type"] = [kind, "null"] if nullable else kind
        if "enum" in node:
            node["enum"] = [each for each in node["enum"] if each is not None] + [None] * nullable
        if not isinstance(node.get("required", []), list):
            del node["required"]  # Early drafts put `true` on the field itself.
        _check_constraints(node, path)
        if kind == "object":
            if not isinstance(fields := node.get("properties"), dict) or not fields:
                _refuse(path, 'names no fields. List them under "properties".')
            node["properties"] = {
                name: self.field(part, (*path, name)) for name, part in fields.items()
            }
        elif kind == "array":
            node["items"] = self.field(node.get("items", {}), (*path, "[]"))
        else:
            self._fields += 1
        if self._fields > MOST_FIELDS:
            _refuse((), f"has more than {MOST_FIELDS} fields. Divide them between several jobs.")
        return node

    def _flat(self, given: Any, path: tuple[str, ...], followed: tuple[str, ...]) -> Schema:
        """The node with its reference, `allOf` and alternatives worked in."""
        self._steps += 1
        if self._steps > MOST_STEPS:
            _refuse((), f"has more than {MOST_STEPS:,} parts. Simplify it.")
        if given is not True and not isinstance(given, dict):
            _refuse(path, 'must be an object, such as {"type": "string"}.')
        node = {} if given is True else _respelled(given)
        if "const" in node:
            node["enum"] = [node.pop("const")]
        for key in ("allOf", "anyOf", "oneOf", "enum"):
            if key in node and not (isinstance(node[key], list) and node[key]):
                _refuse(path, f'needs a list with at least one entry for "{key}".')
        parts = [self._flat(part, path, followed) for part in node.pop("allOf", [])]
        if (reference := node.pop("$ref", None)) is not None:
            if reference in followed:
                _refuse(path, "contains itself. Spell out as many levels as you need.")
            parts.append(self._flat(self._target(reference, path), path, (*followed, reference)))
        for key in ("anyOf", "oneOf"):
            if options := [self._flat(part, path, followed) for part in node.pop(key, [])]:
                parts.append(_either(options, path))
        for part in reversed(parts):
            node = _both(part, node)
        return node

    def _target(self, reference: Any, path: tuple[str, ...]) -> Any:
        if not isinstance(reference, str) or reference.partition("/")[0] != "#":
            _refuse(path, f'refers to "{reference}". Copy it into "$defs", and use "#/$defs/NAME".')
        node = self._root
        for name in steps(unquote(reference)):
            try:
                node = node[int(name) if isinstance(node, list) else name]
            except (LookupError, TypeError, ValueError):
                _refuse(path, f'refers to "{reference}", which is not there. Define it.')
        return node


def _respelled(given: Schema) -> Schema:
    """JSON Schema ignores "Type" and the format "Date", which would silently make a field text."""
    node = {_KEYWORDS.get(str(key).strip().lower(), key): each for key, each in given.items()}
    for key in node.keys() & {"type", "format"}:
        node[key] = _in_lower_case(node[key])
    return node


def _in_lower_case(value: Any) -> Any:
    if isinstance(value, list):
        return [_in_lower_case(each) for each in value]
    return value.strip().lower() if isinstance(value, str) else value


def _both(base: Schema, own: Schema) -> Schema:
    node = base | own
    if isinstance(base.get("properties"), dict) and isinstance(own.get("properties"), dict):
        node["properties"] = base["properties"] | {
            name: {"allOf": [base["properties"][name], part]}
            if name in base["properties"]
            else part
            for name, part in own["properties"].items()
        }
    if isinstance(base.get("required"), list) and isinstance(own.get("required"), list):
        node["required"] = base["required"] + [
            name for name in own["required"] if name not in base["required"]
        ]
    return node


def _either(options: list[Schema], path: tuple[str, ...]) -> Schema:
    real = [each for each in options if each.get("type") != "null" and each.get("enum") != [None]]
    nullable = {"nullable": True} if len(real) < len(options) else {}
    if len(real) == 1:
        return real[0] | nullable
    if real and all("enum" in option for option in real):
        return {"enum": [value for option in real for value in option["enum"]]} | nullable
    kinds = {_type_of(option, path)[0]: option for option in real if "enum" not in option}
    if not kinds or not kinds.keys().isdisjoint({"object", "array"}):
        _refuse(path, "has several shapes. Give it one type, or make a field of each shape.")
    # Pydantic writes a Decimal as a number or a string.
    widest = next(kind for kind in ("number", "string", "integer", "boolean") if kind in kinds)
    return kinds[widest] | nullable


def _type_of(node: Schema, path: tuple[str, ...]) -> tuple[str, bool]:
    given = node.get("type", [])
    kinds = given if isinstance(given, list) else [given]
    for kind in kinds:
        if kind not in _TYPES.values():
            _refuse(
                path,
                f"has the type {json.dumps(kind, ensure_ascii=False)}. Use string, number, integer,"
                ' boolean, array or object. A date is {"type": "string", "format": "date"}.',
            )
    listed = [_TYPES[type(value)] for value in node.get("enum", [])]
    nullable = "null" in kinds + listed or node.get("nullable") is True
    implied = "object" if "properties" in node else "array" if "items" in node else "string"
    real = set(listed or kinds or [implied]) - {"null"}
    if not real:
        _refuse(path, "can only be null. Give it a type.")
    if listed and (real & {"object", "array"} or (len(real) > 1 and real != {"number", "integer"})):
        _refuse(path, "has choices of mixed or nested types. Make them all strings or all numbers.")
    if len(real) > 1 and real & {"object", "array"}:
        _refuse(path, "has several shapes. Give it one type, or make a field of each shape.")
    return next(kind for kind in _TYPES.values() if kind in real), nullable


def _check_constraints(node: Schema, path: tuple[str, ...]) -> None:
    import jsonschema_rs

    for bound, flag in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if isinstance(node.get(flag), bool) and node.pop(flag) and bound in node:  # Draft 4
            node[flag] = node.pop(bound)
    own = {key: value for key, value in node.items() if key not in ("properties", "items")}
    if isinstance(own.get("additionalProperties"), dict):
        del own["additionalProperties"], node["additionalProperties"]  # No others are written.
    if '"$ref":' in json.dumps(own):
        _refuse(path, 'has a "$ref" inside a constraint. Write that part out.')
    if not isinstance(node.get(SUMMARY, False), bool):
        _refuse(path, f'needs true or false for "{SUMMARY}".')
    try:
        jsonschema_rs.Draft202012Validator(own)
    except ValueError as error:
        _refuse(path, f"is not valid JSON Schema: {str(error).splitlines()[0]}. Correct that.")
