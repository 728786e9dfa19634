"""Notices, from the usage in a reply, that the server read only part of the prompt."""

from agency.models.families import OLLAMA
from agency.models.model import Model, Usage
from agency.models.network import host_of
from agency.models.request import CallFailed, Failure, Request
from agency.models.tokens import estimate_tokens, fewest_tokens

USUAL_WINDOWS = tuple(2**power for power in range(9, 21))
SLACK = 8
"""How far under its window a cutting server may stop."""
KEPT_OVER_HALF = (2, 3)
"""Newer Ollama keeps half of the window, and this many tokens more."""


def check_prompt_was_read(model: Model, request: Request, usage: Usage) -> None:
    read, prompt = usage.prompt_tokens, request.system + request.user
    # No window is that small: such a count is a placeholder, or leaves out a cached prefix.
    if read < USUAL_WINDOWS[0] - SLACK:
        return
    # A server with no tokenizer counts four characters to a token, and this one saw them all.
    if 0 <= read - len(prompt) // 4 <= 1:
        return
    window = _window_that_leaves(read, model)
    estimate = estimate_tokens(prompt)
    if window is None:
        cut = estimate > 2 * read and fewest_tokens(prompt) > 1.6 * read
    elif _is_telltale(read, window, model):
        cut = window == model.context_tokens or estimate > read
    else:
        cut = fewest_tokens(prompt) > read
    if cut:
        raise CallFailed(
            Failure.TOO_LONG,
            f"{host_of(model.url)} read only {read:,} tokens of a prompt of about {estimate:,}. "
            f"Set AGENCY_CONTEXT_TOKENS to the window that it gives {model.name}.",
            usage=usage,
            context_tokens=window,
        )


def _window_that_leaves(read: int, model: Model) -> int | None:
    for window in (model.context_tokens, *USUAL_WINDOWS):
        if 0 <= window - read <= SLACK or read - window // 2 in KEPT_OVER_HALF:
            return window
    return None


def _is_telltale(read: int, window: int, model: Model) -> bool:
    """Whether the count is proof enough, though a whole prompt can have that length by chance."""
    if not model.quirks.cuts_prompts:
        return False
    if window == model.context_tokens:
        return window - read <= SLACK or model.family == OLLAMA
    return read == window and (model.context_guessed or model.family == OLLAMA)
