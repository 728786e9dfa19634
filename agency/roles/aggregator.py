"""The aggregator: merge results. It cites their points, and code carries the spans upwards."""

from dataclasses import replace
from typing import Any

from agency.checks import best_support
from agency.flow import plans
from agency.flow.cards import Card, State
from agency.flow.notes import Comment, Note, Point
from agency.flow.outcomes import Failed, Forwarded, Outcome, Split, Wrote
from agency.models.tokens import estimate_tokens
from agency.roles import writing
from agency.roles.brief import Ask, Brief, one_line, why
from agency.roles.source import NUMBER_TOKENS, numbered

MOST_SPANS = 6


def prepare(brief: Brief) -> Ask | Outcome:
    card, team, needs = brief.card, brief.cast.team, brief.needs
    results = {n.id: n.result for n in needs if n.result and n.state != State.FAILED}
    if not results:
        return Failed(needs[0].code or "failed", needs[0].reason or "")

    sizes = [_size(results.get(need.id)) for need in needs]
    groups = plans.merge_groups(sizes, brief.cast.room(card).first_draft, team.limits.fan_in)
    if len(groups) > 1:
        return Split(groups)

    points = [replace(p, origins=[id]) for id, note in results.items() for p in note.points]
    sound = [point for point in points if not point.doubt]
    doubted = [point for point in points if point.doubt]
    gaps = [gap for note in results.values() for gap in note.gaps]
    gaps += [_gap(brief, need) for need in needs if need.id not in results]
    if not sound or (len(results) == 1 and not card.comments):
        return Forwarded(Note(points, next(iter(results.values())).why, gaps=gaps))
    shown = [point.text for point in sound]

    def conclude(reply: dict[str, Any]) -> Outcome:
        merged = [
            _merge(brief, section, text, [sound[line] for line in lines])
            for section, text, lines in writing.items(team, reply, shown)
        ]
        faults = writing.faults(brief, merged, shown)
        for contradiction in reply["contradictions"]:
            pair = [sound[int(n) - 1] for n in set(contradiction["cites"]) if n <= len(sound)]
            if len({point.text for point in pair}) == 2:
                faults.append(_contradiction(card, pair, one_line(contradiction["comment"])))
        return Wrote(Note(merged + doubted, why(reply), gaps=gaps), faults)

    return Ask(
        [
            "Points from the parts, in the text's order:",
            numbered(shown),
            f"{brief.assignment()}\nWrite in {brief.language}.",
            writing.rework(brief, shown),
            brief.correction(),
        ],
        conclude,
    )


def _size(note: Note | None) -> int:
    points = note.confirmed() if note else ()
    return sum(estimate_tokens(point.text) + NUMBER_TOKENS for _, point in points)


def _merge(brief: Brief, section: str, text: str, cited: list[Point]) -> Point:
    spans = sorted({span for point in cited for span in point.spans})
    kept = best_support(text, brief.source.quotes(spans), MOST_SPANS) if spans else []
    origins = sorted({origin for point in cited for origin in point.origins})
    return Point(section, text, [spans[index] for index in kept], origins)


def _contradiction(card: Card, pair: list[Point], comment: str) -> Comment:
    text = f'"{pair[0].text}" contradicts "{pair[1].text}": {comment}'
    return Comment(card.role, text, blames=sorted({point.origins[0] for point in pair}))


def _gap(brief: Brief, need: Card) -> str:
    spans = brief.source.document.spans
    first, last = spans[need.first_span], spans[need.end_span - 1]
    place = (
        f"Pages {first.page} to {last.page}"
        if first.page and last.page
        else f"Characters {first.start} to {last.end}"
    )
    return f"{place} are not covered ({need.name}, step {need.step}): {need.reason}"
