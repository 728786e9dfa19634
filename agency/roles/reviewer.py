"""The reviewer: judge points against the spans that they cite, and say what to change."""

from bisect import bisect_right
from typing import Any

from agency.flow.notes import Comment, Point
from agency.flow.outcomes import Malformed, Outcome, Reviewed
from agency.models.tokens import estimate_tokens
from agency.roles.brief import Ask, Brief, one_line, why

MOST_HEADINGS = 10
LABEL_TOKENS = 20


def prepare(brief: Brief) -> Ask | Outcome:
    card = brief.card
    assert card.result
    waiting = [(index, p) for index, p in card.result.confirmed() if index >= card.reviewed]
    taken = _fitting(brief, waiting)
    upto = waiting[len(taken)][0] if len(taken) < len(waiting) else len(card.result.points)
    spans = sorted({span for _, point in taken for span in point.spans})
    numbers = {span: number for number, span in enumerate(spans, 1)}
    points = [
        f"Point {number} ({point.section}, cites {[numbers[span] for span in point.spans]}): "
        + point.text
        for number, (_, point) in enumerate(taken, 1)
    ]
    if len(taken) < len(card.result.confirmed()):
        coverage = "These are only some of the points, so do not judge what is missing."
    else:
        coverage = _uncited_sections(brief, spans)

    def conclude(reply: dict[str, Any]) -> Outcome:
        if reply["verdict"] == "pass":
            return Reviewed([], why(reply), upto)
        issues = [issue for issue in reply["issues"] if issue["change"].strip()]
        if not issues:
            return Malformed('A "rework" verdict needs an issue that says what to change.')
        if any(issue["point"] > len(taken) for issue in issues):
            return Malformed(f'"point" must be from 0 to {len(taken)}.')
        return Reviewed([_comment(brief, issue, taken) for issue in issues], why(reply), upto)

    return Ask(
        [
            "Cited spans:",
            spans,
            "\n".join(["Work under review:", *points]),
            coverage,
            f"{brief.assignment()}\nThe work should be in {brief.language}.",
            brief.correction(),
        ],
        conclude,
    )


def _fitting(brief: Brief, points: list[tuple[int, Point]]) -> list[tuple[int, Point]]:
    """As many points as fit one call with their spans, and at least one."""
    room = brief.cast.room(brief.card).prompt
    seen: set[int] = set()
    for count, (_, point) in enumerate(points):
        room -= estimate_tokens(point.text) + LABEL_TOKENS
        room -= sum(brief.source.sizes[span] for span in point.spans if span not in seen)
        seen.update(point.spans)
        if room < 0:
            return points[: max(count, 1)]
    return points


def _uncited_sections(brief: Brief, cited: list[int]) -> str:
    """Lets the reviewer judge what is missing without reading the whole text."""
    card, headings = brief.card, brief.source.document.headings
    covered = {bisect_right(headings, span) - 1 for span in cited}
    own = range(
        bisect_right(headings, card.first_span - 1), bisect_right(headings, card.end_span - 1)
    )
    titles = [brief.source.opening(headings[index]) for index in own if index not in covered]
    # In a text of many sections, most are bound to go uncited.
    if not 0 < len(titles) <= MOST_HEADINGS:
        return ""
    return f"Sections that no point cites: {'; '.join(titles)}"


def _comment(brief: Brief, issue: dict[str, Any], taken: list[tuple[int, Point]]) -> Comment:
    by, text = brief.card.turn, f"{issue['aspect'].capitalize()}: {one_line(issue['change'])}"
    if not issue["point"]:
        return Comment(by, text)
    index, point = taken[int(issue["point"]) - 1]
    if issue["aspect"] == "missing":
        return Comment(by, text)  # The point itself is not in doubt.
    if issue["aspect"] not in ("accuracy", "logic", "contradiction"):
        return Comment(by, text, index)
    # A merge that copied the point word for word is not the one that got it wrong.
    authors = [
        need.id
        for need in brief.needs
        if need.id in point.origins
        and need.result
        and any(original.text == point.text for original in need.result.points)
    ]
    return Comment(by, f'{text} (on "{point.text}")' if authors else text, index, authors)
