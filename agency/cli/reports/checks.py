"""What probes and the sceptic found in a job, and what they cost."""

from agency.cli.reports.parts import Part
from agency.jobs.progress import dollars
from agency.local.session import Session
from agency.store.jobs import Job
from agency.store.quality.checks import findings


def report(on: Session, job: Job) -> Part:
    if not (found := on.system.do(findings, job.id)):
        return Part()
    facts = {
        f"the reviewer caught {found.caught:,} of {found.probes:,} probes": found.probes,
        f"the sceptic refuted {found.refuted:,} of {found.rechecked:,} results": found.rechecked,
        f"{found.no_evidence:,} had no other evidence": found.no_evidence,
        f"{found.given_up:,} given up, at a ceiling or on an error": found.given_up,
        f"{found.waiting:,} to come": found.waiting,
    }
    cost = f" ({dollars(found.cost)})" if found.cost else ""
    told = "; ".join(fact for fact, count in facts.items() if count)
    line = f"Checks: {told}. They used {found.tokens:,} of the job's tokens{cost}."
    return Part({"checks": found._asdict()}, [line])
