"""Checks, made by code, that a claim's facts stand in the quotes it cites."""

import re
from collections.abc import Sequence

_FACT = re.compile(r"\d+(?:[.,]\d+)*|(?<=[a-z,] )[A-Z]\w+")
_WORD = re.compile(r"[\u4e00-\u9fff]|\d+(?:[.,]\d+)*|[a-z]+")


def unsupported(claim: str, quotes: Sequence[str]) -> list[str]:
    """The figures and names of the claim that stand in none of the quotes."""
    facts = dict.fromkeys(_FACT.findall(claim))
    if not facts:
        return []
    source = "\n".join(quotes)
    known = {*_FACT.findall(source), *_WORD.findall(source.lower())}
    return [fact for fact in facts if fact not in known and fact.lower() not in known]


def best_support(claim: str, quotes: Sequence[str], most: int) -> list[int]:
    """Indexes, ascending, of at most `most` quotes that best support the claim."""
    words = set(_WORD.findall(claim.lower()))
    overlap = [len(words.intersection(_WORD.findall(quote.lower()))) for quote in quotes]
    return sorted(sorted(range(len(quotes)), key=lambda i: -overlap[i])[: max(most, 1)])
