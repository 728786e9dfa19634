"""Asks a server what it is and what window it gives a model. No model is called or loaded."""

import re
from dataclasses import dataclass, replace
from http.client import HTTPException
from threading import Thread
from typing import Any
from urllib import request

import orjson

from agency.models.families import FAMILIES, OLLAMA
from agency.models.network import proxy_for
from agency.models.plugins import openai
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
    """Whatever the server tells within PROBE_SECONDS."""
    findings = Findings()
    # A thread can be left behind, even in a DNS look-up that hangs.
    asking = Thread(target=_ask, args=(_Session(url, key), url, name, family, findings))
    asking.daemon = True
    asking.start()
    asking.join(PROBE_SECONDS)
    return replace(findings)


class _Session:
    """On urllib, because importing aiohttp would hold up every command that starts a job."""

    def __init__(self, url: str, key: str | None) -> None:
        self._headers = openai.headers(key) | {
            "Content-Type": "application/json",
            "User-Agent": "agency",
        }
        # With no handler for redirects: a key goes only to the endpoint that it was set for.
        self._opener = request.OpenerDirector()
        self._opener.add_handler(request.HTTPHandler())
        self._opener.add_handler(request.HTTPSHandler())
        self._opener.add_handler(request.UnknownHandler())
        if proxy := proxy_for(url):
            self._opener.add_handler(request.ProxyHandler({"http": proxy, "https": proxy}))

    def fetch(self, url: str, body: dict[str, str] | None = None) -> dict[str, Any]:
        """The page's JSON object, or an empty one. Calls report a server's faults."""
        asked = request.Request(url, orjson.dumps(body) if body else None, self._headers)
        try:
            with self._opener.open(asked, timeout=PROBE_SECONDS) as response:
                page = orjson.loads(response.read(MAX_PAGE_BYTES))
        except (OSError, HTTPException, ValueError):
            return {}
        return page if isinstance(page, dict) else {"data": page}


def _ask(session: _Session, url: str, name: str, family: str, findings: Findings) -> None:
    root = url.removesuffix("/v1")
    listed = _entries(session.fetch(openai.models_address(url)), "data")
    owners = [entry.get("owned_by") for entry in listed]
    if family == OLLAMA or "library" in owners:
        findings.family = OLLAMA
        findings.context_tokens = _ollama_window(session, root, name)
    elif "llamacpp" in owners:
        properties = session.fetch(f"{root}/props")
        findings.context_tokens = count(properties, "default_generation_settings", "n_ctx") or None
    else:
        entry = next((entry for entry in listed if entry.get("id") == name), {})
        findings.family = "vllm" if entry.get("owned_by") == "vllm" else None
        windows = (count(entry, *path) for path in WINDOW_FIELDS)
        findings.context_tokens = min(filter(None, windows), default=None)


def _ollama_window(session: _Session, root: str, name: str) -> int | None:
    """The trained window is only a ceiling: Ollama loads a model with a much smaller one."""
    for loaded in _entries(session.fetch(f"{root}/api/ps"), "models"):
        if loaded.get("name") in (name, f"{name}:latest") and count(loaded, "context_length"):
            return count(loaded, "context_length")
    shown = session.fetch(f"{root}/api/show", {"model": name})
    configured = re.search(r"^num_ctx +(\d{1,8})$", str(shown.get("parameters")), re.MULTILINE)
    facts = shown.get("model_info")
    architecture = facts.get("general.architecture") if isinstance(facts, dict) else None
    trained = count(facts, f"{architecture}.context_length")
    if configured:
        return min(int(configured[1]), trained) if trained else int(configured[1])
    return trained if 0 < trained < FAMILIES[OLLAMA].default_context else None


def _entries(page: dict[str, Any], field: str) -> list[dict[str, Any]]:
    entries = page.get(field)
    return [e for e in entries if isinstance(e, dict)] if isinstance(entries, list) else []
