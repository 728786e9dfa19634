"""A case that changed, in words."""

from collections.abc import Iterator

from agency.quality.regress.judging import FIELD, Check
from agency.quality.regress.reports import Changed

LONGEST_OUTPUT = 400


def change_lines(change: Changed) -> Iterator[str]:
    before, after = change.before, change.after
    counts = (
        f" right {before.right} of {before.repeats} times before, "
        f"and {after.right} of {after.repeats} now."
    )
    # A case that is wrong either way can still lose a field.
    has_moved = (before.right, before.repeats) != (after.right, after.repeats)
    yield f"{change.case} is {change.direction}:{counts * has_moved}"
    old, new = before.example, after.example
    if old.status != new.status:
        yield f"  status: {old.status} -> {new.status}"
    moved = [(a, b) for a, b in zip(old.checks, new.checks, strict=False) if a.passed != b.passed]
    yield from (f"  {a.name}: {_outcome(a)} -> {_outcome(b)}" for a, b in moved)
    if old.status != new.status or not all(a.name.startswith(FIELD) for a, _ in moved):
        yield f"  before: {_clipped(old.output)}"
        yield f"  after:  {_clipped(new.output)}"
    if new.card:
        yield f"  Its story: agency trace {new.card}"


def _outcome(check: Check) -> str:
    verdict = "right" if check.passed else "wrong"
    return f"{_clipped(check.got)} ({verdict})" if check.got else verdict


def _clipped(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= LONGEST_OUTPUT else f"{line[:LONGEST_OUTPUT]}..."
