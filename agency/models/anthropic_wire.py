"""For `agency doctor`."""

from agency.models.plugins import anthropic

headers = anthropic.headers


def address(base_url: str) -> str:
    return anthropic.address(base_url, "")
