"""For `agency doctor`."""

from agency.models.plugins.openai import headers

__all__ = ["headers"]
