"""Text from a model: making it fit to store, and refusing it."""

import re

_SURROGATE = re.compile("[\ud800-\udfff]")


class BadReply(Exception):
    """The reply cannot be used. The reason is written for the model to act on."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


def storable(text: str) -> str:
    """Postgres takes neither a NUL nor half of a surrogate pair."""
    text = text.replace("\0", "")
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)
