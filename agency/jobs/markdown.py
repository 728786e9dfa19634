"""A result as a Markdown note, in the team's template."""

import re

from agency.flow.notes import Point
from agency.jobs.results import Result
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
    assert document and result.sections
    marks: dict[int, int] = {}

    def cited(point: Point) -> str:
        numbers = sorted(marks.setdefault(span, len(marks) + 1) for span in point.spans)
        return f"{plain(point.text)} {numbers}" if numbers else plain(point.text)

    values: dict[str, str] = {}
    for name, points in result.sections.items():
        paragraph = name in team.sections and team.sections[name].style == "paragraph"
        values[name] = (Items.paragraph if paragraph else Items.bullets)(map(cited, points))
    sources = []
    for span, mark in marks.items():
        page = f" (p. {number})" if (number := document.spans[span].page) else ""
        sources.append(f"{mark}. “{plain(document.quote(span), starts_line=False)}”{page}")
    values |= {
        "title": plain(result.title),
        "source": plain(result.input.name),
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


def plain(text: str, starts_line: bool = True) -> str:
    """One line that Markdown shows as it is."""
    line = " ".join(text.split())
    if not starts_line:
        return _MARKUP.sub(r"\\\g<0>", f" {line}")[1:]
    return _NUMBERED.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", line))
