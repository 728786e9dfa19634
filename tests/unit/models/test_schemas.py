import orjson
import pytest

from agency.models.schemas import WireSchema


def having(field, **more):
    return WireSchema({"type": "object", "properties": {"title": field}, **more})


def test_openai_requires_every_field_and_lets_optional_ones_be_null():
    strict = orjson.loads(having({"type": "string", "maxLength": 9}).openai_strict)
    text, null = strict["properties"]["title"]["anyOf"]
    assert (strict["required"], strict["additionalProperties"]) == (["title"], False)
    assert null == {"type": "null"}
    assert "maxLength" not in text and "maxLength" in text["description"]


def test_anthropic_gets_bounds_as_descriptions():
    items = {"oneOf": [{"type": "integer", "minimum": 1}, {"type": "null"}]}
    wire = having({"type": "array", "items": items, "minItems": 3})
    field = orjson.loads(wire.anthropic_strict)["properties"]["title"]
    assert field["minItems"] == 1 and '"minItems":3' in field["description"]
    assert field["items"]["anyOf"][0].keys() == {"type", "description"}


@pytest.mark.parametrize(
    "field", [{}, True, {"type": "object"}, {"type": "array"}, {"allOf": [{"type": "string"}]}]
)
def test_an_open_ended_schema_is_not_narrowed(field):
    wire = having(field)
    assert wire.openai_strict is None and wire.anthropic_strict is None


def test_only_recursive_references_keep_anthropic_from_strict_mode():
    reference = {"$ref": "#/$defs/node"}
    assert having(reference, **{"$defs": {"node": {"type": "string"}}}).anthropic_strict
    nested = having(reference, **{"$defs": {"node": {"type": "array", "items": reference}}})
    assert nested.openai_strict and nested.anthropic_strict is None


@pytest.mark.parametrize(("fields", "is_strict"), [(16, True), (17, False)])
def test_anthropic_takes_only_so_many_unions(fields, is_strict):
    properties = {f"f{n}": {"$ref": "#/$defs/maybe"} for n in range(fields)}
    field = {"type": "object", "properties": properties, "required": list(properties)}
    wire = having(field, **{"$defs": {"maybe": {"type": ["string", "null"]}}})
    assert wire.openai_strict and bool(wire.anthropic_strict) == is_strict
