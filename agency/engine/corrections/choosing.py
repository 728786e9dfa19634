"""Which of the corrections to a text hold for one input, and on which of its cards."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from agency.engine.corrections.shapes import Shape, shape_of
from agency.flow.cards import Card
from agency.flow.corrections import Correction
from agency.flow.notes import Note, Passage, Point
from agency.roles.fields import record
from agency.store.reruns.corrections import Found
from agency.teams.team import Team

MISFIT = "it does not fit the field as it now is"
QUOTE_GONE = "a passage that it cites has changed"


class Taken(NamedTuple):
    """One part of a result, as a human left it."""

    source: Found
    note: Note
    points: list[Point]


class Choice:
    def __init__(
        self,
        team: Team,
        goal: str,
        own: Sequence[Card],
        found: Sequence[Found],
        still_stands: Callable[[Passage], bool],
    ) -> None:
        """`found` is oldest first. The input's own answers only hide those that they overrule."""
        self.goal, self.cards, self._still_stands = goal, own, still_stands
        self.shapes = {card.id: shape_of(team, card) for card in own}
        self.final = next(card for card in own if card.final)
        shape = self.shapes[self.final.id]
        current = _not_withdrawn([f for f in found if not f.is_own or f.card in self.shapes])
        self.found = [_with_rework(shape, each) for each in current]
        self.usable = [f for f in self.found if f.same_text and f.answer.goal == goal]
        self.refused: dict[tuple[Found, str], str] = {}
        """Why a part could not be taken from a correction."""
        feeding = [each for each in self.usable if each.answer.reach != "step"]
        self.result = self._latest(shape, feeding, lambda each: _for_the_result(shape, each))
        """The parts that are settled for the whole document, whatever its cards make of them."""

    def taken(self, card: Card) -> dict[str, Taken]:
        """The parts of the card's result that are to be a human's."""
        shape = self.shapes[card.id]
        if card.final:
            taken = {part: _doubted_here(each, True) for part, each in self.result.items()}
        else:
            same_work = [each for each in self.usable if each.answer.is_of(card)]
            taken = self._latest(shape, same_work, lambda each: each.answer.note)
        for part in () if card.final else self.settled(card):
            if not card.needs_human or self.result[part].source.is_own:
                taken.pop(part, None)
            elif shape.root:
                taken[part] = _doubted_here(self._share(card, part, taken.get(part)), False)
        return {part: each for part, each in taken.items() if not each.source.is_own}

    def settled(self, card: Card) -> list[str]:
        """The card's parts that need not reach the result through its dependants."""
        own, final = self.shapes[card.id].meanings, self.shapes[self.final.id].meanings
        return [part for part in self.result if own.get(part) == final[part]]

    def approval(self, card: Card, note: Note | None) -> Found | None:
        """An answer to the whole card that accepted just what this note says."""
        shape = self.shapes[card.id]

        def accepts(answer: Correction) -> bool:
            if not answer.is_whole or answer.sends_back or not answer.is_of(card):
                return False
            if not ((seen := answer.note) and note):
                return not (seen or note) and answer.reason == card.reason
            return (
                all(shape.means_the_same(part, answer.meanings) for part in shape.meanings)
                and shape.claims(note) == shape.claims(seen)
                and len(note.gaps) <= len(seen.gaps)
            )

        return next((f for f in reversed(self.usable) if not f.is_own and accepts(f.answer)), None)

    def _latest(
        self, shape: Shape, among: Sequence[Found], note_of: Callable[[Found], Note | None]
    ) -> dict[str, Taken]:
        taken = {}
        for part in shape.meanings:
            alike = (f for f in reversed(among) if shape.means_the_same(part, f.answer.meanings))
            latest = next((each for each in alike if part in each.answer.parts), None)
            if not (latest and (note := note_of(latest))):
                continue
            points = shape.points(note, part)
            if not shape.fits(points):
                self.refused[latest, part] = MISFIT
            elif not all(map(self._still_stands, record.passages(points))):
                self.refused[latest, part] = QUOTE_GONE
            else:
                taken[part] = Taken(latest, note, points)
        return taken

    def _share(self, card: Card, part: str, same_work: Taken | None) -> Taken:
        """What an earlier card shows of a settled field, so that it asks nobody about it again."""
        settled = self.result[part]
        is_a_share = (card.first_span, card.end_span) != (
            self.final.first_span,
            self.final.end_span,
        )
        if same_work and (is_a_share or same_work.source is settled.source):
            return same_work
        if is_a_share:
            own = self.shapes[card.id].points(card.result, part)
            return settled._replace(points=[point for point in own if not point.doubt])
        return settled


def _not_withdrawn(found: list[Found]) -> list[Found]:
    kept: list[Found] = []
    for each in found:
        about = each.same_text, each.answer.goal
        kept = [
            earlier
            for earlier in kept
            if (earlier.same_text, earlier.answer.goal) != about
            or not each.answer.withdraws(earlier.answer)
        ] + [each]
    return kept


def _with_rework(shape: Shape, found: Found) -> Found:
    """Once a rejection has led to a done result, what it changed counts as corrected."""
    answer = found.answer
    if not (answer.sends_back and answer.note and found.is_done) or found.is_own:
        return found
    parts = shape.corrected(answer.note, found.delivered)
    answer = replace(answer, note=found.delivered, parts=parts, final=True, reach="result")
    return replace(found, answer=answer)


def _for_the_result(shape: Shape, found: Found) -> Note | None:
    """A correction to an earlier card is best read from the result that it led to.

    A note must be done for that, since it does not show what still stands against its parts.
    """
    answer = found.answer
    if not (answer.final or found.is_own) and found.delivered and (shape.root or found.is_done):
        return found.delivered
    return answer.note if answer.reach == "result" else None


def _doubted_here(taken: Taken, here: bool) -> Taken:
    """The doubts that a human left in a settled list wait on the final card alone."""
    points = [
        record.marked(point, carried=not here) if point.doubt and record.is_value(point) else point
        for point in taken.points
    ]
    return taken._replace(points=points)
