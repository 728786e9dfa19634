"""Asks a server what it is and what window it gives a model. No model is called or loaded."""

import asyncio
import re
from dataclasses import dataclass
from typing import Any

import aiohttp
import orjson

from agency.models import openai_wire
from agency.models.families import FAMILIES, OLLAMA
from agency.models.network import proxy_for
from agency.models.wire import count

PROBE_SECONDS = 2
MAX_PAGE_BYTES = 16 * 2**20
WINDOW_FIELDS = (
    ("max_model_len",),  # vLLM, SGLang
    ("top_provider", "context_length"),  # OpenRouter
    ("context_length",),
    ("context_window",),
)


@dataclass(slots=True)
class Findings:
    family: str | None = None
    context_tokens: int | None = None


def probe(url: str, name: str, key: str | None, family: str) -> Findings:
    """Whatever the server tells within PROBE_SECONDS. Call it outside any event loop."""
    loop = asyncio.new_event_loop()
    try:
        return loop.run_until_complete(_probe(url, name, key, family))
    finally:
        loop.close()  # asyncio.run would wait for a DNS look-up that hangs.


async def _probe(url: str, name: str, key: str | None, family: str) -> Findings:
    findings = Findings()
    headers = openai_wire.headers(key)
    async with aiohttp.ClientSession(headers=headers, proxy=proxy_for(url)) as session:
        try:
            async with asyncio.timeout(PROBE_SECONDS):
                await _ask(session, url, name, family, findings)
        except TimeoutError:
            pass
    return findings


async def _ask(
    session: aiohttp.ClientSession, url: str, name: str, family: str, findings: Findings
) -> None:
    root = url.removesuffix("/v1")
    listed = _entries(await _fetch(session, f"{url}/models"), "data")
    owners = [entry.get("owned_by") for entry in listed]
    if family == OLLAMA or "library" in owners:
        findings.family = OLLAMA
        findings.context_tokens = await _ollama_window(session, root, name)
    elif "llamacpp" in owners:
        properties = await _fetch(session, f"{root}/props")
        findings.context_tokens = count(properties, "default_generation_settings", "n_ctx") or None
    else:
        entry = next((entry for entry in listed if entry.get("id") == name), {})
        findings.family = "vllm" if entry.get("owned_by") == "vllm" else None
        windows = (count(entry, *path) for path in WINDOW_FIELDS)
        findings.context_tokens = min(filter(None, windows), default=None)


async def _ollama_window(session: aiohttp.ClientSession, root: str, name: str) -> int | None:
    """The trained window is only a ceiling: Ollama loads a model with a much smaller one."""
    for loaded in _entries(await _fetch(session, f"{root}/api/ps"), "models"):
        if loaded.get("name") in (name, f"{name}:latest") and count(loaded, "context_length"):
            return count(loaded, "context_length")
    shown = await _fetch(session, f"{root}/api/show", {"model": name})
    configured = re.search(r"^num_ctx +(\d{1,8})$", str(shown.get("parameters")), re.MULTILINE)
    facts = shown.get("model_info")
    architecture = facts.get("general.architecture") if isinstance(facts, dict) else None
    trained = count(facts, f"{architecture}.context_length")
    if configured:
        return min(int(configured[1]), trained) if trained else int(configured[1])
    return trained if 0 < trained < FAMILIES[OLLAMA].default_context else None


async def _fetch(
    session: aiohttp.ClientSession, url: str, body: dict[str, str] | None = None
) -> dict[str, Any]:
    """The page's JSON object, or an empty one. Calls report a server's faults, with the cause."""
    method, data = "POST" if body else "GET", bytearray()
    try:
        async with session.request(method, url, json=body, allow_redirects=False) as response:
            while len(data) < MAX_PAGE_BYTES and (chunk := await response.content.readany()):
                data += chunk
        page = orjson.loads(data)
    except (aiohttp.ClientError, ValueError):
        return {}
    return page if isinstance(page, dict) else {"data": page}


def _entries(page: dict[str, Any], field: str) -> list[dict[str, Any]]:
    entries = page.get(field)
    return [e for e in entries if isinstance(e, dict)] if isinstance(entries, list) else []
