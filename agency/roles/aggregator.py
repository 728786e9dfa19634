"""The aggregator: merge results. It cites their points, and code carries the spans upwards."""

from dataclasses import replace
from typing import Any

from agency.checks import best_support
from agency.flow import plans
from agency.flow.cards import Card, State
from agency.flow.notes import MOST_SPANS, Comment, Note, Point, in_order
from agency.flow.outcomes import Failed, Forwarded, Outcome, Split, Wrote
from agency.models.tokens import NUMBER_TOKENS, estimate_tokens
from agency.roles import by_code, overview, sections, writing
from agency.roles.brief import Ask, Brief, RoleKind, one_line, why
from agency.roles.forms import NUMBER, TEXT, Form, a_list, an_object, form
from agency.roles.rework import Rework
from agency.roles.source import numbered
from agency.teams.parts import Kind
from agency.teams.team import Team

NOTHING_FOUND = "No step found anything that it could cite."


def reply_form(team: Team, name: str) -> Form:
    contradiction = an_object(cites=a_list(NUMBER, 2, 2), comment=TEXT)
    return form(
        team.roles[name],
        sections.fields(team, name) | {"contradictions": a_list(contradiction, 0, 5)},
        [
            *sections.guide(team, name),
            "contradictions: pairs of lines that cannot both be true, each with cites and a "
            "comment. Usually none.",
        ],
    )


def prepare(brief: Brief) -> Ask | Outcome:
    card, team, needs = brief.card, brief.cast.team, brief.needs
    joined = by_code.join(brief)
    if isinstance(joined, Failed):
        return joined
    sizes = [0 if need.state == State.FAILED else _size(need.result) for need in needs]
    groups = plans.merge_groups(sizes, brief.cast.room(card).first_draft, team.limits.fan_in)
    if len(groups) > 1:
        return Split(groups)

    note = joined.note
    wanted = any(section.least for section in team.sections_of(card.role).values())
    if card.final and wanted and not note.points:
        return Forwarded(replace(note, objections=[NOTHING_FOUND]))
    sound = [point for point in note.points if not point.doubt]
    doubted = [point for point in note.points if point.doubt]
    if not sound or _has_nothing_to_add(brief):
        return joined
    shown, again = [sections.line(point) for point in sound], Rework(brief)

    def conclude(reply: dict[str, Any]) -> Outcome:
        written = [_merge(brief, item, sound) for item in writing.items(brief, reply, shown)]
        merged = overview.widened(brief, again.whole(written))
        faults = writing.faults(brief, merged, shown)
        for contradiction in reply.get("contradictions", ()):
            pair = [sound[int(n) - 1] for n in set(contradiction["cites"]) if n <= len(sound)]
            if len({point.text for point in pair}) == 2:
                faults.append(_contradiction(card, pair, one_line(contradiction["comment"])))
        return Wrote(Note(merged + doubted, why(reply), gaps=note.gaps), faults)

    return Ask(
        [
            "Points from the parts, in the text's order:",
            numbered(shown),
            f"{brief.assignment()}\nWrite in {brief.language}.",
            again.text(shown),
            brief.correction(),
        ],
        conclude,
        again.form(),
    )


def _has_nothing_to_add(brief: Brief) -> bool:
    """One result in this role's own sections, unless the team has made a step of reworking it."""
    card, team = brief.card, brief.cast.team
    done = [need for need in brief.needs if need.state != State.FAILED]
    if len(done) > 1 or card.comments:
        return False
    own_step = any((step.id, step.role) == (card.step, card.role) for step in team.steps)
    return not own_step and team.role(done[0].role).sections == brief.role.sections


def _size(note: Note | None) -> int:
    points = note.confirmed() if note else ()
    return sum(estimate_tokens(sections.line(point)) + NUMBER_TOKENS for _, point in points)


def _merge(brief: Brief, item: Point, sound: list[Point]) -> Point:
    cited = [sound[line] for line in item.own_spans]
    spans = in_order(span for point in cited for span in point.spans)
    kept = best_support(item.text, brief.source.quotes(spans), MOST_SPANS) if spans else []
    origins = sorted({origin for point in cited for origin in point.origins})
    return replace(item, spans=[spans[index] for index in kept], origins=origins)


def _contradiction(card: Card, pair: list[Point], comment: str) -> Comment:
    text = f'"{pair[0].text}" contradicts "{pair[1].text}": {comment}'
    return Comment(card.role, text, blames=sorted({point.origins[0] for point in pair}))


KIND = RoleKind(Kind.AGGREGATOR, reply_form, prepare)
