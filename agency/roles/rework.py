"""A further round. Where only some points are at fault, only those are written again."""

from collections import Counter
from collections.abc import Iterator, Sequence

from agency.checks import best_support, unsupported
from agency.flow.notes import Cite, Point
from agency.roles import sections
from agency.roles.brief import Brief
from agency.roles.forms import Form, form
from agency.teams.parts import CODE

CLOSEST_LINES, NEIGHBOURS = 4, 2
_ALL = "Write it all again, and keep what is sound."
_SOME = "The others are kept. Write only the items marked FIX again."


class Rework:
    def __init__(self, brief: Brief) -> None:
        card = brief.card
        self._brief = brief
        self._draft = card.result.points if card.result else []
        faulty = {comment.point for comment in card.comments}
        # With tools, a rework may start from other passages altogether.
        in_part = None not in faulty and not brief.cast.team.may_use_tools(card.role)
        self._faulty = {index for index in faulty if index is not None and in_part}

    def form(self) -> Form | None:
        """For the replacements alone, if that is all that is wanted."""
        if not self._faulty:
            return None
        brief = self._brief
        wanted = Counter(self._draft[index].section for index in self._faulty)
        sound = Counter(point.section for point in self._draft if not point.doubt) - wanted
        fields, narrowed = sections.fields(brief.cast.team, brief.card.role), {}
        for name in filter(wanted.get, fields):
            least = min(max(brief.cast.team.sections[name].least - sound[name], 0), wanted[name])
            fields[name] |= {"minItems": least}
            narrowed[name] = fields[name] | {"maxItems": wanted[name]}
        counts = [f"{name}: {wanted[name]} corrected item(s) at most." for name in wanted]
        asked = form(brief.role, narrowed, counts)
        taken = form(brief.role, {name: fields[name] for name in narrowed}, [])
        # With the role's own schema, this call extends the first. Other sections are then dropped.
        usual = brief.cast.setup.schemas.get(brief.card.role)
        narrows = brief.cast.narrows_freely(brief.card) or not usual
        return Form(taken.schema, asked.text, asked.schema if narrows else usual)

    def spans(self) -> Sequence[int]:
        """A worker's text, or where that is far shorter, the lines that bear on the faulty points.

        Those are the lines that they cite and those closest to them, each with its neighbours.
        """
        brief, whole = self._brief, self._brief.spans
        faulty = [self._draft[index] for index in self._faulty]
        # Earlier results refer to lines by their numbers in the whole text.
        if not faulty or brief.needs or not all(point.own_spans for point in faulty):
            return whole
        lines = brief.source.quotes(whole)
        centres = {span for point in faulty for span in point.own_spans}
        centres.update(whole[n] for p in faulty for n in best_support(p.text, lines, CLOSEST_LINES))
        near = {span + step for span in centres for step in range(-NEIGHBOURS, NEIGHBOURS + 1)}
        if any(brief.cast.team.sections[point.section].style == "paragraph" for point in faulty):
            near.update(span for point in self._draft for span in point.own_spans)
        kept = [span for span in whole if span in near]
        saves_half = 2 * sum(map(brief.source.size_of, kept)) < brief.source.size(whole)
        return kept if saves_half else whole

    def whole(self, written: list[Point], saw_all: bool = True) -> list[Point]:
        """The draft, with what was written in the place of its faulty points."""
        if not self._faulty:
            return written
        points: list[Point] = []
        for name in self._brief.role.sections:
            old = {i: p for i, p in enumerate(self._draft) if p.section == name and not p.doubt}
            new = [point for point in written if point.section == name]
            if saw_all and len(new) > max(len(old.keys() & self._faulty), len(old) - 1):
                points += new  # It wrote the whole section after all.
                continue
            said = {_said(point) for i, point in old.items() if i not in self._faulty}
            said.update(map(_said, points))
            fresh = (point for point in new if _said(point) not in said)
            points += filter(
                None, (next(fresh, None) if i in self._faulty else old[i] for i in old)
            )
        return points

    def text(self, shown: Sequence[str], cites: Sequence[Cite] | None = None) -> str:
        """The last draft with the comments on it. A worker gives what its lines stand for."""
        card = self._brief.card
        if not card.comments:
            return ""
        numbers = {cite: number for number, cite in enumerate(cites or (), 1)}
        lines = [f"This is round {card.round}. Your last draft:"]
        for index, point in enumerate(self._draft):
            if cites is None and point.doubt:
                continue  # A merge only carries these along.
            cited = [numbers[span] for span in point.spans if span in numbers]
            places = f" (from line {', '.join(map(str, cited))})" * bool(cited)
            lines.append(f"- {point.section}{places}: {sections.line(point)}")
            for comment in card.comments:
                if comment.point == index:
                    hints = self._hints(point, shown, cited) if comment.by == CODE else []
                    lines.append(" ".join(["  FIX:", comment.text, *hints]))
        lines += [f"FIX: {each.text}" for each in card.comments if each.point is None]
        lines.append(
            f"{_SOME if self._faulty else _ALL} "
            "Correct each item marked FIX, cite the lines that bear it out, or leave it out."
        )
        return "\n".join(lines)

    def _hints(self, point: Point, shown: Sequence[str], cited: list[int]) -> Iterator[str]:
        """For each fact that the point's spans lack, the nearest line that has it."""
        for fact in unsupported(point.text, self._brief.source.quotes(point.spans)):
            if numbers := [number for number, line in enumerate(shown, 1) if fact in line]:
                nearest = min(numbers, key=lambda number: abs(number - min(cited, default=0)))
                yield f'Line {nearest} has "{fact}".'


def _said(point: Point) -> tuple[object, ...]:
    """Equal for a repeat. The same edit may be needed in several lines."""
    return sections.line(point), *(point.spans[:1] if sections.OLD in (point.details or {}) else ())
