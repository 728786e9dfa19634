"""Which version of a team new jobs get: release one, promote a canary, or go back."""

from collections.abc import Sequence

from sqlalchemy import Connection

from agency.errors import AgencyError
from agency.jobs.submitting.submission import can_share_a_job
from agency.store.quality import canaries, versions
from agency.store.quality.versions import Step
from agency.teams.load import build_team
from agency.teams.team import Team


def stored(db: Connection, name: str, version: str) -> Team:
    return build_team(name, versions.files(db, name, version), any_schema=True)


def predecessor(db: Connection, team: Team) -> str | None:
    """The version that this one would replace. Before any release, the last other that ran."""
    if released := versions.standing(db, team.name).released:
        return released.version
    return next((each for each in versions.run_lately(db, team.name) if each != team.version), None)


def check(db: Connection, team: Team, share: float | None) -> None:
    """Before a regression run is paid for."""
    released, canary = versions.standing(db, team.name)
    if canary:
        raise AgencyError(
            f"The canary {canary.version} is still out. First end it: "
            f"agency team promote {team.name}, or agency team rollback {team.name}"
        )
    if released and released.version == team.version:
        raise AgencyError(f"Version {team.version} is the released one already.")
    if share:
        if not (old := predecessor(db, team)):
            raise AgencyError("A canary needs an earlier version to run beside. Release it whole.")
        if not can_share_a_job(stored(db, team.name, old), team):
            raise AgencyError(
                f"It takes other inputs than {old}, or fills other fields, so the two cannot "
                "share a job. Release it whole."
            )


def release(db: Connection, team: Team, share: float | None, reason: str, author: str) -> None:
    released = versions.lock(db, team.name).released
    check(db, team, share)
    if not released and (old := predecessor(db, team)):
        versions.record(db, team.name, "release", old, "It ran before the first release.", author)
    versions.keep(db, team, author)
    action: versions.Action = "canary" if share else "release"
    versions.record(db, team.name, action, team.version, reason, author, share)


def promote(db: Connection, name: str, reason: str, author: str | None = None) -> str:
    if not (canary := versions.lock(db, name).canary):
        raise AgencyError(f"{name} has no canary. Send one: agency team release {name} --canary 10")
    versions.record(db, name, "promote", canary.version, reason, author)
    return canary.version


def roll_back(
    db: Connection, name: str, to: str | None = None, *, reason: str, author: str | None = None
) -> str:
    """End the canary if one is out, or else go back one release. Returns the version in use."""
    released, canary = versions.lock(db, name)
    earlier = lineage(versions.log(db, name)) or versions.run_lately(db, name)[::-1]
    if to:
        target = stored(db, name, to).version
        if target not in (*versions.run_lately(db, name), *ever_released(versions.log(db, name))):
            raise AgencyError(
                f"{target} has never been in use. Test it first: "
                f"agency team release {name} --version {target}"
            )
    elif released and canary:
        target = released.version
    elif len(earlier) > 1:
        target = earlier[-2]
    else:
        raise AgencyError(f"{name} has no earlier version. See: agency team history {name}")
    if canary:
        canaries.withdraw(db, name, canary)
    versions.record(db, name, "rollback", target, reason, author)
    return target


def ever_released(log: Sequence[Step]) -> set[str]:
    return {step.version for step in log if step.action != "canary"}


def lineage(log: Sequence[Step]) -> list[str]:
    """The releases up to the present one, less those that were rolled back."""
    line: list[str] = []
    for step in log:
        if step.action == "rollback" and step.version in line:
            while line[-1] != step.version:
                line.pop()
        elif step.action != "canary":
            line.append(step.version)
    return line
