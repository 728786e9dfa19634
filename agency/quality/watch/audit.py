"""A random sample of a job's done rows, a human's verdicts on them, and the error rate."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC

from sqlalchemy import Connection

from agency.errors import AgencyError
from agency.jobs.intervals import Range, share
from agency.jobs.output import results
from agency.jobs.output.results import Result
from agency.store import inputs
from agency.store.jobs import Job
from agency.store.quality import audits, metrics
from agency.store.quality.audits import Drawn
from agency.store.quality.metrics import Tally

USUAL_SIZE = 30


@dataclass(frozen=True)
class Report:
    sample: int
    judged: int
    wrong: int
    error_rate: float | None
    interval: Range | None


def draw(db: Connection, job: Job, size: int | None, seed: str | None) -> list[Drawn]:
    """The sample, grown to `size`. Rows that were drawn before stay in it."""
    audits.lock(db, job.id)
    earlier = audits.drawn(db, job.id)
    size = size or len(earlier) or USUAL_SIZE
    if size <= len(earlier):
        return earlier
    known = {row.input_id for row in earlier}
    candidates = inputs.draw(db, job.id, job.id if seed is None else seed, size)
    fresh = [each.id for each in candidates if each.id not in known][: size - len(earlier)]
    if not (earlier or fresh):
        raise AgencyError(f"{job.id} has no done row to audit. See: agency status {job.id}")
    audits.add(db, job.id, fresh, after=len(earlier))
    return audits.drawn(db, job.id)


def results_of(db: Connection, job: Job, rows: Sequence[Drawn]) -> dict[int, Result]:
    """By input id."""
    found = results.load(db, job, inputs.load(db, [row.input_id for row in rows]))
    return {result.input.id: result for result in found}


def judge(
    db: Connection, job: Job, verdicts: Sequence[tuple[str, bool]], author: str
) -> list[Drawn]:
    """Each verdict names a row by its number or its input, and replaces any earlier one."""
    audits.lock(db, job.id)
    rows = audits.drawn(db, job.id)
    named = {row.name: row for row in rows} | {str(row.number): row for row in rows}
    given: dict[Drawn, bool] = {}
    for name, is_right in verdicts:
        if name not in named:
            raise AgencyError(
                f"{name!r} is not in the sample. Give a number from 1 to {len(rows)}, or the name "
                f"of an input, as `agency audit {job.id}` shows them."
            )
        if given.setdefault(named[name], is_right) != is_right:
            raise AgencyError(f"Row {name} is given as both right and wrong. Choose one.")
    for row, is_right in given.items():
        audits.judge(db, job.id, row.number, is_right, author)
        key = job.arm(row.canary).setup.key
        metrics.append(db, Tally(key, Counter(audited=1, wrong=int(not is_right))))
        if row.at:
            undone = Tally(key, Counter(audited=-1, wrong=-int(not row.is_right)))
            metrics.append(db, undone, row.at.astimezone(UTC).date())
    return audits.drawn(db, job.id)


def report(rows: Sequence[Drawn]) -> Report:
    verdicts = [row.is_right for row in rows if row.is_right is not None]
    judged, wrong = len(verdicts), verdicts.count(False)
    if not judged:
        return Report(len(rows), 0, 0, None, None)
    return Report(len(rows), judged, wrong, wrong / judged, share(wrong, judged))
