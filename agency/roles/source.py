"""A document as prompts show it."""

import re
from collections.abc import Sequence
from pathlib import PurePath
from zlib import crc32

from agency.documents import Document
from agency.flow import cutting
from agency.flow.notes import FROM_A_TOOL, Cite, Passage
from agency.models.tokens import NUMBER_TOKENS, estimate_tokens

BETWEEN_PARTS = "\n\n"
CUT_COST, CHANCE_COST = 400, 1000
"""A cut costs this much, and up to that much more by a hash of the words after it."""
MID_SECTION_COST = 500
_RULES = re.compile(r"^([=~^*-])\1{2,} *$", re.MULTILINE)

Prompt = list[str | list[int]]
"""Text, and lists of span indexes. The ledger keeps this form, so a document is stored once."""


class Source:
    def __init__(self, document: Document) -> None:
        self.document = document
        text = document.text
        # One line a span: it saves tokens, and no line of a document can pose as one of ours.
        self.lines = [" ".join(text[start:end].split()) for start, end, _ in document.spans]
        titled = document.title and text.lstrip().startswith(f"{document.title}\n")
        headed = {*document.headings, *[0] * bool(titled)}
        for span in headed:
            self.lines[span] = " ".join(run_in(document.quote(span)).split())
        self._unsure = set(document.unsure)
        self.sizes = [estimate_tokens(line) + NUMBER_TOKENS for line in self.lines]

    def size(self, spans: range) -> int:
        return sum(self.sizes[spans.start : spans.stop])

    def cut(self, spans: range, room: int) -> list[range]:
        """Parts of at most `room` tokens, which begin at headings where they can."""
        headings = set(self.document.headings)

        def cost(span: int) -> int:
            chance = crc32(self.lines[span][:60].encode(errors="replace")) % CHANCE_COST
            return CUT_COST + chance + MID_SECTION_COST * (span not in headings)

        return cutting.cut(spans, self.sizes, room, cost)

    def size_of(self, cite: Cite) -> int:
        if isinstance(cite, int):
            return self.sizes[cite]
        return estimate_tokens(_labelled(cite)) + NUMBER_TOKENS

    def quotes(self, cites: Sequence[Cite]) -> list[str]:
        return [self.lines[cite] if isinstance(cite, int) else _labelled(cite) for cite in cites]

    def is_unsure(self, cite: Cite) -> bool:
        return cite in self._unsure if isinstance(cite, int) else cite.unsure

    def opening(self, span: int) -> str:
        """The first words of a span, about equally many tokens in any script."""
        first_line = self.document.quote(span).partition("\n")[0]
        text = first_line if len(first_line) > 12 else self.lines[span]
        return text.encode()[:90].decode(errors="ignore").strip("# ")

    def render(self, prompt: Prompt) -> str:
        return BETWEEN_PARTS.join(self.parts(prompt))

    def parts(self, prompt: Prompt) -> list[str]:
        return [p if isinstance(p, str) else numbered(self.quotes(p)) for p in prompt if p]


def _labelled(passage: Passage) -> str:
    name = "" if passage.source.startswith(FROM_A_TOOL) else f"({PurePath(passage.source).name})"
    return " ".join(f"{name} {passage.text}".split())


def run_in(text: str) -> str:
    """A span that opens with a heading, as running text: "Costs: The roof..."."""
    heading, _, rest = _RULES.sub("", text).strip().partition("\n")
    return f"{heading.strip('# ')}{': ' * bool(rest)}{rest}"


def numbered(lines: Sequence[str], first: int = 1) -> str:
    return "\n".join([f"[{number}] {line}" for number, line in enumerate(lines, first)])
