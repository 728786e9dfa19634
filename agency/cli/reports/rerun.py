"""What a job's end says of earlier jobs: the inputs that differ, and the corrections carried."""

from typing import Any

from agency.cli.reports.parts import Part
from agency.jobs.output.changes import KINDS, Changes
from agency.jobs.output.destination import CHANGES
from agency.jobs.output.export import Export
from agency.local.session import Session
from agency.store.jobs import Job
from agency.store.reruns import carryovers

NAMED_IN_TEXT = 3


def report(on: Session, job: Job, export: Export) -> Part:
    keys: dict[str, Any] = {}
    lines = []
    if found := export.changes:
        first = {kind: [line.input for line in found.first[kind]] for kind in KINDS[:-1]}
        keys["rerun"] = {"since": found.since} | {kind: found.counts[kind] for kind in KINDS}
        keys["rerun"] |= {"first": first, "list": str(export.folders.out / CHANGES)}
        lines += _change_lines(found)
    corrected = on.system.do(carryovers.counts, job.id)
    if any(corrected.values()):
        keys["corrections"] = corrected
    if count := corrected["carried"]:
        lines.append(f"Earlier corrections were carried over to {count:,} input(s).")
    if count := corrected["not_carried"]:
        lines.append(f"A correction was not carried over to {count:,} input(s): see the warnings.")
    return Part(keys, lines)


def _change_lines(found: Changes) -> list[str]:
    counts = found.counts
    shown = [f"{counts[kind]:,} {kind}" for kind in KINDS if counts[kind] or kind != "renamed"]
    lines = [f"Since {found.since}: {', '.join(shown)}."]
    for kind in filter(counts.get, KINDS[:-1]):
        names = [
            line.input + f" (was {line.was})" * bool(line.was)
            for line in found.first[kind][:NAMED_IN_TEXT]
        ]
        others = counts[kind] - len(names)
        lines.append(f"  {kind}: {', '.join(names)}" + f" and {others:,} more" * bool(others))
    return lines + [f"  The whole list is in {CHANGES}."] * (len(lines) > 1)
