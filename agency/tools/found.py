"""What a tool gives back."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Self

from agency.documents import Document, Span
from agency.documents.decoding import clean
from agency.documents.formats.sniffing import format_of
from agency.documents.spans import cut
from agency.flow.notes import Passage
from agency.models.tokens import NUMBER_TOKENS, estimate_tokens

MOST_CHARACTERS = 1_000_000
_BY_CHANCE = 20
_WHOLE_RECORD = 1000
"""A record of up to this many characters is one passage."""
_CONTROL_CODES = re.compile(r"[\x01-\x08\x0e-\x1f]")


@dataclass(frozen=True)
class Found:
    passages: list[Passage] = field(default_factory=list)
    """Best first. They can be cited."""
    text: str = ""
    """A whole result from outside the job's documents. Its passages have no source."""
    remark: str = ""
    """For the model. It cannot be cited."""
    error: str | None = None

    @classmethod
    def of_text(cls, text: str) -> Self:
        text = plain(text)
        return cls.of_document(Document(text, [Span(*each, None) for each in cut(text, [])]))

    @classmethod
    def of_records(cls, records: Iterable[str]) -> Self:
        """Rows or hits, each of which is cited by itself."""
        parts = [part for record in records if (part := plain(record).strip())]
        spans, at = [], 0
        for part in parts:
            pieces = [(0, len(part))] if len(part) <= _WHOLE_RECORD else cut(part, [])
            spans += [Span(at + start, at + end, None) for start, end in pieces]
            at += len(part) + 2
        return cls.of_document(Document("\n\n".join(parts), spans))

    @classmethod
    def of_document(cls, document: Document) -> Self:
        if not document.spans:
            return cls(remark="The result is empty.")
        text = plain(document.text[:MOST_CHARACTERS])
        opening = _opening(text)
        shift, unsure = len(opening), set(document.unsure)
        passages = [
            Passage("", start + shift, end + shift, page, text[start:end], span in unsure)
            for span, (start, end, page) in enumerate(document.spans)
            if end <= len(text)
        ]
        was_cut = len(text) < len(document.text)
        remark = f"Only its first {MOST_CHARACTERS} characters can be read." if was_cut else ""
        return cls(passages, opening + text, remark)

    def kept_as(self, source: str) -> Self:
        """Of a long result from outside, only the part that can be cited, under a name."""
        if not (self.text and self.passages):
            return replace(self, text="")
        start = min(each.start for each in self.passages)
        text = self.text[start : max(each.end for each in self.passages)]
        shift = len(opening := _opening(text)) - start
        passages = [
            replace(each, source=source, start=each.start + shift, end=each.end + shift)
            for each in self.passages
        ]
        return replace(self, passages=passages, text=opening + text)

    def without(self, arguments: dict[str, Any]) -> Self:
        """Of a result from outside, the passages that say more than the call did."""
        if not self.text:
            return self
        given = [" ".join(each.split()) for each in arguments.values() if isinstance(each, str)]
        kept = [p for p in self.passages if not _repeats(" ".join(p.text.split()), given)]
        if len(kept) == len(self.passages):
            return self
        return replace(self, passages=kept).remarking("What only repeats the call is left out.")

    def remarking(self, remark: str) -> Self:
        return replace(self, remark=f"{self.remark} {remark}".strip())


def _repeats(text: str, given: list[str]) -> bool:
    """A short result, such as "42", may stand in an argument by chance."""
    return text in given or (len(text.encode()) > _BY_CHANCE and any(text in g for g in given))


def _opening(text: str) -> str:
    """Saved as a file, a result must read as text even if it begins like a web page or a mail."""
    return "" if format_of("x.txt", text.encode()) == "text" else "Result\n\n"


def plain(text: str) -> str:
    return clean(_CONTROL_CODES.sub(" ", text))


def passage(source: str, document: Document, span: int) -> Passage:
    start, end, page = document.spans[span]
    return Passage(source, start, end, page, document.quote(span), span in document.unsure)


def fitting(passages: Iterable[Passage], most_tokens: int) -> list[Passage]:
    """As many of the first passages as fit."""
    kept = []
    for each in passages:
        most_tokens -= estimate_tokens(each.text) + NUMBER_TOKENS
        if most_tokens < 0:
            break
        kept.append(each)
    return kept


def page_from(start: int, passages: Iterable[Passage], length: int, most_tokens: int) -> Found:
    """The passages from a character offset, and where the next ones begin."""
    shown: list[Passage] = []
    for each in (each for each in passages if each.end > start):
        most_tokens -= estimate_tokens(each.text) + NUMBER_TOKENS
        if most_tokens < 0:
            lead = "" if shown else "There is no room for a passage. "
            return Found(shown, remark=f"{lead}Next: start={each.start} (of {length}).")
        shown.append(each)
    if not shown:
        return Found(error=f"The text has only {length} characters. Give a smaller start.")
    return Found(shown, remark="That is the end of it.")
