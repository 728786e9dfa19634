"""What reading a file gives: a document, or the reason why there is none."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Span(NamedTuple):
    """Character offsets into the text. PDF pages and slides are numbered from 1."""

    start: int
    end: int
    page: int | None


@dataclass(frozen=True)
class Document:
    text: str
    spans: list[Span]
    language: str = ""
    """ISO 639-1, or empty where it cannot be told with confidence."""
    title: str | None = None
    headings: list[int] = field(default_factory=list)
    """Indexes of the spans that begin with a section heading."""
    warnings: list[str] = field(default_factory=list)
    incomplete: bool = False
    """Content that probably holds text was left unread."""

    def quote(self, index: int) -> str:
        start, end, _ = self.spans[index]
        return self.text[start:end]


class Unreadable(Exception):
    """A file gives no text. The message names the cause and the next step, but not the file."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message


class Part(NamedTuple):
    """A stretch of text that no span may leave: a page, a slide, a sheet or a whole file."""

    text: str
    page: int | None = None
    markup: bool = True
    """Whether `#` and underlines mark headings in it."""


@dataclass
class Extraction:
    """What a format's reader found, before it is cleaned and cut into spans."""

    parts: list[Part] = field(default_factory=list)
    title: str | None = None
    may_open_with_title: bool = True
    """False where a leading heading is something else, such as a sheet's name."""
    warnings: list[str] = field(default_factory=list)
    incomplete: bool = False

    def left_unread(self, warning: str) -> None:
        self.warnings.append(warning)
        self.incomplete = True
