"""What reading a file gives: a document, or the reason why there is none."""

from dataclasses import dataclass, field
from typing import NamedTuple, Self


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
    unsure: list[int] = field(default_factory=list)
    """Indexes of the spans that hold a word which OCR read with low confidence."""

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

    @classmethod
    def corrupt(cls, cause: str) -> Self:
        cause = " ".join(cause.replace("\0", "").split())[:200].rstrip(".")
        return cls("corrupt", f"The file is damaged: {cause}. Get a new copy of it.")

    @classmethod
    def locked(cls) -> Self:
        return cls("password_protected", "The file needs a password. Save a copy without one.")

    @classmethod
    def no_text_layer(cls) -> Self:
        return cls(
            "no_text_layer",
            "The file holds pictures or shapes but no text. Save it as a PDF, which OCR can read.",
        )

    @classmethod
    def unreadable_scan(cls) -> Self:
        return cls(
            "no_text_layer",
            "OCR found no readable English or Chinese in the file. Scan it again, at 300 dpi.",
        )

    @classmethod
    def crashed(cls, cause: str) -> Self:
        return cls(
            "reader_crashed", f"The reader crashed ({cause}). Save the file again, or as a PDF."
        )

    @classmethod
    def unsupported(cls) -> Self:
        return cls(
            "unsupported_format",
            "The file's format is not supported. Save it as PDF, DOCX, PPTX, XLSX or UTF-8 text.",
        )


class Row(NamedTuple):
    """One row of a table, or one JSON record, as a text of its own."""

    label: str
    """Where the user finds it, such as `12` or `Sheet2!12`. It is unique in the file."""
    text: str
    error: Unreadable | None = None
    """Why this row alone has no text."""


class Part(NamedTuple):
    """A stretch of text that no span may leave: a page, a slide, a sheet or a whole file."""

    text: str
    page: int | None = None
    markup: bool = True
    """Whether `#` and underlines mark headings in it."""
    opens_section: bool = False
    """Whether its first line is a heading in any case."""
    unsure: tuple[tuple[int, int], ...] = ()
    """The start and end of each word that OCR doubts, in order. Such text needs no cleaning."""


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


def numbered(noun: str, numbers: list[int]) -> str:
    """The start of a warning, such as "page 3 has" or "pages 3 and 7 have"."""
    if len(numbers) == 1:
        return f"{noun} {numbers[0]} has"
    last = numbers[-1] if len(numbers) <= 21 else f"{len(numbers) - 20} more"
    return f"{noun}s {', '.join(map(str, numbers[:-1][:20]))} and {last} have"
