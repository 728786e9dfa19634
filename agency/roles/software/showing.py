"""Stories, code and test failures as prompts show them, each within the room that it is given."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any

from agency.flow.software.work import Defect, Files
from agency.models.tokens import estimate_tokens
from agency.roles.background import clipped, within
from agency.roles.brief import Brief, one_line
from agency.roles.forms import TEXT, Form, Schema, a_choice, a_list, an_object
from agency.tools.terms import terms
from agency.workspace.python_code import public_names
from agency.workspace.repository import Blob

LISTING_TOKENS = 3000
NAMES_A_FILE = 12
LEFT_OUT = "[... lines left out ...]\n"
SEVERITIES = ["major", "blocker", "normal", "suggestion"]
DEFECTS_GUIDE = (
    "defects: each has a text that says what to change, and a severity: blocker (nothing works), "
    "major (a criterion is not met, or it is unsafe), normal or suggestion (it can wait)."
)
_TOP_LEVEL = re.compile(r"(?<=\n\n)(?= {0,4}[^\s)}\]])")


def room(brief: Brief, form: Form, *fixed: str) -> int:
    """The tokens left beside the form and the texts that are shown whole."""
    used = form.tokens + sum(map(estimate_tokens, fixed))
    return max(brief.cast.room(brief.card).prompt - used, 0)


def story(brief: Brief) -> str:
    card = brief.work.story
    lines = [f"Card: {card.text}", *(f"{id}: {each.text}" for id, each in card.numbered.items())]
    return "\n".join([*lines, *(f"Risk: {risk}" for risk in card.risks), *brief.notes()])


def block(title: str, lines: Iterable[str]) -> str:
    listed = list(lines)
    return "\n".join([title, *listed]) if listed else ""


def listing(tree: Mapping[str, Blob], changed: Files, about: str, tokens: int) -> str:
    """The paths and what they define: first the job's own, then by their words in common."""
    wanted = set(terms(about))
    lines = {path: _entry(path, blob) for path, blob in tree.items()}
    ranked = sorted(lines, key=lambda p: (p not in changed, -len(wanted & set(terms(lines[p])))))
    shown = within([lines[path] for path in ranked], min(tokens, LISTING_TOKENS))
    return block("The repository's files:", shown) or "The repository is empty."


def _entry(path: str, blob: Blob) -> str:
    names = public_names(blob.text or "") if path.endswith(".py") else []
    return f"{path}: {', '.join(names[:NAMES_A_FILE])}" if names else path


def fenced(title: str, text: str) -> str:
    """The fence is longer than any in the text, so that no file can pose as our own words."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", text))])
    return f"{title}\n{fence}\n{text.rstrip()}\n{fence}"


def files(texts: Mapping[str, str], about: str, tokens: int) -> dict[str, str]:
    """Each text whole where it fits, or else its parts with most words in common with `about`."""
    shown = {}
    for done, path in enumerate(sorted(texts, key=lambda path: len(texts[path]))):
        shown[path] = _excerpt(texts[path], about, tokens // (len(texts) - done))
        tokens -= estimate_tokens(shown[path])
    return {path: shown[path] for path in texts}


def _excerpt(text: str, about: str, tokens: int) -> str:
    if estimate_tokens(text) <= tokens:
        return text
    parts, wanted = _TOP_LEVEL.split(text), set(terms(about))
    kept = []
    for index in sorted(
        range(len(parts)), key=lambda i: (i > 0, -len(wanted & {*terms(parts[i])}))
    ):
        if (size := estimate_tokens(parts[index] + LEFT_OUT)) <= tokens:
            kept.append(index)
            tokens -= size
    if not kept:
        return f"{clipped(text, tokens)}\n{LEFT_OUT}"
    parts.append("")
    places = pairwise([-1, *sorted(kept), len(parts) - 1])
    return "".join(LEFT_OUT * (index > last + 1) + parts[index] for last, index in places)


def failures(found: Mapping[str, str], tokens: int) -> list[str]:
    """As many as fit, and the count of the others."""
    texts: list[str] = []
    for name, why in found.items():
        text = fenced(f"{name} failed:", clipped(why, tokens))
        if texts and estimate_tokens(text) > tokens:
            return [*texts, f"({len(found) - len(texts)} more failed.)"]
        texts.append(text)
        tokens -= estimate_tokens(text)
    return texts


def defects_field() -> Schema:
    return a_list(an_object(text=TEXT, severity=a_choice(SEVERITIES)), 0, 5)


def defects(brief: Brief, listed: Sequence[dict[str, Any]]) -> list[Defect]:
    found = (Defect(each["severity"], one_line(each["text"]), brief.card.turn) for each in listed)
    return [defect for defect in dict.fromkeys(found) if defect.text]


def sentences(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(one_line, texts))))
