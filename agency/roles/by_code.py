"""The turns of the roles that call no model."""

from collections.abc import Callable
from dataclasses import replace

from agency.flow.cards import Card, State
from agency.flow.notes import Note, Point
from agency.flow.outcomes import Failed, Forwarded, Outcome, Planned, Wrote
from agency.flow.plans import Piece
from agency.roles.brief import Brief
from agency.roles.fields.joining import without_a_model
from agency.teams.team import DRAFT, JOIN, OPENER

DRAFT_POINTS = 3


def lay_out(brief: Brief) -> Planned:
    """A card for each of the team's steps."""
    team = brief.cast.team
    places = {step.id: index for index, step in enumerate(team.steps)}
    pieces = [
        Piece(
            step.id,
            brief.overview_goal or step.goal or team.role(step.role).goal,
            brief.whole_text,
            [places[need] for need in step.needs],
            step.role,
            step.tools,
            step.gate,
        )
        for step in team.steps
    ]
    return Planned(pieces, "The team's steps are fixed.", brief.unread)


def join(brief: Brief) -> Forwarded | Failed:
    """All the points of the cards that this one needs, with a gap for each that failed."""
    needs = brief.needs
    results = {n.id: n.result for n in needs if n.result and n.state != State.FAILED}
    if not results:
        return Failed(needs[0].code or "failed", needs[0].reason or "")
    points = [replace(p, origins=[id]) for id, note in results.items() for p in note.points]
    gaps = [gap for note in results.values() for gap in note.gaps]
    gaps += [_gap(brief, need) for need in needs if need.id not in results]
    return Forwarded(Note(points, next(iter(results.values())).why, gaps=list(dict.fromkeys(gaps))))


def _join_alone(brief: Brief) -> Forwarded | Failed:
    """No model follows, so code makes one record of the parts' fields."""
    joined = join(brief)
    if isinstance(joined, Failed):
        return joined
    return Forwarded(without_a_model(brief.cast.team, joined.note))


def _gap(brief: Brief, need: Card) -> str:
    if need.end_span <= need.first_span:
        return f"Step {need.step} is missing ({need.name}): {need.reason}"
    spans = brief.source.document.spans
    first, last = spans[need.first_span], spans[need.end_span - 1]
    place = (
        f"Pages {first.page} to {last.page}"
        if first.page and last.page
        else f"Characters {first.start} to {last.end}"
    )
    return f"{place} are not covered ({need.name}, step {need.step}): {need.reason}"


def draft(brief: Brief) -> Wrote:
    """The text's first lines as points, for a role that is tried without a worker."""
    spans = (brief.spans or range(1))[:DRAFT_POINTS]
    section = next(reversed(brief.cast.team.sections), "")
    points = [Point(section, brief.source.lines[span], [span]) for span in spans]
    return Wrote(Note(points, "Code copied them from the text."), [])


TURNS: dict[str, Callable[[Brief], Outcome]] = {OPENER: lay_out, JOIN: _join_alone, DRAFT: draft}
