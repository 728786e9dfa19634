"""What must hold in a team that builds software."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from agency.teams.mistakes import Mistake
from agency.teams.parts import BUILDERS, Kind, Topic
from agency.teams.team import Team

REPORT_SECTIONS = ("tests", "cards", "criteria", "changes", "defects", "backlog")
_SUBSCRIPTIONS = [
    (Kind.PRODUCT, Topic.TASK_ASSIGNED, Kind.DEVELOPER),
    (Kind.DEVELOPER, Topic.DELIVERY_SUBMITTED, Kind.TESTER),
    (Kind.TESTER, Topic.TEST_REPORTED, Kind.DEVELOPER),
    (Kind.TESTER, Topic.TEST_REPORTED, Kind.PRODUCT),
    (Kind.TESTER, Topic.TEST_REPORTED, Kind.REVIEWER),
    (Kind.REVIEWER, Topic.REVIEW_REJECTED, Kind.DEVELOPER),
]


def members(team: Team) -> Iterator[Mistake]:
    for kind in BUILDERS:
        if kind not in team.crew:
            yield Mistake(("roles",), f'a team that builds software needs a role of kind "{kind}"')
    for name, role in team.roles.items():
        if role.kind not in (*BUILDERS, Kind.REVIEWER) or role.plugin:
            yield Mistake(("roles", name, "kind"), "it has no part in building software; remove it")
        elif team.crew[role.kind] != name:
            yield Mistake(("roles", name), f"the team has another {role.kind}; remove one")
    if team.works_on != "goal":
        yield Mistake(("works_on",), 'a team that builds software needs works_on = "goal"')
    for key in ("steps", "overview"):
        if getattr(team, key):
            yield Mistake((key,), "product writes this team's cards; remove it")
    if unknown := [name for name in team.sections if name not in REPORT_SECTIONS]:
        fix = f"template.md has {unknown[0]!r}, but code fills only {', '.join(REPORT_SECTIONS)}"
        yield Mistake(("sections",), fix)


def subscriptions(team: Team) -> Iterator[Mistake]:
    for sender, topic, receiver in _SUBSCRIPTIONS:
        if {sender, receiver} <= team.crew.keys():
            source, target = team.crew[sender], team.crew[receiver]
            if target not in team.receivers(source, topic.carries):
                route = f'{{ from = "{source}", topic = "{topic}", to = "{target}" }}'
                yield Mistake(("routes",), f"add {route}")


def workspace(team: Team) -> Iterator[Mistake]:
    settings = team.workspace
    if not any("{report}" in word for word in settings.test):
        yield Mistake(("workspace", "test"), "have the command write JUnit XML to {report}")
    path = PurePosixPath(settings.tests)
    if "{card}" not in path.name or path.is_absolute() or {"..", ".git"} & set(path.parts):
        fix = "give a path inside the repository, with {card} in the file's name"
        yield Mistake(("workspace", "tests"), fix)
    for folder in settings.folders:
        if not folder.startswith(("/", "~")):
            yield Mistake(("workspace", "folders"), f"give {folder!r} as an absolute path")
