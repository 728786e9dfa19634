"""A result as a Markdown note, in the team's template."""

import re
from collections.abc import Iterable

from agency.documents import Document
from agency.flow.notes import Cite, Point
from agency.jobs.output.results import Result, tool_file
from agency.jobs.output.revised_text import location
from agency.roles.sections import OLD
from agency.roles.source import run_in
from agency.teams.team import Team
from agency.teams.templates import Items, fill, placeholders

# What could turn a document's or a model's words into a link, an image, HTML or a heading.
_MARKUP = re.compile(
    r"[\\`*\[<]|~(?=~)|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|^[#>+=|-]|(?<= )#(?=#*$)"
)
_NUMBERED = re.compile(r"^(\d+)([.)](?: |$))")

# A template may place these. Where it does not they follow it, since no reader should miss them.
_APPENDICES = {
    "assumptions": {"": "Unconfirmed assumptions", "zh": "未经证实的假设"},
    "warnings": {"": "Check before use", "zh": "使用前请核对"},
    "sources": {"": "Sources", "zh": "引文"},
}


def render(team: Team, result: Result) -> str:
    document = result.document
    assert document
    marks: dict[Cite, int] = {}

    def cited(point: Point) -> str:
        numbers = sorted(marks.setdefault(span, len(marks) + 1) for span in point.spans)
        return _item(team, document, point, f" {numbers}" * bool(numbers))

    values: dict[str, str] = {}
    for name, points in result.sections(team).items():
        paragraph = name in team.sections and team.sections[name].style == "paragraph"
        values[name] = (Items.paragraph if paragraph else Items.bullets)(map(cited, points))
    sources = [f"{mark}. {_quote(result, cite)}" for cite, mark in marks.items()]
    values |= {
        "title": plain(result.title),
        "source": plain(_source(result, marks)),
        "language": document.language,
        "warnings": Items.bullets(map(plain, result.warnings)),
        "sources": Items("\n".join(sources), sources),
    }
    template = team.templates.get(document.language, team.templates[""])
    blocks = [fill(template, values).rstrip()] + [
        f"## {headings.get(document.language, headings[''])}\n\n{values[name]}"
        for name, headings in _APPENDICES.items()
        if values[name] and name not in placeholders(template)
    ]
    return "\n\n".join(blocks) + "\n"


def _source(result: Result, cites: Iterable[Cite]) -> str:
    """An overview has no file of its own, so it names those that it quotes."""
    assert result.document
    if result.input.position >= 0:
        return result.input.name
    names = list(dict.fromkeys(result.passage(cite).source for cite in cites))
    if len(names) == 1:
        return names[0]
    return f"{len(names)} 份文档" if result.document.language == "zh" else f"{len(names)} documents"


def _item(team: Team, document: Document, point: Point, marks: str) -> str:
    section = team.sections.get(point.section)
    if not (point.details and section):
        return plain(point.text) + marks
    details = {key: plain(str(value), starts_line=False) for key, value in point.details.items()}
    choices = [key for key, detail in section.details.items() if isinstance(detail, list)]
    label = ", ".join(filter(None, (*map(details.pop, choices), location(document, point))))
    text = plain(point.text, starts_line=not label)
    if section.style == "edits":
        text = f"“{details.pop(OLD)}” → “{text}”"
    more = (f"\n  - {key.capitalize()}: {value}" for key, value in details.items())
    return f"{f'**{label}**: ' * bool(label)}{text}{marks}{''.join(more)}"


def _quote(result: Result, cite: Cite) -> str:
    assert result.document
    passage = result.passage(cite)
    heads = isinstance(cite, int) and cite in result.document.headings
    heads = heads or passage.text.startswith(("#", f"{result.title}\n"))
    text = run_in(passage.text) if heads else passage.text
    places = [f"p. {passage.page}"] * bool(passage.page)
    if not isinstance(cite, int):
        saved = passage.source in result.tool_results
        places.insert(0, plain(str(tool_file(passage.source)) if saved else passage.source, False))
    return f"“{plain(text, starts_line=False)}”" + f" ({', '.join(places)})" * bool(places)


def plain(text: str, starts_line: bool = True) -> str:
    """One line that Markdown shows as it is."""
    line = " ".join(text.split())
    if not starts_line:
        return _MARKUP.sub(r"\\\g<0>", f" {line}")[1:]
    return _NUMBERED.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", line))
