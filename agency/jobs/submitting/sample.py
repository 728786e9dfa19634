"""Try a varied few inputs first, and project the whole job from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt
from operator import add
from statistics import fmean, stdev

from sqlalchemy import Connection

from agency.jobs.intervals import Range, Z, share
from agency.jobs.submitting.files import File
from agency.store import inputs, ledger, recovery, summaries
from agency.store.reruns import reuse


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
    tried = inputs.at(db, job_id, sorted(positions))
    ids, rest = [each.id for each in tried], summary.inputs - len(tried)
    paid, saved = ledger.totals(db, ids), reuse.saved(db, ids)

    def projected(measure: str) -> Range:
        """At best the rest reuse as many replies as the sample did, and at worst none."""
        spent = [getattr(paid.get(id), measure, 0) for id in ids]
        spared = [getattr(saved.get(id), measure, 0) for id in ids]
        whole = total(list(map(add, spent, spared)), rest)
        return total(spent, rest)[0], whole[1] - sum(spared)

    # At best every slot stays busy. At worst, no more calls overlap than did in the sample.
    least, most = projected("seconds")
    overlap = max(sum(each.seconds for each in paid.values()) / elapsed, 1 if saved else 1e-9)
    slots = max(recovery.total_slots(db), overlap)
    low, high = share(summary.needs_human, len(tried))
    return Projection(
        tokens=projected("tokens"),
        cost=None if summary.cost is None else projected("cost"),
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
