"""A job's roles with their models: who is called, and how much fits in one call."""

from dataclasses import dataclass

from agency.flow.cards import Card
from agency.models.model import Model
from agency.models.replies import ReplySchema
from agency.models.request import Request
from agency.models.tokens import estimate_tokens
from agency.roles.schemas import reply_schema
from agency.store.jobs import Setup

FRAME_SHARE = 12
"""One part in this many of a window is left for the card's own words and the estimate's error."""


@dataclass(frozen=True, slots=True)
class Room:
    window: int
    reply: int
    prompt: int
    """Tokens for the material in a prompt."""

    @property
    def first_draft(self) -> int:
        """The material that still fits when a rework adds the draft and its comments."""
        return max(self.prompt - self.reply, self.prompt // 2, 1)


class Cast:
    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.team = team = setup.team
        self._schemas = {
            name: ReplySchema(role.kind, reply_schema(team, name))
            for name, role in team.roles.items()
        }
        self._fixed = {
            name: estimate_tokens(text + self._schemas[name].wire.instruction)
            for name, text in setup.instructions.items()
        }
        self._windows = {alias: model.context_tokens for alias, model in setup.models.items()}

    def model(self, role: str, failures: int = 0) -> Model:
        """The role's model. After failures, it takes turns with its fallback."""
        model = self.setup.models[self.setup.casting[role]]
        return self.setup.models[model.fallback] if model.fallback and failures % 2 else model

    def model_for(self, card: Card) -> Model:
        return self.model(card.turn, card.errors + card.waits)

    def learn_window(self, model: Model, tokens: int) -> None:
        """Remember a window that a server revealed, so that other cards are cut to fit it."""
        self._windows[model.alias] = min(self._windows[model.alias], tokens)

    def room(self, card: Card) -> Room:
        return self._room(card.turn, self.model_for(card), card.context_tokens)

    def room_of(self, role: str, context_tokens: int | None = None) -> Room:
        return self._room(role, self.model(role), context_tokens)

    def card_room(self, context_tokens: int | None = None) -> int:
        """The most tokens of a text that one worker's card takes."""
        room = self.room_of(self.team.worker, context_tokens)
        return min(room.first_draft, self.team.limits.card_tokens)

    def _room(self, role: str, model: Model, context_tokens: int | None) -> Room:
        duty = self.team.roles[role]
        window = min(filter(None, (self._windows[model.alias], duty.token_budget, context_tokens)))
        wanted = min(duty.reply_tokens, window // 4)
        reply = min(model.reply_limit(wanted), window // 2)
        return Room(window, reply, window - window // FRAME_SHARE - reply - self._fixed[role])

    def request(self, card: Card, user: str) -> Request:
        role, room = card.turn, self.room(card)
        reply = room.reply
        if card.bad_replies:  # The last one may have been cut off, so grant what is free.
            reply += max(0, min(reply * card.bad_replies, room.prompt - estimate_tokens(user)))
        return Request(
            system=self.setup.instructions[role],
            user=user,
            schema=self._schemas[role],
            max_tokens=reply,
            temperature=self.team.roles[role].temperature,
        )
