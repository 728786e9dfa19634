"""Checks, made by code, that a claim's figures, dates and names stand in the quotes it cites."""

from agency.checks.support import best_support, unsupported

__all__ = ["best_support", "unsupported"]
