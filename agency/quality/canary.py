"""Compare a canary with the released version, and promote it or roll it back."""

from dataclasses import dataclass
from typing import Literal

from sqlalchemy import Connection

from agency.jobs.intervals import share
from agency.jobs.system import System
from agency.quality import releases
from agency.store.operations import alerts
from agency.store.quality import canaries, versions
from agency.store.quality.canaries import Fared
from agency.teams.release import Release

Verdict = Literal["promote", "rollback"]


@dataclass(frozen=True)
class Trial:
    rule: Release
    released: Fared
    canary: Fared

    @property
    def verdict(self) -> Verdict | None:
        """None while it is too early to say."""
        old, new = self.released, self.canary
        if not (old.inputs and new.inputs):
            return None
        too_low = old.done / old.inputs - new.done / new.inputs > self.rule.most_drop + 1e-9
        if min(old.inputs, new.inputs) < self.rule.canary_inputs:
            plainly = share(new.done, new.inputs)[1] < share(old.done, old.inputs)[0]
            return "rollback" if too_low and plainly else None
        allowed = old.tokens / old.inputs * (1 + self.rule.most_extra_tokens)
        return "rollback" if too_low or new.tokens / new.inputs > allowed else "promote"

    def __str__(self) -> str:
        return f"Canary: {_told(self.canary)}. Released: {_told(self.released)}."


def trial(db: Connection, team: str) -> Trial | None:
    """The rule is the released version's, so that no canary can make its own test easier."""
    released, canary = versions.standing(db, team)
    if not (released and canary):
        return None
    rule = releases.stored(db, team, released.version).release
    return Trial(rule, *canaries.fared(db, team, canary))


def judge(system: System) -> list[str]:
    """End each canary on which there is a verdict. Returns what was done."""
    return [told for team in system.do(canaries.teams) if (told := system.do(_judge, team))]


def _judge(db: Connection, team: str) -> str | None:
    canary = versions.lock(db, team).canary
    found = trial(db, team)
    if not (canary and found and found.verdict):
        return None
    if found.verdict == "promote":
        releases.promote(db, team, str(found))
        return f"Version {canary.version} of {team} is promoted. {found}"
    releases.roll_back(db, team, reason=str(found))
    told = f"The canary {canary.version} of {team} is rolled back. {found}"
    alerts.raise_once(db, "canary.rolled_back", str(canary.id), told, team=team)
    return told


def _told(arm: Fared) -> str:
    return (
        f"{arm.done:,} of {arm.inputs:,} done, {arm.reworked:,} reworked, "
        f"{arm.tokens / (arm.inputs or 1):,.0f} tokens each"
    )
