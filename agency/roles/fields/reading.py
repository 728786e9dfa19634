"""From a model's reply to points, each with what code found wrong with it."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from agency.checks import unsupported
from agency.checks.values import Verdict
from agency.flow.notes import Point
from agency.roles.anchoring import Lines
from agency.roles.fields import record, verdicts
from agency.roles.fields.evidence import Evidence
from agency.roles.fields.record import Status, Tree, flagged, identity, value_point
from agency.roles.source import Source
from agency.teams.field_tree import Field, Sort

_PUNCTUATION = r"[^\w$¢-¥₠-₿＄￡￥%％‰°]*"
"""But for the signs of currencies and units, which can be a whole answer."""
_NOTHING = re.compile(
    rf"{_PUNCTUATION}(?:null|none|n/?a|unknown|not (?:given|specified|stated|provided|mentioned"
    rf"|available|found)|无|未知|未提及|未提供|不详)?{_PUNCTUATION}",
    re.IGNORECASE,
)
_CHOICE = re.compile(r"\b(?:or|such as|e\.g|for example|like)\b|还是|或|例如|比如", re.IGNORECASE)


class Reading:
    def __init__(self, source: Source, shown: Sequence[int]) -> None:
        self._source = source
        self._shown = shown
        self._evidence = Evidence(source.document, shown)

    def tree(self, field: Field, given: Any) -> Tree:
        if given is None:
            return None
        if field.item:
            items = filter(None, (self.tree(field.item, each) for each in given))
            return self._without_echoes(field.item, items) or None
        if field.fields:
            branches = {name: self.tree(each, given[name]) for name, each in field.fields.items()}
            return {name: branch for name, branch in branches.items() if branch} or None
        return self._point(field, given["value"], self._spans(given["cites"]))

    def rival(self, field: Field, given: dict[str, Any]) -> Point | None:
        """A second value that the model reports, if the text does have it."""
        written, cited = given["value"], self._spans(given["cites"])
        if field.is_literal:
            value = self._evidence.typed(field, written)
        else:
            options = [True, False] if field.sort == Sort.BOOLEAN else field.choices
            value = next((o for o in options if identity(str(o)) == identity(written)), None)
        point = self._point(field, value, cited)
        return point if point and record.status(point) != Status.UNCONFIRMED else None

    def _spans(self, cites: list[int]) -> list[int]:
        return sorted({self._shown[int(n) - 1] for n in cites if n <= len(self._shown)})

    def _point(self, field: Field, value: Any, cited: list[int]) -> Point | None:
        if value is None:
            return None
        if isinstance(value, str) and not field.choices:
            value = " ".join(value.split())
            if _NOTHING.fullmatch(value) and not self._is_written(field, value, cited):
                return None
        point = (self._literal if field.is_literal else self._judged)(field, value, cited)
        point = verdicts.fitted(field, point)
        if not point.doubt and any(map(self._source.is_unsure, point.spans)):
            return flagged(point, Status.UNSURE, "It stands in a scan that may be misread.")
        return point

    def _is_written(self, field: Field, value: str, cited: list[int]) -> bool:
        """Whether a word such as "None" is the document's own answer."""
        return field.sort == Sort.TEXT and any(
            value and re.search(rf"[:：|] ?{re.escape(value)}(?!\w)", line)
            for line in self._source.quotes(cited)
        )

    def _literal(self, field: Field, value: Any, cited: list[int]) -> Point:
        if field.sort == Sort.DATE:
            value = self._evidence.typed(field, value) or value
        finding, spans, hint = self._evidence.locate(field, value, cited)
        if not finding and isinstance(value, str) and value.endswith((".", "。")):
            return self._literal(field, value.rstrip(".。"), cited)
        if not finding:
            if not hint and (there := self._evidence.anywhere(field, value, cited)).finding:
                hint = f'Another line has "{there.finding.original}".'
            doubt = f"It is not in the passage cited. {hint}".strip()
            return flagged(value_point("", value, cited), Status.UNCONFIRMED, doubt)
        # The span before may hold the value's label, which the reviewer needs.
        label = [span for span in cited if span == spans[0] - 1 and spans[0] in cited]
        point = value_point("", value, label + spans, finding.original)
        if field.sort == Sort.TEXT and _repeats(value, field.description):
            return flagged(point, Status.UNCONFIRMED, "It only repeats words of the question.")
        if finding.verdict == Verdict.AMBIGUOUS:
            doubt = f'"{finding.original}" can be read in two ways, and nothing shows which.'
            return flagged(point, Status.AMBIGUOUS, doubt)
        return point

    def _judged(self, field: Field, value: Any, cited: list[int]) -> Point:
        if field.sort == Sort.SUMMARY:
            lines = Lines(self._source.quotes(self._shown))
            anchored = lines.anchor(value, [self._shown.index(span) for span in cited])
            cited = [self._shown[line] for line in anchored]
        point = value_point("", value, cited)
        return supported(point, self._source) if field.sort == Sort.SUMMARY else point

    def _without_echoes(self, item: Field, items: Iterator[Tree]) -> list[Tree]:
        """An equal row or number is kept only as often as its own spans repeat it."""
        kept: list[Tree] = []
        seen: dict[Any, int] = {}
        may_repeat = not item.is_leaf or item.sort in (Sort.NUMBER, Sort.INTEGER)
        for each in items:
            points = list(record.flattened(each))
            key = tuple(
                (p.section, identity(record.value_of(p)), may_repeat and tuple(p.spans))
                for p in points
            )
            seen[key] = seen.get(key, 0) + 1
            counts = (
                self._evidence.occurrences(record.details(p)["original"], p.own_spans)
                for p in points
                if record.details(p)["original"]
            )
            if seen[key] == 1 or (may_repeat and seen[key] <= min(counts, default=1)):
                kept.append(each)
        return kept


def _repeats(value: str, description: str) -> bool:
    """Whether a question already holds its supposed answer, and is not a choice between some."""
    question, bounded = description.strip(), rf"(?<![a-z0-9]){re.escape(value)}(?![a-z0-9])"
    is_open = question.endswith(("?", "？")) and not _CHOICE.search(question)
    return is_open and bool(re.search(bounded, question, re.IGNORECASE))


def supported(point: Point, source: Source) -> Point:
    """A summary is checked as a digest's point is."""
    if lost := unsupported(point.text, source.quotes(point.spans)):
        facts = ", ".join(map(record.shown, lost))
        return flagged(point, Status.UNCONFIRMED, f"The passage cited lacks {facts}.")
    return point
