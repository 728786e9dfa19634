"""What a user asks for: a team, its inputs, and the documents that its tools may reach."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from agency.errors import AgencyError
from agency.jobs.submitting.files import RESULTS, list_files
from agency.jobs.submitting.listing import File, Listing
from agency.jobs.submitting.rows import list_rows
from agency.settings import Settings
from agency.teams.team import Team
from agency.text import storable

LIBRARY_TOOLS = frozenset({"search", "read"})
REPORT = Path("/report")
"""A goal's path, which only names its note."""


@dataclass(frozen=True)
class Order:
    team: Team
    goal: str | None
    inputs: Sequence[File]
    library: list[File]
    files: Sequence[File]
    """Every file that was named."""
    rows: bool
    repository: Path | None = None
    snapshot: bytes | None = None
    """For a team that builds software, even if it starts from nothing."""
    canary: Team | None = None
    share: float = 0
    """Of the inputs that go to the canary."""
    fresh: bool = False
    batch: bool = False

    def goes_to_canary(self, name: str) -> bool:
        """An input with the same name always goes the same way."""
        if not self.canary:
            return False
        digest = hashlib.sha256(f"{self.canary.version} {name}".encode()).digest()
        return int.from_bytes(digest[:4]) < self.share * 2**32

    def results(self, settings: Settings) -> Path:
        """Where jobs' folders go, which is never inside the user's repository."""
        inside = self.repository and RESULTS.resolve().is_relative_to(self.repository)
        return settings.home / "results" if inside else RESULTS

    def check_sandbox(self) -> None:
        if self.team.builds_software:
            from agency.workspace import sandbox

            sandbox.check(self.team.workspace)


def place_order(
    team: Team,
    given: Sequence[str],
    *,
    goal: str | None = None,
    references: Sequence[str] = (),
    rows: bool = False,
    out: Path | None = None,
) -> Order:
    goal = storable(goal or "").strip() or None
    reaches_files = bool(team.tools & LIBRARY_TOOLS)
    if references and not reaches_files:
        raise AgencyError(f"No role of {team.name} can search or read, so --reference is no use.")
    if team.builds_software:
        return _software_order(team, given, goal, rows)
    cited = list_files(references, out) if references else Listing()
    inputs: Sequence[File]
    if team.works_on == "documents":
        files = list_files(given, out)
        inputs = list_rows(files) if rows else files
    elif not goal or rows:
        raise AgencyError(f"{team.name} answers one question: give it as --goal, and no --rows.")
    elif given and not reaches_files:
        raise AgencyError(f"No role of {team.name} can search or read, so it takes no files.")
    else:
        needs_files = reaches_files and not cited and team.tools <= LIBRARY_TOOLS
        files = list_files(given, out) if given or needs_files else Listing()
        inputs = [File(goal, REPORT)]
    searched = files if team.searches == "all" or team.works_on == "goal" else Listing()
    library = {file.path: file for file in searched + cited} if reaches_files else {}
    return Order(team, goal, inputs, list(library.values()), files + cited, rows)


def _software_order(team: Team, given: Sequence[str], goal: str | None, rows: bool) -> Order:
    from agency.workspace.snapshot import snapshot

    if not goal or rows:
        raise AgencyError(f"Say what {team.name} should build: give --goal, and no --rows.")
    folder = Path(given[0]).expanduser().resolve() if given else None
    if folder and (len(given) > 1 or not folder.is_dir()):
        raise AgencyError(f"{' '.join(given)} is not one folder. Name the repository, or nothing.")
    report = folder / REPORT.name if folder else REPORT
    return Order(team, goal, [File(goal, report)], [], [], False, folder, snapshot(folder))
