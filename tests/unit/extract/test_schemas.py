import json
from datetime import date
from decimal import Decimal
from enum import Enum
from typing import Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, Field

from agency.errors import AgencyError
from agency.teams.field_schema import plain_schema
from agency.teams.field_tree import field_tree
from agency.teams.fields import load_schema, schema_of_fields


class Currency(Enum):
    EUR = "EUR"
    USD = "USD"


class Party(BaseModel):
    name: str
    tax_id: str | None = Field(None, pattern=r"^\d+$")


class Line(BaseModel):
    price: Decimal
    count: int = Field(ge=1)


class Invoice(BaseModel):
    kind: Literal["invoice"]
    currency: Currency | None
    issued: date = Field(description="The day of issue")
    seller: Party
    buyer: Party | None = None
    lines: list[Line]
    paid: bool
    executive_summary: str


def sorts(schema):
    return {name: leaf.sort for name, leaf in field_tree(schema).leaves()}


def having(**fields):
    return {"type": "object", "properties": fields}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_pydantic_schema_is_read_with_its_constraints(tmp_path, encoding):
    path = tmp_path / "invoice.json"
    path.write_text(json.dumps(Invoice.model_json_schema()), encoding)

    schema = load_schema(path)

    tree = field_tree(schema)
    assert sorts(schema) == {
        "kind": "choice",
        "currency": "choice",
        "issued": "date",
        "seller.name": "text",
        "seller.tax_id": "text",
        "buyer.name": "text",
        "buyer.tax_id": "text",
        "lines[].price": "number",
        "lines[].count": "integer",
        "paid": "boolean",
        "executive_summary": "summary",
    }
    assert tree.at("/buyer").nullable and not tree.at("/seller").nullable
    assert tree.at("/issued").description == "The day of issue"
    assert tree.at("/seller/tax_id").misfit("12a") and not tree.at("/seller/tax_id").misfit("12")
    assert tree.at("/lines/7/count").misfit(0)
    assert plain_schema(schema) == schema


@pytest.mark.parametrize(
    ("clean", "typed"),
    [
        ('"date"}', '"date", }'),
        ('{"type": "object"', '```json\n{"type": "object"'),
        ('"number"}', '"number"}, // With tax.\n'),
        ('{"due"', '{ /* "a": 1, */ "due"'),
        ('"type": "number"', "“type”：\u00a0“number”"),
        ('"type": "number"', '"Type": "Number"'),
        ('"format": "date"', '"format ": "Date"'),
    ],
)
def test_a_schema_as_people_type_it_is_the_clean_one(tmp_path, clean, typed):
    due = {"description": "See “http://a.example/*”, [1,]", "type": "string", "format": "date"}
    schema = having(due=due, Type={"type": "number"})
    text = json.dumps(schema, ensure_ascii=False)
    assert clean in text
    (path := tmp_path / "mine.json").write_text(text.replace(clean, typed), "utf-8")

    assert load_schema(path) == schema


def test_the_short_form():
    schema = schema_of_fields(
        [
            "total:number:The amount due: with tax",
            "kind:invoice|receipt",
            "authors:list",
            "paid:list[date]",
            "签订日期：Date：合同签订的日期",
            "gist:summary",
            "a/b~c",
        ]
    )

    tree = field_tree(schema)
    assert list(sorts(schema).values()) == [
        "number", "choice", "text", "date", "date", "summary", "text"
    ]  # fmt: skip
    assert tree.at("/total").description == "The amount due: with tax"
    assert tree.at("/kind").choices == ["invoice", "receipt"]
    assert tree.at("/a~1b~0c").nullable


@pytest.mark.parametrize(
    ("name", "extra", "sort"),
    [
        ("摘要", {}, "summary"),
        ("about", {"description": "A short summary of the text"}, "summary"),
        ("about", {"description": "What it is for, in one sentence."}, "summary"),
        ("about", {"x-summary": True}, "summary"),
        ("summary", {"x-summary": False}, "text"),
        ("summary_judgment_case", {}, "text"),
        ("code", {"description": "The code in the summary table"}, "text"),
    ],
)
def test_what_counts_as_a_summary(name, extra, sort):
    assert sorts(plain_schema(having(**{name: {"type": "string"} | extra}))) == {name: sort}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"properties": { /* two\nlines */\n"a" {}}}', "line 3"),
        ("", "is empty"),
        ('{"properties": {"a": {}, "a": {}}}', '"a" stands twice'),
        ("[" * 100_000, "too deep"),
        ({"total": "number"}, 'must be an object with "properties"'),
        (having(a={"type": "date"}), '"a" has the type "date".*"format"'),
        (having(a=having(b={"$ref": "#"})), '"a.b.a.b.*" contains itself'),
        (having(a={"$ref": "other.json"}), '"a" refers to "other.json"'),
        (having(a={"$ref": "#/$defs/b"}), "which is not there"),
        (having(a={"type": "array", "items": {"type": "object"}}), r'"a\[\]" names no fields'),
        (having(a={"anyOf": [having(b={}), {"type": "string"}]}), "several shapes"),
        (having(a={"pattern": "("}), '"a" is not valid JSON Schema'),
        (having(**{f"f{n}": {} for n in range(201)}), "more than 200 fields"),
    ],
    ids=range(13),
)
def test_a_refusal_names_the_file_and_the_place(tmp_path, content, message):
    path = tmp_path / "mine.json"
    path.write_text(content if isinstance(content, str) else json.dumps(content))

    with pytest.raises(AgencyError, match=rf"mine\.json.*{message}"):
        load_schema(path)


@pytest.mark.parametrize("specs", [["a:money"], [":number"], ["a", "a"], []])
def test_a_bad_short_form_is_refused(specs):
    with pytest.raises(AgencyError, match="--field"):
        schema_of_fields(specs)


KEYWORDS = (
    "type properties items anyOf allOf oneOf enum const $ref required description title format "
    "minimum string object array null number date # #/properties/type"
)
WORDS = st.sampled_from(KEYWORDS.split())
ANYTHING = st.recursive(
    WORDS | st.none() | st.booleans() | st.integers(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=10,
)


@given(st.dictionaries(WORDS, ANYTHING, max_size=3))
def test_any_json_is_either_read_or_refused(field):
    try:
        schema = plain_schema(having(a=field))
    except AgencyError as error:
        assert str(error).startswith("the ")
    else:
        assert sorts(schema) and plain_schema(schema) == schema


def test_an_object_and_its_field_may_extend_the_same_base():
    extends = {"allOf": [{"$ref": "#/$defs/Base"}]}
    schema = having(seller=extends | having(name={})) | extends | {"$defs": {"Base": having(id={})}}

    names = {name for name, _ in field_tree(plain_schema(schema)).leaves()}

    assert names == {"id", "seller.id", "seller.name"}
