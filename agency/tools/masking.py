"""Keeping our secrets out of what a server says, since it may repeat them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from urllib.parse import parse_qsl, unquote, urlsplit

from pydantic import SecretStr

from agency.settings import Settings
from agency.tools.found import Found, plain

_SECRET_NAME = re.compile("key|token|secret|pass|auth|cookie|credential", re.IGNORECASE)
_SHORTEST = 6
"""Anything shorter would also match ordinary text."""
_SHORTEST_UNSENT = 16
"""No tool is sent our other keys, and a short one is often a placeholder such as `ollama`."""
_MESSAGE_CHARACTERS = 1000


class Mask:
    def __init__(self, settings: Settings) -> None:
        values = settings.model_dump()
        found = {each for each in _secrets("", values["tools"]) if len(each) >= _SHORTEST}
        found |= {each for each in _secrets("", values) if len(each) >= _SHORTEST_UNSENT}
        self._secrets = sorted(found, key=len, reverse=True)

    def text(self, text: str) -> str:
        """Of the same length, so that offsets hold."""
        for secret in self._secrets:
            text = text.replace(secret, "*" * len(secret))
        return text

    def found(self, found: Found) -> Found:
        text = self.text(found.text)
        return Found(
            [p if p.source else replace(p, text=text[p.start : p.end]) for p in found.passages],
            text,
            self._message(found.remark),
            found.error and self._message(found.error),
        )

    def _message(self, text: str) -> str:
        return " ".join(plain(self.text(text)).split())[:_MESSAGE_CHARACTERS]


def _secrets(name: str, value: object) -> Iterator[str]:
    """A variable or a header counts by its name: most hold a path or a mode, which results show."""
    if isinstance(value, dict):
        for key, each in value.items():
            yield from _secrets(key, each)
    elif isinstance(value, SecretStr):
        text = value.get_secret_value().strip()
        if _SECRET_NAME.search(name):
            yield from (text, text.rpartition(" ")[2])
        if "://" in text:
            parts = urlsplit(text.replace("[", "").replace("]", ""))
            yield from (parts.password or "", unquote(parts.password or ""))
            yield from (each for key, each in parse_qsl(parts.query) if _SECRET_NAME.search(key))
