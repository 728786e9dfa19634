"""What a criterion may cite, and whether what it cites bears it out."""

import re
from collections.abc import Sequence

from agency.checks import unsupported
from agency.documents.decoding import clean
from agency.flow.software.work import Criterion, Ground
from agency.roles.brief import Brief, one_line
from agency.roles.source import numbered
from agency.teams.parts import GOAL, USER, MessageType
from agency.tools.terms import terms

MOST_DEFECTS = 20
_EXAMPLE = re.compile(r"`[^`]*`")
_DIGIT = re.compile(r"\d")


def of(brief: Brief) -> list[Ground]:
    """The user's words, the constraints that product may see, and the defects sent to it."""
    team, setup = brief.cast.team, brief.cast.setup
    texts = [
        (key, text)
        for key, _, text in setup.entries
        if key == GOAL or not brief.role.forbidden.bars_entry(key)
    ]
    texts += [("The user's comment", e.value) for e in brief.entries if e.author == USER]
    reports = (MessageType.DEFECT, MessageType.REVIEW_COMMENT)
    senders = {s for s in team.roles for t in reports if brief.card.turn in team.receivers(s, t)}
    texts += [
        (f"A defect on {card.name}", defect.text)
        for card in brief.board
        for defect in card.building.defects
        if defect.by in (*senders, USER)
    ][-MOST_DEFECTS:]
    lines = ((origin, one_line(line)) for origin, text in texts for line in clean(text).split("\n"))
    return [Ground(origin, line) for origin, line in lines if line]


def shown(grounds: Sequence[Ground]) -> str:
    lines, origin = [], None
    for number, ground in enumerate(grounds, 1):
        lines += [f"{ground.origin}:"] * (ground.origin != origin)
        lines.append(numbered([ground.text], number))
        origin = ground.origin
    return "\n".join(lines)


def cited(text: str, cites: Sequence[int], grounds: Sequence[Ground]) -> Criterion:
    return criterion(text, [grounds[int(n) - 1] for n in sorted(set(cites)) if n <= len(grounds)])


def criterion(text: str, grounds: list[Ground]) -> Criterion:
    """An example in backticks may have figures of its own. A threshold may not."""
    text, quotes = one_line(text), [ground.text for ground in grounds]
    if not grounds:
        return Criterion(text, [], "It cites nothing that the user said.")
    if set(terms(text)).isdisjoint(terms(" ".join(quotes))):
        return Criterion(text, grounds, "It has no word in common with what it cites.")
    if figures := list(filter(_DIGIT.search, unsupported(_EXAMPLE.sub(" ", text), quotes))):
        return Criterion(text, grounds, f"What it cites does not say {', '.join(figures)}.")
    return Criterion(text, grounds)
