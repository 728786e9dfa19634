"""A result as a Markdown note, in the team's template."""

import re
from collections.abc import Iterable

from jinja2 import TemplateError

from agency.errors import AgencyError
from agency.flow.notes import Point
from agency.jobs.results import Result
from agency.teams.team import Team
from agency.teams.templates import compiled

# What could turn a document's or a model's words into a link, an image, HTML or a heading.
_MARKUP = re.compile(r"[\\`*\[<]|~(?=~)|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|^[#>+=|-]")
_NUMBERED = re.compile(r"^(\d+)([.)] )")


def render(team: Team, result: Result) -> str:
    document = result.document
    assert document and result.sections
    marks: dict[int, int] = {}

    def cited(point: Point) -> str:
        numbers = sorted(marks.setdefault(span, len(marks) + 1) for span in point.spans)
        return f"{plain(point.text)} {numbers}" if numbers else plain(point.text)

    values = {}
    for name, points in result.sections.items():
        paragraph = name in team.sections and team.sections[name].style == "paragraph"
        values[name] = (" ".join if paragraph else _bullets)(map(cited, points))
    sources = []
    for span, mark in marks.items():
        page = f" (p. {number})" if (number := document.spans[span].page) else ""
        sources.append(f"{mark}. “{plain(document.quote(span), starts_line=False)}”{page}")
    try:
        return compiled(team.templates.get(document.language, team.templates[""])).render(
            values,
            title=plain(result.title),
            source=plain(result.input.name),
            language=document.language,
            warnings=_bullets(map(plain, result.warnings)),
            sources="\n".join(sources),
        )
    except TemplateError as error:
        raise AgencyError(f"The team's template cannot be filled: {error}") from None


def plain(text: str, starts_line: bool = True) -> str:
    """One line that Markdown shows as it is."""
    line = " ".join(text.split())
    if not starts_line:
        return _MARKUP.sub(r"\\\g<0>", f" {line}")[1:]
    return _NUMBERED.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", line))


def _bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)
