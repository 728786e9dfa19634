"""What follows from the values that a card holds: its note, and the next turn."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from agency.flow.notes import Cite, Comment, Note, Point
from agency.flow.outcomes import Forwarded, Wrote
from agency.roles.brief import Brief
from agency.roles.fields import record
from agency.roles.fields.record import Status, Tree, flagged, value_of
from agency.teams.field_schema import Schema
from agency.teams.field_tree import Field, Sort, field_tree
from agency.teams.parts import CODE
from agency.teams.pointers import inside

UNREVIEWED = "The reviewer has not seen it."
QUESTION = (
    "Is each value what its field asks for? An expiry date is no signing date, and a subtotal is "
    "no total. Fields that are not listed are dealt with elsewhere: do not ask for them."
)


def fitted(field: Field, point: Point) -> Point:
    if point.doubt or value_of(point) is None:
        return point
    if misfit := field.misfit(value_of(point)):
        return flagged(point, Status.UNCONFIRMED, f"It does not fit the field: {misfit}.")
    return point if point.spans else flagged(point, Status.UNCONFIRMED, "It cites no line.")


def within_schema(root: Field, points: Sequence[Point]) -> list[Point]:
    """The points, with a doubt on each that the schema has no place for."""
    tree = record.grown(root, points)
    extra = {
        point.section: f"The list may have only {most} items."
        for pointer, field, items in _lists(root, tree)
        if (most := field.schema.get("maxItems")) is not None
        for index in range(most, len(items))
        for point in record.flattened(items[index], inside(pointer, index))
    }
    return [
        record.marked(flagged(point, Status.UNCONFIRMED, extra[point.section]), carried=False)
        if point.section in extra and not point.doubt
        else fitted(root.at(point.section), point)
        for point in record.flattened(tree)
    ]


def note(root: Field, points: Sequence[Point], why: str, is_whole: bool = True) -> Note:
    """A doubt is an objection on the card where it arose, and not on those that pass it on."""
    points = within_schema(root, points)
    objections = [objection(p) for p in points if p.doubt and not record.is_carried(p)]
    objections += [
        f"{record.label(pointer)} has fewer than {least} items."
        for pointer, field, items in _lists(root, record.grown(root, points))
        if is_whole and len(items) < (least := field.schema.get("minItems", 0))
    ]
    return Note(points, why, objections)


def objection(point: Point) -> str:
    return f"{record.label(point.section)} = {record.shown(value_of(point))}: {point.doubt}"


def for_review(schema: Schema, point: Point) -> str:
    path = field_tree(schema).path(point.section)
    about = [field.description for field in reversed(path)]
    if choices := path[-1].choices:
        about.append(f"one of {', '.join(map(record.shown, choices))}")
    elif path[-1].sort == Sort.SUMMARY:
        about.append("a summary")
    return record.line(point, "; ".join(filter(None, about)))


def outcome(brief: Brief, written: Note) -> Wrote | Forwarded:
    """Faults go back to the author while that may help. Then the reviewer sees the other values."""
    card, written = brief.card, _with_added_checks(brief, written)
    own = [(index, p) for index, p in enumerate(written.points) if not record.is_carried(p)]
    faulty = [(index, p) for index, p in own if record.status(p) == Status.UNCONFIRMED]
    told = {(p.section, p.text, p.doubt) for p in card.result.points} if card.result else set()
    has_news = any((p.section, p.text, p.doubt) not in told for _, p in faulty)
    if has_news and card.round < brief.cast.team.limits.rounds:
        # If this draft should be kept as the best, nothing in it counts as confirmed.
        points = [
            p if p.doubt or record.is_carried(p) else replace(p, doubt=UNREVIEWED)
            for p in written.points
        ]
        faults = [Comment(CODE, str(point.doubt), index) for index, point in faulty]
        return Wrote(replace(written, points=points), faults)
    if written.confirmed() and all(point.doubt for _, point in own):
        return Forwarded(written)
    return Wrote(written, [])


def _with_added_checks(brief: Brief, written: Note) -> Note:
    if not brief.role.checks:
        return written
    points, objections = list(written.points), list(written.objections)
    for index, point in written.confirmed():
        faults = brief.added_faults(point.text, brief.source.quotes(point.spans))
        if not record.is_carried(point) and (doubt := " ".join(faults)):
            points[index] = flagged(point, Status.UNCONFIRMED, doubt)
            objections.append(objection(points[index]))
    return replace(written, points=points, objections=objections)


def rework(brief: Brief, cites: Sequence[Cite]) -> str:
    """The last draft with the comments on it. `cites` are what the numbered lines stand for."""
    card = brief.card
    if not card.comments:
        return ""
    numbers = {cite: number for number, cite in enumerate(cites, 1)}
    lines = [f"This is round {card.round}. Your last draft:"]
    for index, point in enumerate(card.result.points if card.result else ()):
        if not record.is_carried(point):
            cited = [numbers[span] for span in point.spans if span in numbers]
            lines.append(f"- {record.line(point)}{f' (cites {cited})' * bool(cited)}")
            lines += [f"  FIX: {each.text}" for each in card.comments if each.point == index]
    lines += [f"FIX: {each.text}" for each in card.comments if each.point is None]
    lines.append(
        "Give all the fields again. Keep what is sound. Correct each value marked FIX, "
        "or make it null if the text does not give it."
    )
    return "\n".join(lines)


def _lists(field: Field, tree: Tree, pointer: str = "") -> Iterator[tuple[str, Field, list[Tree]]]:
    if isinstance(tree, dict):
        for name, branch in tree.items():
            yield from _lists(field.fields[name], branch, inside(pointer, name))
    elif isinstance(tree, list) and field.item:
        yield pointer, field, tree
        for index, branch in enumerate(tree):
            yield from _lists(field.item, branch, inside(pointer, index))
