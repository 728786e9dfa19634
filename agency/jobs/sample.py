"""Try a varied few inputs first, and project the whole job from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt
from statistics import fmean, stdev

from sqlalchemy import Connection

from agency.jobs.files import File
from agency.store import inputs, ledger, recovery, summaries

Range = tuple[float, float]
Z = 1.96


@dataclass(frozen=True)
class Projection:
    """For the whole job, sample included."""

    tokens: Range
    cost: Range | None
    seconds: Range
    inbox: Range
    """Inputs that will need a human."""


def choose(files: Sequence[File], count: int) -> set[int]:
    """Positions spread evenly over the files by type and size, so each stands for as many."""

    def variety(position: int) -> tuple[str, int]:
        path = files[position].path
        return path.suffix.lower(), path.stat().st_size if path.is_file() else 0

    ranked = sorted(range(len(files)), key=variety)
    return {ranked[(2 * index + 1) * len(ranked) // (2 * count)] for index in range(count)}


def project(db: Connection, job_id: str, positions: set[int], elapsed: float) -> Projection:
    summary = summaries.summary(db, job_id)
    tried = [inputs.page(db, job_id, position - 1, 1)[0] for position in sorted(positions)]
    found = ledger.totals(db, [each.id for each in tried])
    used = [found.get(each.id, ledger.Totals()) for each in tried]
    rest = summary.inputs - len(tried)

    # At best every slot stays busy. At worst, no more calls overlap than did in the sample.
    least, most = total([each.seconds for each in used], rest)
    overlap = max(sum(each.seconds for each in used) / elapsed, 1e-9)
    slots = max(recovery.total_slots(db), overlap)
    low, high = share(summary.needs_human, len(tried))
    return Projection(
        tokens=total([each.tokens for each in used], rest),
        cost=None if summary.cost is None else total([each.cost for each in used], rest),
        seconds=(max(least / slots, elapsed), max(most / overlap, elapsed)),
        inbox=(summary.needs_human + low * rest, summary.needs_human + high * rest),
    )


def total(values: Sequence[float], rest: int) -> Range:
    """About a 95% interval for the sum of these values and of `rest` more like them."""
    count, mean = len(values), fmean(values)
    spread = max(stdev(values), mean / 10) if count > 1 else mean / 2
    student = Z + 3 / max(count - 1.5, 1)  # Close to Student's t from three values on.
    margin = student * spread * sqrt(rest + rest**2 / count)
    known = sum(values)
    return known + max(mean * rest - margin, min(values) * rest / 2), known + mean * rest + margin


def share(hits: int, count: int) -> Range:
    """Wilson's 95% interval."""
    middle = (hits + Z**2 / 2) / (count + Z**2)
    margin = Z * sqrt(hits * (count - hits) / count + Z**2 / 4) / (count + Z**2)
    return max(middle - margin, 0), min(middle + margin, 1)
