"""The workers, the backlog, and the jobs that have stopped moving."""

from agency.cli.reports.parts import Part
from agency.local.session import Session
from agency.operations.health import read


def report(on: Session, job_id: str | None = None) -> Part:
    reading = read(on.system, job_id)
    keys = {
        "workers": reading.workers,
        "backlog": {role: each._asdict() for role, each in reading.roles.items()},
        "stuck": [
            {"job": each.job.id, "state": each.state, "cause": each.cause, "reason": each.reason}
            for each in reading.troubles
        ],
    }
    # `status JOB` tells of a pause itself, in more detail.
    told = [each.message for each in reading.troubles if not job_id or each.state == "stalled"]
    return Part(keys, told + [reading.summary] * bool(reading.jobs))
