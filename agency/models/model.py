"""A model as a job remembers it, and what its calls cost."""

from dataclasses import dataclass

from pydantic import BaseModel, ConfigDict

from agency.models.families import Family, quirks_of, reasons

MILLION = 1_000_000
REASONING_TOKENS = 8192
BATCH_SHARE = 0.5
"""Of every price, at both providers."""


@dataclass(frozen=True, slots=True)
class Usage:
    prompt_tokens: int
    """Cached tokens and cache writes included."""
    reply_tokens: int
    """Reasoning included."""
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    reasoning_tokens: int = 0

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.reply_tokens


class Tier(BaseModel):
    """US dollars for a million tokens, in a call whose prompt has at least `start` tokens."""

    model_config = ConfigDict(frozen=True)

    start: int = 0
    input: float
    output: float
    cached_input: float
    cache_write: float
    per_call: float = 0
    """A flat fee, in dollars."""

    def cost(self, usage: Usage) -> float:
        fresh = max(0, usage.prompt_tokens - usage.cached_tokens - usage.cache_write_tokens)
        millionths = (
            fresh * self.input
            + usage.cached_tokens * self.cached_input
            + usage.cache_write_tokens * self.cache_write
            + usage.reply_tokens * self.output
        )
        return self.per_call + millionths / MILLION

    def worst_cost(self, prompt_tokens: int, reply_tokens: int) -> float:
        dearest = max(self.input, self.cached_input, self.cache_write)
        return self.per_call + (prompt_tokens * dearest + reply_tokens * self.output) / MILLION


class Model(BaseModel):
    """Stored with each job, so it never holds a key."""

    model_config = ConfigDict(frozen=True)

    alias: str
    name: str
    url: str
    family: str
    context_tokens: int
    context_guessed: bool = False
    """Whether `context_tokens` is only the family's default."""
    timeout: float
    price: tuple[Tier, ...] | None = None
    """Tiers by rising `start`, the first from 0."""
    rpm: int | None = None
    tpm: int | None = None
    fallback: str | None = None
    batch: bool = False
    """Whether it is called through its provider's batch API."""

    @property
    def quirks(self) -> Family:
        return quirks_of(self.family)

    def cost(self, usage: Usage) -> float | None:
        """US dollars, or None when the price is unknown."""
        tiers = self._tiers_reached(usage.prompt_tokens)
        return tiers[-1].cost(usage) * self._share if tiers else None

    def worst_cost(self, prompt_tokens: int, reply_tokens: int) -> float | None:
        """The most that a call within these sizes can cost."""
        tiers = self._tiers_reached(prompt_tokens)
        costs = (tier.worst_cost(prompt_tokens, reply_tokens) * self._share for tier in tiers)
        return max(costs, default=None)

    def reply_limit(self, wanted: int) -> int:
        """The `max_tokens` that leaves `wanted` visible tokens after any reasoning."""
        if not reasons(self.name):
            return wanted
        return wanted + min(REASONING_TOKENS, self.context_tokens // 4)

    @property
    def _share(self) -> float:
        return BATCH_SHARE if self.batch else 1

    def _tiers_reached(self, prompt_tokens: int) -> list[Tier]:
        return [tier for tier in self.price or () if tier.start <= prompt_tokens]
