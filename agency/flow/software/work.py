"""What a software card holds: its story, its code, its tests, and what has been found in them."""

import hashlib
import json
from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import Literal

from agency.flow.notes import FROM_A_TOOL
from agency.teams.parts import Kind

Files = dict[str, str | None]
"""By path, the texts that differ from the user's repository. None deletes a file."""
Purpose = Literal["plan", "story", "fix", "conflict", "delivery"]
Severity = Literal["blocker", "major", "normal", "suggestion"]

SOURCES = f"{FROM_A_TOOL}requirements"
TESTS_FAIL = "tests_fail"
WHOLE_RUN = "the test run"
"""Among a report's failures: one that is no single test's, such as a timeout."""


class Stage(StrEnum):
    BASELINE = auto()
    SPECIFY = auto()
    AUDIT = auto()
    CLARIFY = auto()
    GATHER = auto()
    SURVEY = auto()
    WRITE = auto()
    SELF_CHECK = auto()
    ADOPT = auto()
    DESIGN = auto()
    RUN = auto()
    TRIAGE = auto()
    DELIVER = auto()
    REVIEW = auto()


STAGES = {
    Kind.PRODUCT: (Stage.BASELINE, Stage.SPECIFY, Stage.AUDIT, Stage.CLARIFY),
    Kind.DEVELOPER: (Stage.GATHER, Stage.SURVEY, Stage.WRITE, Stage.SELF_CHECK),
    Kind.TESTER: (Stage.ADOPT, Stage.DESIGN, Stage.RUN, Stage.TRIAGE, Stage.DELIVER),
    Kind.REVIEWER: (Stage.REVIEW,),
}
KIND_OF = {stage: kind for kind, stages in STAGES.items() for stage in stages}


@dataclass(frozen=True, slots=True)
class Ground:
    """One line that a criterion may cite."""

    origin: str
    text: str


@dataclass(frozen=True, slots=True)
class Criterion:
    text: str
    grounds: list[Ground]
    doubt: str | None = None
    """Why it is only an unconfirmed assumption."""


@dataclass(frozen=True, slots=True)
class Story:
    id: str
    text: str
    criteria: list[Criterion] = field(default_factory=list)
    needs: list[str] = field(default_factory=list)
    risks: list[str] = field(default_factory=list)

    @property
    def numbered(self) -> dict[str, Criterion]:
        return {f"C{number}": each for number, each in enumerate(self.criteria, 1)}


@dataclass(frozen=True, slots=True)
class Defect:
    severity: Severity
    text: str
    by: str

    @property
    def interrupts(self) -> bool:
        return self.severity in ("blocker", "major")


@dataclass(frozen=True, slots=True)
class ChangeNote:
    approach: str
    risks: list[str]
    unfinished: list[str]


@dataclass(frozen=True, slots=True)
class Report:
    fingerprint: str
    passed: int
    failures: dict[str, str]

    @property
    def is_a_pass(self) -> bool:
        return self.passed > 0 and not self.failures

    def __str__(self) -> str:
        return f"{self.passed} passed and {len(self.failures)} failed on code {self.fingerprint}"


@dataclass(frozen=True, slots=True, kw_only=True)
class Work:
    purpose: Purpose
    stage: Stage
    story: Story
    repository: str = ""
    """The id of the snapshot."""
    owner: int | None = None
    """The card that a fix or a conflict serves."""

    drafts: list[Story] = field(default_factory=list)
    keep: list[str] = field(default_factory=list)
    """After a revision, the stories that product finds unchanged."""

    base: Files = field(default_factory=dict)
    """The code as the card found it."""
    files: Files = field(default_factory=dict)
    declared: list[str] = field(default_factory=list)
    read: list[str] = field(default_factory=list)
    notes: list[ChangeNote] = field(default_factory=list)
    """The card's own, then one for each fix."""
    faults: list[str] = field(default_factory=list)
    """What the self-check found."""
    wishes: list[str] = field(default_factory=list)
    """What the developer would like another round for."""
    caution: str | None = None
    """Why a human must see the change."""

    tests: dict[str, str] = field(default_factory=dict)
    """The tester's files, earlier cards' too."""
    expected: dict[str, list[str]] = field(default_factory=dict)
    """By file, how the names of the tests that must pass begin: one for each criterion."""
    own_tests: str | None = None
    test_faults: list[str] = field(default_factory=list)
    questions: dict[str, str] = field(default_factory=dict)
    known: list[str] = field(default_factory=list)
    """Tests that failed before this card began."""
    report: Report | None = None

    found: list[Defect] = field(default_factory=list)
    """Defects that have yet to be dealt with."""
    defects: list[Defect] = field(default_factory=list)
    """All that were raised on the card. Those that do not interrupt are the backlog."""
    objections: list[str] = field(default_factory=list)
    reviewed: int = 0
    """Lines of the diff, where it takes the reviewer several calls."""
    fixes: int = 0
    rewrites: int = 0
    asked: int = 0

    patch: str = ""
    """From the base to the code. The delivery's is from the repository, with the tests."""
    sources: str = ""
    """The text in which the delivery's citations stand."""

    @property
    def fingerprint(self) -> str:
        return fingerprint(self.repository, self.files)

    @property
    def valid_report(self) -> Report | None:
        """A report on other code is void."""
        return self.report if self.report and self.report.fingerprint == self.fingerprint else None

    @property
    def changed(self) -> list[str]:
        paths = self.base.keys() | self.files.keys()
        return sorted(path for path in paths if self.base.get(path, 0) != self.files.get(path, 0))

    def new_failures(self, report: Report) -> dict[str, str]:
        return {name: why for name, why in report.failures.items() if name not in self.known}


def fingerprint(repository: str, files: Files) -> str:
    return hashlib.sha256(json.dumps([repository, files], sort_keys=True).encode()).hexdigest()[:16]
