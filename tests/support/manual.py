"""The manual's pages, taken apart into examples, links and headings."""

import re
import shlex
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
MANUAL = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@dataclass
class Example:
    """A code block. One that opens like ```toml file=a/b.toml is a file for the reader to save."""

    language: str
    file: str | None
    text: str

    @property
    def lines(self):
        """As a shell reads them: continued lines joined, and comments left out."""
        lines = self.text.replace("\\\n", "").splitlines()
        return [line for each in lines if (line := re.sub(r"(^|\s)# .*", "", each).strip())]


@cache
def _tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def _inline(page, kind):
    return [each for token in _tokens(page) for each in token.children or () if each.type == kind]


def examples(page):
    """A block with no language is JSON if it opens with a brace, and otherwise shell."""
    for token in _tokens(page):
        if token.type in ("fence", "code_block"):
            language, _, file = token.info.partition(" file=")
            language = language or ("json" if token.content.startswith("{") else "sh")
            if language == "console":  # Commands, each with its output.
                yield Example("sh", None, "\n".join(re.findall(r"(?m)^\$ (.*)", token.content)))
            else:
                yield Example(language, file or None, token.content)


def code_spans(page):
    return [each.content for each in _inline(page, "code_inline")]


def links(page):
    images = [each.attrs["src"] for each in _inline(page, "image")]
    return images + [each.attrs["href"] for each in _inline(page, "link_open")]


def anchors(page):
    """As GitHub makes them from the headings."""
    tokens = _tokens(page)
    titles = [tokens[at + 1].content for at, t in enumerate(tokens) if t.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def agency_command(line):
    """What follows `agency` in a shell line, or None if the line runs another program."""
    found = re.fullmatch(r"(?:uv run )?agency (.*)", line)
    return found and found[1]


def words_of(command):
    """The arguments, up to any pipe or redirection."""
    return shlex.split(re.split(r" [|>]", command)[0])
