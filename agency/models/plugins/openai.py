"""The Chat Completions protocol, which most servers speak."""

from typing import Any

import orjson

from agency.models.families import Output, takes_breakpoints, takes_temperature
from agency.models.model import Model, Usage
from agency.models.replies import ReplySchema
from agency.models.request import Reply, Request
from agency.models.wire import (
    Content,
    Provider,
    count,
    guess_prompt_tokens,
    guess_reply_tokens,
    marked,
)
from agency.text import storable

# Some compatible servers give no reason, or their own word for an ordinary end.
NORMAL_STOPS = (None, "", "stop", "eos", "eos_token", "end_turn")
MARKER = {"prompt_cache_breakpoint": {"mode": "explicit"}}


def address(base_url: str, name: str) -> str:
    return f"{base_url}/chat/completions"


def models_address(base_url: str) -> str:
    return f"{base_url}/models"


def headers(key: str | None) -> dict[str, str]:
    return {"Authorization": f"Bearer {key}"} if key else {}


def encode(model: Model, request: Request) -> bytes:
    quirks, system = model.quirks, request.system
    if quirks.output is Output.JSON_OBJECT:
        system += request.schema.wire.instruction
    texts: tuple[Content, Content] = system, request.user
    body: dict[str, Any] = {}
    if takes_breakpoints(model.url, model.name):
        # Left to itself, it writes each whole prompt to its cache, and bills a quarter more.
        texts, body["prompt_cache_options"] = marked(request, system, MARKER), {"mode": "explicit"}
    body |= {
        "model": model.name,
        "messages": [
            {"role": "system", "content": texts[0]},
            {"role": "user", "content": texts[1]},
        ],
        "response_format": _response_format(quirks.output, request.schema),
        quirks.max_tokens_field: request.max_tokens,
    }
    if takes_temperature(model.name):
        return orjson.dumps(body | {"temperature": request.temperature})
    return orjson.dumps(body)


def _response_format(output: Output, schema: ReplySchema) -> dict[str, Any]:
    if output is Output.JSON_OBJECT:
        return {"type": "json_object"}
    wanted: dict[str, Any] = {"name": schema.name, "schema": orjson.Fragment(schema.wire.plain)}
    if output is Output.OPENAI_STRICT and (strict := schema.wire.openai_strict):
        wanted |= {"schema": orjson.Fragment(strict), "strict": True}
    return {"type": "json_schema", "json_schema": wanted}


def decode(body: Any, request: Request) -> Reply:
    choice = body["choices"][0]
    message, finish = choice["message"], choice.get("finish_reason")
    content = message.get("content") or ""
    if isinstance(content, list):
        content = "".join(part["text"] for part in content if part["type"] == "text")
    text = storable(content)
    thought = message.get("reasoning_content") or message.get("reasoning") or ""
    usage = _usage(body.get("usage"), request, f"{thought}{text}")
    if message.get("refusal") or finish == "content_filter":
        return Reply.refusal(message.get("refusal") or "a content filter stopped it.", usage)
    return Reply(text, usage, cut_off=finish not in NORMAL_STOPS)


def _usage(usage: Any, request: Request, written: str) -> Usage:
    prompt, reply = count(usage, "prompt_tokens"), count(usage, "completion_tokens")
    if prompt:
        # Some servers count reasoning in the total only.
        reply = max(reply, count(usage, "total_tokens") - prompt)
    cached = count(usage, "prompt_tokens_details", "cached_tokens")
    cached = cached or count(usage, "prompt_cache_hit_tokens")
    if cached > prompt:
        prompt += cached  # This server leaves cached tokens out of the prompt's count.
    return Usage(
        prompt_tokens=prompt or guess_prompt_tokens(request),
        reply_tokens=reply or guess_reply_tokens(written, request),
        cached_tokens=cached,
        cache_write_tokens=count(usage, "prompt_tokens_details", "cache_write_tokens"),
        reasoning_tokens=count(usage, "completion_tokens_details", "reasoning_tokens"),
    )


PLUGIN = Provider(address, headers, encode, decode, models_address)
