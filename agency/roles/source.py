"""A document as prompts show it."""

from collections.abc import Sequence

from agency.documents import Document
from agency.models.tokens import estimate_tokens

NUMBER_TOKENS = 4

Prompt = list[str | list[int]]
"""Text, and lists of span indexes. The ledger keeps this form, so a document is stored once."""


class Source:
    def __init__(self, document: Document) -> None:
        self.document = document
        text = document.text
        # One line a span: it saves tokens, and no line of a document can pose as one of ours.
        self.lines = [" ".join(text[start:end].split()) for start, end, _ in document.spans]
        self.sizes = [estimate_tokens(line) + NUMBER_TOKENS for line in self.lines]

    def size(self, spans: range) -> int:
        return sum(self.sizes[spans.start : spans.stop])

    def quotes(self, spans: Sequence[int]) -> list[str]:
        return [self.lines[span] for span in spans]

    def opening(self, span: int) -> str:
        """The first words of a span, about equally many tokens in any script."""
        first_line = self.document.quote(span).partition("\n")[0]
        text = first_line if len(first_line) > 12 else self.lines[span]
        return text.encode()[:90].decode(errors="ignore").strip("# ")

    def render(self, prompt: Prompt) -> str:
        return "\n\n".join(
            part if isinstance(part, str) else numbered(self.quotes(part))
            for part in prompt
            if part
        )


def numbered(lines: Sequence[str]) -> str:
    return "\n".join([f"[{number}] {line}" for number, line in enumerate(lines, 1)])
