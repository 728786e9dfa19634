"""A request for a job over the web. It can name no path, address or command."""

import hashlib
import json
from typing import Annotated, Any

from pydantic import ConfigDict, Field

from agency.errors import AgencyError
from agency.jobs.submitting import submit, uploads
from agency.jobs.submitting.asking import Limits, estimate_of, schema_for
from agency.jobs.submitting.estimate import Estimate
from agency.jobs.submitting.order import Order
from agency.jobs.submitting.submission import Submission, order_for
from agency.jobs.system import System
from agency.store import jobs
from agency.store.jobs import Job
from agency.store.quality import versions
from agency.store.web import uploads as stored
from agency.store.web.uploads import Claim
from agency.teams import files
from agency.teams.load import build_team, load_team
from agency.teams.team import Team
from agency.web.refusal import Refusal

UploadId = Annotated[str, Field(pattern="^[0-9a-f]{32}$")]


class Asked(Limits):
    model_config = ConfigDict(use_attribute_docstrings=True)

    team: str
    """A built-in team, or one that has been released."""
    upload: UploadId | None = None
    """The inputs, from POST /api/uploads."""
    references: UploadId | None = None
    """Another upload: the documents to check against."""
    goal: str | None = None
    output: dict[str, Any] | None = Field(None, alias="schema")
    """A JSON Schema of what to extract."""
    fields: list[str] = Field(default_factory=list)
    """In place of a schema: NAME[:TYPE[:MEANING]] for each."""
    rows: bool = False
    overview: bool = True
    fresh: bool = False
    """Whether to reuse no reply from an earlier job."""
    batch: bool = False
    """Whether to use the provider's batch API: half price, but it may take days."""


def estimate(system: System, asked: Asked) -> Estimate:
    _check_team(system, asked.team)
    with uploads.unpacked(system, asked.upload, asked.references) as copy:
        return estimate_of(_order(system, asked, copy), system.settings)


def start(system: System, asked: Asked, account: str, key: str | None) -> tuple[str, bool]:
    """The job's id, and whether it is new. A repeat finishes what the first request did not."""
    # Without them where they are off, so that keys which are stored already still match.
    given = asked.model_dump(exclude={key for key in ("fresh", "batch") if not getattr(asked, key)})
    fingerprint = hashlib.sha256(json.dumps(given, sort_keys=True).encode())
    wanted = Claim(
        submit.new_name(), account, key, fingerprint.hexdigest(), asked.upload, asked.references
    )

    def checked(claim: Claim) -> str:
        if claim.fingerprint != wanted.fingerprint:
            message = f"That Idempotency-Key started {claim.job} with another body. Use a new key."
            raise Refusal(409, "key_reused", message)
        return claim.job

    first = system.do(stored.with_key, account, key)
    if first and system.do(jobs.exists, checked(first)):
        submit.send_all(system, system.do(jobs.load, first.job))
        return first.job, False
    _check_team(system, asked.team)
    with uploads.unpacked(system, asked.upload, asked.references) as copy:
        order = copy.lasting(_order(system, asked, copy))
        job_id = checked(system.do(stored.claim, wanted))
        try:
            out = system.settings.home / "results" / job_id
            submit.create(system, order, asked.ceilings, out, job_id=job_id)
        except AgencyError:
            system.do(stored.free_key, job_id)
            raise
        submit.send_all(system, system.do(jobs.load, job_id), copy)
    return job_id, job_id == wanted.job


def send_uploaded(system: System, job: Job) -> None:
    """A job from the command line names files on its own machine, which no web user may read."""
    if system.do(stored.of_job, job.id):
        submit.send_all(system, job)


def refuse_software(team: Team) -> None:
    if team.builds_software:
        message = f"{team.name} runs code that a model wrote, so only the command line may run it."
        raise Refusal(403, "software_team", message)


def _check_team(system: System, name: str) -> None:
    """Before anything could take the name for a folder."""
    standing = system.do(versions.standing, name)
    if not (standing.released or name in files.built_in()):
        known = ", ".join(files.built_in())
        raise AgencyError(f"There is no team {name!r}. Name a released team, or one of: {known}.")
    for step in filter(None, standing):
        texts = system.do(versions.files, name, step.version)
        refuse_software(build_team(name, texts, any_schema=True))
    if not standing.released:
        refuse_software(load_team(name, any_schema=True))


def _order(system: System, asked: Asked, copy: uploads.Copy) -> Order:
    submission = Submission(
        team=asked.team,
        inputs=copy.of(asked.upload),
        references=copy.of(asked.references),
        goal=asked.goal,
        output=schema_for(asked.output, asked.fields),
        rows=asked.rows,
        overview=asked.overview,
        fresh=asked.fresh,
        batch=asked.batch,
    )
    return order_for(submission, system)
