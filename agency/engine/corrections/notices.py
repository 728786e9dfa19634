"""What a result's warnings say of the corrections that were carried over, and of the others."""

from collections.abc import Mapping

from agency.engine.corrections.choosing import Choice, Taken
from agency.engine.corrections.shapes import item_of
from agency.flow.corrections import Correction
from agency.roles.fields import record
from agency.store.reruns.carryovers import Notices
from agency.store.reruns.corrections import Found

_DID = {"approve": "approved", "edit": "edited", "reject": "rejected"}


def notices(choice: Choice, taken: Mapping[int, dict[str, Taken]]) -> Notices:
    """`taken` is by card."""
    used = {(each.source, part) for parts in taken.values() for part, each in parts.items()}
    carried: dict[str, str] = {}
    other: dict[str, str] = {}
    failed: dict[str, str] = {}
    for found in choice.found:
        answer = found.answer
        for part in answer.parts:
            key = item_of(part)
            if found.is_own:
                carried.pop(key, None)
                other.pop(key, None)
                failed.pop(key, None)
            elif (found, part) in used:
                carried[key] = f"Carried over from {answer.job}: {answer.by} {deed(answer, key)}."
            elif cause := _other_cause(choice, found, part):
                other[key] = _left_out(answer, key, cause)
            elif cause := _failure(choice, found, part):
                failed[key] = _left_out(answer, key, cause)
    # Each text, goal and meaning has corrections of its own.
    return Notices(carried, {key: other[key] for key in other if key not in carried} | failed)


def deed(answer: Correction, key: str) -> str:
    if answer.sends_back:
        return f"had {named(answer, key)} done again"
    return f"{_DID[answer.verdict]} {named(answer, key)}"


def named(answer: Correction, key: str) -> str:
    return record.label(key) or ("the result" if answer.is_whole else "a point")


def _other_cause(choice: Choice, found: Found, part: str) -> str | None:
    """Why the correction is about something else than this input's result."""
    shapes = [shape for shape in choice.shapes.values() if part in shape.meanings]
    if not shapes:
        return None  # Nobody asks for it any more.
    if not found.same_text:
        return "the document has changed"
    if found.answer.goal != choice.goal:
        return "the goal differs"
    if not any(shape.means_the_same(part, found.answer.meanings) for shape in shapes):
        return f"the {'field' if item_of(part) else 'section'} has changed"
    return None


def _failure(choice: Choice, found: Found, part: str) -> str | None:
    if cause := choice.refused.get((found, part)):
        return cause
    is_asked = any(part in each.meanings for each in choice.shapes.values())
    has_a_place = part in choice.result or any(map(found.answer.is_of, choice.cards))
    return "the work was divided differently" if is_asked and not has_a_place else None


def _left_out(answer: Correction, key: str, cause: str) -> str:
    return f"Not carried over from {answer.job}, as {cause}: {answer.by} {deed(answer, key)}."
