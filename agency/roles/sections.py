"""A template's sections as parts of a reply."""

from agency.flow.notes import Point
from agency.roles.fields import record
from agency.roles.forms import NUMBER, TEXT, Schema, a_choice, a_list, an_object
from agency.teams.parts import Section
from agency.teams.team import Team

MOST_CITES = 4
OLD = "old"
"""The detail of an edit that holds the words which it replaces."""


def fields(team: Team, role: str, may_be_empty: bool = False) -> dict[str, Schema]:
    return {
        name: a_list(_item(section), 0 if may_be_empty else section.least, section.most)
        for name, section in _in_writing_order(team, role)
    }


def guide(team: Team, role: str) -> list[str]:
    lines = []
    for name, section in _in_writing_order(team, role):
        least, most = section.least, section.most
        count = f"exactly {most}" if least == most else f"{least} to {most} items"
        lines.append(f"{name}: {section.description} ({count}).")
        if section.style == "edits":
            lines.append(f"{OLD}: a few words copied exactly from a line. text: the new words.")
        for key, detail in section.details.items():
            lines.append(f"{key}: {detail if isinstance(detail, str) else ' or '.join(detail)}.")
    return [
        *lines,
        f"cites: the numbers of the lines that an item rests on, {MOST_CITES} at most. Every "
        "figure, date and name in the item must stand in those lines.",
    ]


def line(point: Point) -> str:
    """A point with its details, as another role reads it."""
    if record.is_value(point):
        return record.line(point)
    details = "; ".join(f"{key}: {value}" for key, value in (point.details or {}).items())
    return f"{point.text} ({details})" if details else point.text


def _in_writing_order(team: Team, role: str) -> list[tuple[str, Section]]:
    """Lists come first, so that a paragraph can sum up what they say."""
    return sorted(team.sections_of(role).items(), key=lambda item: item[1].style == "paragraph")


def _item(section: Section) -> Schema:
    details = {
        key: TEXT if isinstance(detail, str) else a_choice(detail)
        for key, detail in section.details.items()
    }
    old = {OLD: TEXT} if section.style == "edits" else {}
    return an_object(**old, text=TEXT, **details, cites=a_list(NUMBER, 1, MOST_CITES))
