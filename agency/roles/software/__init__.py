"""The roles of a team that builds software. A card's stage says what its role does next."""

from collections.abc import Callable

from agency.flow.outcomes import Outcome
from agency.flow.software.work import STAGES, Stage
from agency.roles.brief import Ask, Brief, RoleKind
from agency.roles.software import (
    delivery,
    developer,
    gathering,
    precheck,
    product,
    reviewer,
    self_check,
    tester,
)

_TURNS: dict[Stage, Callable[[Brief], Ask | Outcome]] = {
    Stage.BASELINE: gathering.baseline,
    Stage.SPECIFY: product.specify,
    Stage.AUDIT: product.audit,
    Stage.CLARIFY: product.clarify,
    Stage.GATHER: gathering.gather,
    Stage.SURVEY: developer.survey,
    Stage.WRITE: developer.write,
    Stage.SELF_CHECK: self_check.check,
    Stage.ADOPT: gathering.adopt,
    Stage.DESIGN: tester.design,
    Stage.RUN: precheck.check_and_run,
    Stage.TRIAGE: tester.triage,
    Stage.REVIEW: reviewer.review,
    Stage.DELIVER: delivery.deliver,
}


def prepare(brief: Brief) -> Ask | Outcome:
    """It may run tests, so call it off the event loop."""
    return _TURNS[brief.work.stage](brief)


KINDS = {kind: RoleKind(kind, lambda team, name: None, prepare) for kind in STAGES}
