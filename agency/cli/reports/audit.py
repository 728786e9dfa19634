"""An audit: each row with its quotes, and the error rate."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from agency.cli.reports.parts import Part
from agency.local.session import Session
from agency.quality.watch import audit
from agency.roles import sections
from agency.roles.fields import record
from agency.store import jobs
from agency.store.jobs import Job
from agency.store.quality import audits
from agency.store.quality.audits import Drawn

_VERDICTS = {True: "right", False: "wrong", None: None}


def report(on: Session, job: Job) -> Part:
    if not (rows := on.system.do(audits.drawn, job.id)):
        return Part()
    found = audit.report(rows)
    return Part({"audit": asdict(found)}, [error_rate_line(found)])


def error_rate_line(found: audit.Report) -> str:
    judged = f"Audit: {found.judged:,} of {found.sample:,} sampled rows judged"
    if not found.interval:
        return f"{judged}."
    low, high = found.interval
    return (
        f"{judged}, {found.wrong:,} wrong. The error rate of done rows is "
        f"{found.error_rate:.1%} (95% interval: {low:.1%} to {high:.1%})."
    )


def row_lines(on: Session, job: Job, row: Drawn, size: int) -> Iterator[str]:
    result = on.system.do(audit.results_of, job, [row])[row.input_id]
    since = f" (now {result.status})" * (result.status != "done")
    yield f"\nRow {row.number} of {size}: {row.name}{since}"
    for _, point in result.note.confirmed() if result.note else ():
        label = "" if record.is_value(point) else f"{point.section}: "
        yield f"  {label}{sections.line(point)}"
        for passage in map(result.passage, point.spans):
            places = [passage.source] * (passage.source != row.name)
            places += [f"page {passage.page}"] * bool(passage.page)
            where = f" ({', '.join(places)})" * bool(places)
            yield f"      > {' '.join(passage.text.split())}{where}"
    for leaf in result.extracted.leaves if result.extracted else ():
        if not leaf.point:
            yield f"  {record.label(leaf.pointer)} was not found"


def as_json(on: Session, job: Job, rows: Sequence[Drawn]) -> dict[str, Any]:
    found = on.system.do(audit.results_of, job, rows)
    out = on.system.do(jobs.folders, job.id).out
    listed = [
        {"row": row.number, "verdict": _VERDICTS[row.is_right], "by": row.author, "at": row.at}
        | found[row.input_id].as_json(job.arm(row.canary).setup.team, out)
        for row in rows
    ]
    return {"job": job.id, **asdict(audit.report(rows)), "rows": listed}
