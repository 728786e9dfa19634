import asyncio

import genai_prices
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agency.errors import AgencyError
from agency.models import probe
from agency.models.lookup import describe
from agency.models.model import Model, Usage
from agency.settings import LOCAL, Endpoint, Price

OLLAMA_LIST = {"data": [{"id": "small:latest", "owned_by": "library"}]}
TRAINED = {"model_info": {"general.architecture": "llama", "llama.context_length": 131072}}


def described(url, name="small", **fields):
    return describe("default", Endpoint(name=name, url=url, **fields))


@pytest.mark.parametrize(
    ("answers", "family", "window"),
    [
        ({"/v1/models": {"data": [{"id": "small"}]}}, "generic", 8192),
        ({"/v1/models": {"data": 5}}, "generic", 8192),
        ({"/v1/models": [{"id": "small", "context_length": 6000}]}, "generic", 6000),
        (
            {"/v1/models": {"data": [{"id": "small", "owned_by": "vllm", "max_model_len": 5000}]}},
            "vllm",
            5000,
        ),
        (
            {
                "/v1/models": {"data": [{"owned_by": "llamacpp", "meta": {"n_ctx_train": 32768}}]},
                "/props": {"default_generation_settings": {"n_ctx": 3000}},
            },
            "generic",
            3000,
        ),
        ({"/v1/models": OLLAMA_LIST, "/api/show": TRAINED}, "ollama", 4096),
        (
            {"/v1/models": OLLAMA_LIST, "/api/show": TRAINED | {"parameters": "num_ctx   16384"}},
            "ollama",
            16384,
        ),
        (
            {
                "/v1/models": OLLAMA_LIST,
                "/api/ps": {"models": [{"name": "small:latest", "context_length": 2048}]},
            },
            "ollama",
            2048,
        ),
    ],
)
def test_the_server_tells_its_window(server, answers, family, window):
    server.answers = answers
    model = described(server.url)
    assert (model.family, model.context_tokens, model.price) == (family, window, None)
    assert not any("completions" in path for path, _, _ in server.seen)


def test_a_dead_or_slow_server_is_no_error(server, dead_url, monkeypatch):
    monkeypatch.setattr(probe, "PROBE_SECONDS", 0.2)
    server.answers["/v1/models"] = lambda _: asyncio.sleep(600)
    assert described(server.url).context_guessed
    assert described(dead_url).context_guessed


def test_what_the_user_gives_wins_and_the_key_is_left_out(dead_url):
    price = Price(input=2, output=10, cached_input=0)
    model = described(dead_url, "gpt-4o", context_tokens=2000, price=price, api_key="sk-secret")
    assert model.context_tokens == 2000
    assert model.cost(Usage(1_000_000, 100_000, cached_tokens=500_000)) == pytest.approx(2)
    assert "secret" not in model.model_dump_json()
    assert Model.model_validate_json(model.model_dump_json()) == model


def test_only_hosted_models_are_priced_by_name(dead_url):
    assert described(dead_url, "gpt-4o-mini").price
    assert described(dead_url, "anthropic/claude-haiku-4-5").price
    for name in ("gpt-oss-20b", "deepseek-r1", "mistral-small"):
        assert described(dead_url, name).worst_cost(10, 10) is None


def test_the_local_model_is_free_and_not_asked(server):
    model = describe(
        LOCAL, Endpoint(name="s", url=server.url, family="ollama", context_tokens=4096)
    )
    assert model.cost(Usage(10, 10)) == 0
    assert model.timeout > 90 and not server.seen


def test_an_unknown_family_is_refused(dead_url):
    with pytest.raises(AgencyError, match="use one of openai"):
        described(dead_url, family="llama")


def test_reasoning_gets_room_and_time():
    plain, reasoning = (described("https://api.openai.com/v1", name) for name in ("gpt-4o", "o3"))
    assert (plain.reply_limit(500), plain.timeout) == (500, 90)
    assert reasoning.reply_limit(500) > 4000 and reasoning.timeout > 90


@settings(derandomize=True, database=None, deadline=None, max_examples=40)
@given(st.tuples(*[st.integers(0, 150_000)] * 4))
def test_cost_is_the_librarys_and_never_above_the_worst(sizes):
    fresh, cached, written, reply = sizes
    prompt = fresh + cached + written
    model = described("https://api.anthropic.com/v1", "claude-sonnet-4-5")
    theirs = genai_prices.Usage(
        input_tokens=prompt,
        output_tokens=reply,
        cache_read_tokens=cached,
        cache_write_tokens=written,
    )
    cost = model.cost(Usage(prompt, reply, cached, written))
    assert cost == pytest.approx(float(genai_prices.calc_price(theirs, model.name).total_price))
    assert cost <= model.worst_cost(prompt + 1, reply)
