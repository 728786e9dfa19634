"""Anthropic's Messages protocol."""

from typing import Any

import orjson

from agency.models.families import takes_temperature
from agency.models.model import Model, Usage
from agency.models.request import Reply, Request
from agency.models.wire import Provider, count, guess_prompt_tokens, guess_reply_tokens, marked
from agency.text import storable

VERSION = "2023-06-01"
MARKER = {"cache_control": {"type": "ephemeral"}}


def address(base_url: str, name: str) -> str:
    return f"{_root(base_url)}/v1/messages"


def models_address(base_url: str) -> str:
    return f"{_root(base_url)}/v1/models"


def _root(base_url: str) -> str:
    return base_url.removesuffix("/messages").removesuffix("/v1")


def headers(key: str | None) -> dict[str, str]:
    return {"anthropic-version": VERSION} | ({"x-api-key": key} if key else {})


def encode(model: Model, request: Request) -> bytes:
    body: dict[str, Any] = {"model": model.name, "max_tokens": request.max_tokens}
    system = request.system
    if strict := request.schema.wire.anthropic_strict:
        wanted = {"type": "json_schema", "schema": orjson.Fragment(strict)}
        body["output_config"] = {"format": wanted}
    else:
        system += request.schema.wire.instruction
    instructions, content = marked(request, system, MARKER)
    body["messages"] = [{"role": "user", "content": content}]
    if system:
        body["system"] = instructions
    if takes_temperature(model.name):
        body["temperature"] = min(request.temperature, 1)
    return orjson.dumps(body)


def decode(body: Any, request: Request) -> Reply:
    text = storable("".join(part["text"] for part in body["content"] if part["type"] == "text"))
    usage, stop = _usage(body.get("usage"), request, text), body.get("stop_reason")
    if stop == "refusal":
        return Reply.refusal(text or "no reason was given.", usage)
    return Reply(text, usage, cut_off=stop != "end_turn")


def _usage(usage: Any, request: Request, written: str) -> Usage:
    cached = count(usage, "cache_read_input_tokens")
    cache_writes = count(usage, "cache_creation_input_tokens")
    prompt = count(usage, "input_tokens") + cached + cache_writes
    return Usage(
        prompt_tokens=prompt or guess_prompt_tokens(request),
        reply_tokens=count(usage, "output_tokens") or guess_reply_tokens(written, request),
        cached_tokens=cached,
        cache_write_tokens=cache_writes,
        reasoning_tokens=count(usage, "output_tokens_details", "thinking_tokens"),
    )


PLUGIN = Provider(address, headers, encode, decode, models_address)
