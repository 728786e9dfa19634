import asyncio
import time
from email.utils import formatdate

import orjson
import pytest
from aiohttp import web

from agency.models.bad_reply import BadReply
from agency.models.client import MAX_REPLY_BYTES, Client
from agency.models.model import Usage
from agency.models.replies import ReplySchema
from agency.models.request import CallFailed, Failure, Request

CHAT, MESSAGES = "/v1/chat/completions", "/v1/messages"
KEY = "sk-Zq81xWv93KpLm27RtYb4"
SPANS = {"type": "array", "items": {"type": "integer", "minimum": 1}, "minItems": 2}
SCHEMA = ReplySchema(
    "note",
    {
        "type": "object",
        "properties": {"spans": SPANS, "why": {"type": "string"}},
        "required": ["spans"],
    },
)
REQUEST = Request("Be brief.", "A document.", SCHEMA, max_tokens=300, temperature=0.2)
ANSWER = '{"spans": [1, 2]}'


def completion(content=ANSWER, finish="stop", usage=None, **message):
    choice = {"message": {"content": content, **message}, "finish_reason": finish}
    return {"choices": [choice], "usage": usage}


def call(model, request=REQUEST, key=KEY):
    async def once():
        client = Client()
        try:
            return await client.complete(model, key, request)
        finally:
            await client.close()

    return asyncio.run(once())


def failure_of(model, **options):
    with pytest.raises(CallFailed) as caught:
        call(model, **options)
    return caught.value


def test_an_unknown_server_gets_the_schema_unchanged(server, make_model):
    server.answers[CHAT] = completion()
    reply = call(make_model(server.url))
    _, headers, body = server.seen[0]
    assert (reply.text, reply.cut_off) == (ANSWER, False)
    assert headers["Authorization"] == f"Bearer {KEY}"
    assert body["response_format"]["json_schema"] == {"name": "note", "schema": SCHEMA.schema}
    assert [message["role"] for message in body["messages"]] == ["system", "user"]
    assert (body["max_tokens"], body["temperature"]) == (300, 0.2)


def test_openai(server, make_model):
    usage = {
        "prompt_tokens": 90,
        "completion_tokens": 40,
        "prompt_tokens_details": {"cached_tokens": 60, "cache_write_tokens": 10},
        "completion_tokens_details": {"reasoning_tokens": 30},
    }
    server.answers[CHAT] = completion(usage=usage)
    reply = call(make_model(server.url, family="openai", name="gpt-5-mini"))
    body = server.seen[0][2]
    assert reply.usage == Usage(90, 40, 60, 10, 30)
    assert body["max_completion_tokens"] == 300
    assert not {"max_tokens", "temperature"} & body.keys()
    assert body["response_format"]["json_schema"]["strict"] is True


@pytest.mark.parametrize("family", ["deepseek", "qwen"])
def test_json_object_families_get_the_schema_in_the_prompt(server, make_model, family):
    usage = {"prompt_tokens": 90, "completion_tokens": 5, "prompt_cache_hit_tokens": 64}
    server.answers[CHAT] = completion(usage=usage)
    assert call(make_model(server.url, family=family)).usage == Usage(90, 5, 64)
    body = server.seen[0][2]
    system = body["messages"][0]["content"]
    assert body["response_format"] == {"type": "json_object"}
    assert system.startswith("Be brief.") and "json" in system and '"spans"' in system
    assert len(orjson.dumps(body["messages"])) < REQUEST.most_prompt_tokens()


@pytest.mark.parametrize("stop", ["end_turn", "max_tokens", "schema_enforcement_failed"])
def test_anthropic(server, make_model, stop):
    server.answers[MESSAGES] = {
        "content": [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": ANSWER}],
        "stop_reason": stop,
        "usage": {
            "input_tokens": 5,
            "cache_read_input_tokens": 100,
            "cache_creation_input_tokens": 20,
            "output_tokens": 9,
            "output_tokens_details": {"thinking_tokens": 2},
        },
    }
    reply = call(make_model(server.root, family="anthropic", name="claude-sonnet-5"))
    _, headers, body = server.seen[0]
    assert (reply.text, reply.usage) == (ANSWER, Usage(125, 9, 100, 20, 2))
    assert reply.cut_off == (stop != "end_turn")
    assert headers["x-api-key"] == KEY and "Authorization" not in headers
    assert body["system"][0]["cache_control"] == {"type": "ephemeral"}
    assert body["output_config"]["format"]["schema"]["additionalProperties"] is False
    assert "temperature" not in body


@pytest.mark.parametrize("usage", [None, {}, {"prompt_tokens": "9", "completion_tokens": -1}, []])
def test_missing_usage_is_estimated(server, make_model, usage):
    server.answers[CHAT] = completion(usage=usage)
    used = call(make_model(server.url)).usage
    assert 0 < used.prompt_tokens <= REQUEST.most_prompt_tokens()
    assert 0 < used.reply_tokens <= REQUEST.max_tokens


def test_text_is_fit_to_store(server, make_model):
    server.answers[CHAT] = completion("a\0b\ud83d")
    assert call(make_model(server.url)).text == "ab\ufffd"


@pytest.mark.parametrize(
    "answer", [completion(None, refusal=f"No: {ANSWER}"), completion(finish="content_filter")]
)
def test_a_refusal_never_parses(server, make_model, answer):
    server.answers[CHAT] = answer
    with pytest.raises(BadReply):
        SCHEMA.parse(call(make_model(server.url)).text)


@pytest.mark.parametrize("finish", ["length", "tool_calls", "insufficient_system_resource"])
def test_an_unusual_finish_is_cut_off(server, make_model, finish):
    server.answers[CHAT] = completion(finish=finish)
    assert call(make_model(server.url)).cut_off


QUOTA = {"code": "insufficient_quota", "message": "You exceeded your current quota."}
SPENT = {"type": "rate_limit_error", "details": {"error_code": "enforced_spend_limit_reached"}}


@pytest.mark.parametrize(
    ("family", "status", "error", "failure"),
    [
        ("openai", 429, {"code": "rate_limit_exceeded"}, Failure.THROTTLED),
        ("openai", 429, QUOTA, Failure.ACCOUNT),
        ("qwen", 429, QUOTA, Failure.THROTTLED),
        ("qwen", 400, {"code": "Arrearage"}, Failure.ACCOUNT),
        ("anthropic", 429, SPENT, Failure.ACCOUNT),
        ("anthropic", 400, "You have reached your specified API usage limits.", Failure.ACCOUNT),
        ("anthropic", 529, {"type": "overloaded_error"}, Failure.UNAVAILABLE),
        ("deepseek", 400, {"message": "Model Not Exist"}, Failure.ACCOUNT),
        ("openai", 429, {"message": "Request too large for gpt-4o"}, Failure.TOO_LONG),
        ("generic", 200, {"code": 429, "message": "Upstream is busy"}, Failure.THROTTLED),
        *(("generic", status, "No.", Failure.ACCOUNT) for status in (401, 402, 403, 404)),
        *(("generic", status, "No.", Failure.TRANSIENT) for status in (408, 409, 500, 504)),
        *(("generic", status, "No.", Failure.UNAVAILABLE) for status in (502, 503)),
        *(("generic", status, "No.", Failure.REJECTED) for status in (400, 422)),
    ],
)
def test_errors_are_classified(server, make_model, family, status, error, failure):
    def answer(_):
        return web.json_response({"error": error}, status=status)

    server.answers = {CHAT: answer, MESSAGES: answer}
    failed = failure_of(make_model(server.url, family=family))
    assert failed.failure is failure
    assert "127.0.0.1" in failed.message
    assert failed.maybe_billed == (status == 504)


@pytest.mark.parametrize(
    ("body", "window"),
    [
        ({"error": {"code": "context_length_exceeded"}}, None),
        ({"object": "error", "message": "Its maximum context length is 4096 tokens."}, 4096),
        ({"error": {"message": "prompt is too long: 210000 tokens > 200000 maximum"}}, 200_000),
        (
            {"code": "InvalidParameter", "message": "Range of input length should be [1, 6000]"},
            6000,
        ),
        ({"error": {"message": "exceeds the available context size (2048 tokens)"}}, 2048),
    ],
)
def test_a_refused_prompt_reveals_the_window(server, make_model, body, window):
    server.answers[CHAT] = lambda _: web.json_response(body, status=400)
    failed = failure_of(make_model(server.url))
    assert (failed.failure, failed.context_tokens) == (Failure.TOO_LONG, window)


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"Retry-After": "7"}, 7),
        ({"Retry-After": "7", "retry-after-ms": "250"}, 0.25),
        ({"Retry-After": formatdate(0, usegmt=True)}, 0),
        ({"Retry-After": formatdate(time.time() + 86_400, usegmt=True)}, 3600),
        ({"Retry-After": "nan"}, None),
        ({}, None),
    ],
)
def test_retry_after(server, make_model, headers, seconds):
    server.answers[CHAT] = lambda _: web.Response(status=429, headers=headers)
    assert failure_of(make_model(server.url)).retry_after == seconds


@pytest.mark.parametrize("status", [200, 401])
@pytest.mark.parametrize("echo", [KEY, f"{KEY[:7]}****{KEY[-4:]}", f"****{KEY[-4:]}"])
def test_an_echoed_key_is_scrubbed(server, make_model, status, echo):
    server.answers[CHAT] = lambda _: web.Response(status=status, text=f"Bad {echo}.\0" + "x " * 999)
    message = failure_of(make_model(server.url)).message
    assert KEY[:7] not in message and KEY[-4:] not in message and "\0" not in message
    assert "Bad [key]" in message and len(message) < 500


def test_a_key_that_cannot_be_a_header(server, make_model):
    failed = failure_of(make_model(server.url), key=f"{KEY}\nmore")
    assert failed.failure is Failure.ACCOUNT and KEY not in failed.message


def test_a_redirect_is_not_followed(server, make_model):
    server.answers[CHAT] = lambda _: web.Response(status=307, headers={"Location": "/other"})
    assert failure_of(make_model(server.url)).failure is Failure.ACCOUNT
    assert len(server.seen) == 1


@pytest.mark.parametrize(
    "text",
    ["<html>", "", "null", '{"choices": []}', '{"choices": [{"message": {"content": 5}}]}']
    + [pytest.param("[" * n + "]" * n, id=f"{n} deep") for n in (1010, 100_000)]
    + [pytest.param(" " * (MAX_REPLY_BYTES + 1), id="huge")],
)
def test_a_body_that_is_not_a_reply(server, make_model, text):
    server.answers[CHAT] = lambda _: web.Response(text=text)
    failed = failure_of(make_model(server.url))
    assert (failed.failure, failed.maybe_billed) == (Failure.TRANSIENT, True)


def test_the_deadline_covers_a_trickling_body(server, make_model):
    async def trickle(request):
        response = web.StreamResponse()
        await response.prepare(request)
        while True:
            await response.write(b" ")
            await asyncio.sleep(0.05)

    server.answers[CHAT] = trickle
    failed = failure_of(make_model(server.url, timeout=1))
    assert (failed.failure, failed.maybe_billed) == (Failure.TRANSIENT, True)


def test_a_hang_up_is_one_attempt_and_may_be_billed(server, make_model):
    server.answers[CHAT] = lambda request: request.transport.abort() or web.Response()
    failed = failure_of(make_model(server.url))
    assert (failed.failure, failed.maybe_billed, len(server.seen)) == (Failure.TRANSIENT, True, 1)


def test_a_server_that_is_down(dead_url, make_model):
    failed = failure_of(make_model(dead_url))
    assert (failed.failure, failed.maybe_billed) == (Failure.UNAVAILABLE, False)


def test_https_to_a_plain_server_needs_the_user(server, make_model):
    assert failure_of(make_model(server.url.replace("http", "https"))).failure is Failure.ACCOUNT


def test_the_proxy_carries_remote_calls_only(server, dead_url, make_model, monkeypatch):
    server.answers[CHAT] = completion()
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.setenv("http_proxy", server.root)
    assert call(make_model("http://model.invalid/v1")).text == ANSWER
    assert failure_of(make_model(dead_url)).failure is Failure.UNAVAILABLE


def test_a_silent_cut_is_too_long_and_billed(server, make_model):
    server.answers[CHAT] = completion(usage={"prompt_tokens": 4096, "completion_tokens": 7})
    request = Request("", "The board met in May. " * 1000, SCHEMA, 300, 0)
    failed = failure_of(make_model(server.url), request=request)
    assert (failed.failure, failed.context_tokens) == (Failure.TOO_LONG, 4096)
    assert failed.usage == Usage(4096, 7)


def test_a_worker_that_lacks_a_provider_stops_the_job_and_names_it(make_model):
    failed = failure_of(make_model(family="elsewhere"))

    assert failed.failure is Failure.ACCOUNT
    assert "'elsewhere'" in failed.message and "Install its package" in failed.message
