"""All that a role may see in its turn, and the call that it asks for."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from agency.flow.cards import Card
from agency.flow.outcomes import Outcome
from agency.flow.records import Entry
from agency.roles.cast import Cast
from agency.roles.source import Prompt, Source

LONGEST_WHY = 300
_LANGUAGES = {
    "de": "German",
    "en": "English",
    "es": "Spanish",
    "fr": "French",
    "ja": "Japanese",
    "zh": "Chinese (中文)",
}


@dataclass(slots=True)
class Ask:
    prompt: Prompt
    conclude: Callable[[dict[str, Any]], Outcome]
    """Turns a reply that fits the role's schema into the turn's outcome."""


@dataclass(slots=True)
class Brief:
    card: Card
    cast: Cast
    source: Source
    needs: list[Card]
    entries: list[Entry]

    @property
    def language(self) -> str:
        return _LANGUAGES.get(self.source.document.language, "the text's language")

    def assignment(self) -> str:
        """The card and its part of the blackboard."""
        card = self.card
        lines = [f"Goal: {card.goal}"]
        if card.criteria:
            lines.append(f"Criteria: {' '.join(card.criteria)}")
        lines += [
            f"Your own note: {entry.value}"
            if entry.scope == "private"
            else f"Note from {entry.author}: {entry.value}"
            for entry in self.entries
        ]
        return "\n".join(lines)

    def correction(self) -> str:
        card = self.card
        if not card.complaint:
            return ""
        return f"Your reply {card.bad_replies} was refused: {card.complaint} Reply again."


def why(reply: dict[str, Any]) -> str:
    text = one_line(reply["why"])
    return text if len(text) <= LONGEST_WHY else f"{text[:LONGEST_WHY]}..."


def one_line(text: str) -> str:
    return " ".join(text.split())
