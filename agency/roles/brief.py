"""All that a role may see in its turn, and the call that it asks for."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from agency.flow.advance import OVERVIEW
from agency.flow.cards import Card
from agency.flow.outcomes import Outcome
from agency.flow.records import Entry
from agency.flow.software.work import Work
from agency.models.families import OLLAMA
from agency.roles.cast import Cast
from agency.roles.forms import Form
from agency.roles.source import Prompt, Source
from agency.teams import plugins
from agency.teams.parts import Kind, Role
from agency.teams.team import Team
from agency.workspace.repository import Repository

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
    form: Form | None = None
    """For a role whose calls each have their own."""
    guide_first: bool = False
    """Whether the form's guide opens the prompt. The shape of the reply closes it in any case."""
    lasting: int | None = 0
    """How many of the prompt's parts a later call will repeat, after the instructions and a guide
    that comes first. None if it will not even repeat those, because its schema will differ."""

    def __post_init__(self) -> None:
        if self.form and self.guide_first:
            guide, _, shape = self.form.text.rpartition("\n")
            self.prompt = [guide, *self.prompt, shape]
            self.lasting = None if self.lasting is None else self.lasting + 1
        elif self.form and self.form.text:
            self.prompt = [*self.prompt, self.form.text]


@dataclass(frozen=True)
class RoleKind:
    """What a kind of role does. A plug-in adds one."""

    queue: Kind
    reply_form: Callable[[Team, str], Form | None]
    """For a role's name, the form of all its replies; None if each Ask brings its own."""
    prepare: Callable[["Brief"], Ask | Outcome]


@dataclass(slots=True)
class Brief:
    card: Card
    cast: Cast
    source: Source
    needs: list[Card]
    entries: list[Entry]
    board: list[Card] = field(default_factory=list)
    """In a team that builds software, all the cards of the input. Prompts show little of them."""
    repository: Repository | None = None

    @property
    def work(self) -> Work:
        return self.card.building

    @property
    def code(self) -> Repository:
        assert self.repository
        return self.repository

    @property
    def role(self) -> Role:
        return self.cast.team.role(self.card.turn)

    @property
    def spans(self) -> range:
        return range(self.card.first_span, self.card.end_span)

    @property
    def whole_text(self) -> range:
        """Empty where the input is a goal, which is nothing to cite."""
        return range(0 if self.cast.team.works_on == "goal" else len(self.source.lines))

    @property
    def overview_goal(self) -> str | None:
        return self.cast.team.overview if self.card.step == OVERVIEW else None

    @property
    def unread(self) -> str | None:
        document = self.source.document
        return " ".join(document.warnings) if document.incomplete else None

    @property
    def language(self) -> str:
        return _LANGUAGES.get(self.source.document.language, "the text's language")

    @property
    def keeps_guide_first(self) -> bool:
        """Ollama bills nothing, so there a small model gets the question after the text."""
        return self.cast.model_for(self.card).family != OLLAMA

    def assignment(self) -> str:
        """The card and its part of the blackboard."""
        card = self.card
        lines = [f"Goal: {card.goal}"]
        if card.criteria:
            lines.append(f"Criteria: {' '.join(card.criteria)}")
        return "\n".join(lines + self.notes())

    def notes(self) -> list[str]:
        return [
            f"Your own note: {entry.value}"
            if entry.scope == "private"
            else f"Note from {entry.author}: {entry.value}"
            for entry in self.entries
            if not self.role.forbidden.bars_entry(f"notes.{entry.author}")
        ]

    def added_faults(self, text: str, quotes: list[str]) -> Iterator[str]:
        """What the role's own `checks` find wrong with an item."""
        for name in self.role.checks:
            yield from plugins.plugin(plugins.CHECKS, name)(text, quotes)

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
