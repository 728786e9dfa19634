import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agency.errors import AgencyError
from agency.models.bad_reply import BadReply
from agency.models.replies import ReplySchema

POINT = {
    "type": "object",
    "properties": {"text": {"type": "string"}, "span": {"type": "integer", "minimum": 1}},
    "required": ["text", "span"],
}
NOTE = ReplySchema(
    "note",
    {
        "type": "object",
        "properties": {
            "verdict": {"enum": ["pass", "rework"]},
            "points": {"type": "array", "items": {"$ref": "#/$defs/point"}},
            "sure": {"anyOf": [{"type": "boolean"}, {"type": "null"}]},
            "why": {"type": "string"},
        },
        "required": ["verdict", "points", "sure"],
        "$defs": {"point": POINT},
    },
)
VALUE = {"verdict": "pass", "points": [{"text": "It's 5, or so", "span": 2}], "sure": None}
TEXT = json.dumps(VALUE)
OTHER = TEXT.replace("pass", "rework")

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)
texts = st.text(st.characters(codec="utf-8", exclude_characters="\0") | st.sampled_from('{}[]"\\`'))
points = st.fixed_dictionaries({"text": texts, "span": st.integers(1, 999)})
notes = st.fixed_dictionaries(
    {
        "verdict": st.sampled_from(["pass", "rework"]),
        "sure": st.none() | st.booleans(),
        "points": st.lists(points, max_size=3),
    }
)
WRAPPINGS = [
    "%s",
    "Here's the {note}, as asked:\n```json\n%s\n```\nThat's all :}",
    f'<think>A draft: {OTHER} or {{"verdict": </think>%s',
    f"I could say {OTHER}.</think>\n%s",
    '{"note": %s}',
    "[%s]",
]


@seeded
@given(notes, st.sampled_from(WRAPPINGS), st.booleans())
def test_wrapping_changes_nothing(note, wrapping, escaped):
    assert NOTE.parse(wrapping % json.dumps(note, ensure_ascii=escaped)) == note


@seeded
@given(notes)
def test_a_trailing_comma_changes_nothing(note):
    assert NOTE.parse(json.dumps(note)[:-1] + ",}") == note


@seeded
@given(notes, st.sampled_from(["", "```json\n", '{"note": ', "["]), st.data())
def test_a_cut_reply_is_never_accepted(note, opening, data):
    text = json.dumps(note)
    with pytest.raises(BadReply):
        NOTE.parse(opening + text[: data.draw(st.integers(0, len(text) - 1))])


@seeded
@given(st.integers(0, len(TEXT)), st.text("{}[]\"'“”,:\\/*# a1\0\ud83d\n", max_size=8))
def test_damage_gives_a_storable_object_or_a_reason(place, noise):
    try:
        result = NOTE.parse(TEXT[:place] + noise + TEXT[place:])
    except BadReply as error:
        assert 0 < len(error.reason.encode()) < 700
    else:
        assert NOTE.parse(json.dumps(result, ensure_ascii=False).encode().decode()) == result


@pytest.mark.parametrize(
    "text",
    [
        repr(VALUE),
        json.dumps(TEXT),
        f"{TEXT}\n{TEXT}",
        f'The shape is {{"verdict": "..."}}, so: {TEXT}',
        f"{json.dumps(NOTE.schema)}\n{TEXT}",
        TEXT.replace('"pass"', '" PASS"').replace("2", '"2"'),
        TEXT.replace("2", '2.0, "extra": 1'),
        TEXT.replace("null", 'null, "why": null, "mood": "fine"'),
        TEXT.replace("2", "2 /* it's } */").replace('"pass",', '"pass", // "sure\n'),
        TEXT.replace('"verdict"', "verdict"),
        TEXT.replace("It", "I\\u0000t"),
        "｛“verdict”：“pass”，“points”：［｛“text”：“It's 5, or so”，“span”：2｝］，“sure”：null｝",
    ],
)
def test_repairs(text):
    assert NOTE.parse(text) == VALUE


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "no JSON"),
        ("I cannot help with that.", "no JSON"),
        (f"{TEXT} or {OTHER}", "exactly one"),
        (f"[{TEXT}, {OTHER}]", "exactly one"),
        (f"{TEXT} Correction: {OTHER[:-5]}", "stops before"),
        (f"{TEXT} Correction: {OTHER.replace('2', '0')}", "minimum"),
        (f"<think>{TEXT} But", "stops before"),
        (TEXT.replace("null", 'null, "verdict": "rework"'), "twice"),
        (TEXT.replace("null", 'null, "verdict": "rework",'), "twice"),
        (TEXT.replace(', "sure": null', ""), '"sure" is a required'),
        (TEXT.replace('"It\'s 5, or so"', ""), "left out"),
        (TEXT.replace("}]", "}, ...]"), "left out"),
        (TEXT.replace("}]", "}"), "brackets"),
        (TEXT.replace("2", '"2.5"'), "points/0/span"),
        (TEXT.replace("2", "NaN"), "finite"),
        (json.dumps(NOTE.schema), "repeats the schema"),
        pytest.param('{"a":' * 100 + "1" + "}" * 100, "nested", id="deep"),
        pytest.param('{"a":' * 30_000, "nested", id="deep and open"),
        pytest.param('{"a" “' * 30_000, "stops before", id="open quotes"),
        pytest.param("{ " * 500_000, "very long", id="huge"),
    ],
)
def test_refusals(text, reason):
    with pytest.raises(BadReply, match=reason):
        NOTE.parse(text)


def test_a_reply_marked_cut_off_is_refused_even_if_whole():
    with pytest.raises(BadReply):
        NOTE.parse(TEXT, cut_off=True)


def test_optional_fields_do_not_make_any_object_an_answer():
    loose = ReplySchema("loose", {"type": "object", "properties": {"total": {"type": "number"}}})
    assert loose.parse('{"invoice": {"total": "12.5"}}') == {"total": 12.5}
    with pytest.raises(BadReply):
        loose.parse('{"error": "I cannot read this"}')


def test_a_map_keeps_its_keys():
    counts = ReplySchema("counts", {"type": "object", "additionalProperties": {"type": "integer"}})
    assert counts.parse('{"a": "1"}') == {"a": 1}


def test_a_schema_is_never_fetched(server):
    with pytest.raises(AgencyError, match="not valid JSON Schema"):
        ReplySchema("remote", {"$ref": f"{server.root}/schema.json"})
    assert not server.seen


def test_the_light_modules_stay_light():
    code = "import sys, agency.models.model, agency.models.replies; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"aiohttp", "genai_prices"} & set(loaded)
