from dataclasses import replace

import orjson
import pytest

from agency.models.model import Tier, Usage
from agency.models.plugins import anthropic, openai
from agency.models.replies import ReplySchema
from agency.models.request import Request

SCHEMA = ReplySchema("note", {"type": "object", "properties": {"why": {"type": "string"}}})
REQUEST = Request("Be brief.", "guide text tool question", SCHEMA, 300, 0, (5, 10, 15))
OPENAI = "https://api.openai.com/v1"


def test_a_model_that_bills_cache_writes_is_told_what_to_write(make_model):
    body = orjson.loads(openai.encode(make_model(OPENAI, name="gpt-5.6-terra"), REQUEST))

    blocks = [block for message in body["messages"] for block in message["content"]]
    assert body["prompt_cache_options"] == {"mode": "explicit"}
    assert "".join(block["text"] for block in blocks) == REQUEST.system + REQUEST.user
    marked = [block["text"] for block in blocks if "prompt_cache_breakpoint" in block]
    assert marked == ["Be brief.", "guide", " tool"]


@pytest.mark.parametrize(
    ("url", "name"), [(OPENAI, "gpt-5.5"), (OPENAI, "gpt-4.1"), ("http://a.invalid", "gpt-5.6")]
)
def test_other_models_and_gateways_get_no_breakpoints(make_model, url, name):
    assert b"prompt_cache" not in openai.encode(make_model(url, name=name), REQUEST)


def test_a_call_that_nothing_will_repeat_has_no_marker(make_model):
    sent = anthropic.encode(make_model(family="anthropic"), replace(REQUEST, lasting=None))

    assert b"cache_control" not in sent


def test_a_reservation_covers_a_prompt_that_is_all_written_to_the_cache(make_model):
    model = make_model(price=[Tier(input=3, output=15, cached_input=0.3, cache_write=3.75)])
    most = REQUEST.most_prompt_tokens()

    assert model.worst_cost(most, 300) >= model.cost(Usage(most, 300, cache_write_tokens=most))
