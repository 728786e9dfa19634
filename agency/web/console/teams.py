"""The pages of teams: their roles, versions and canaries, and the form for a role."""

from shlex import quote

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from agency.errors import AgencyError
from agency.quality import canary, registry, releases
from agency.store.quality import versions
from agency.teams import changes
from agency.teams.parts import AUTHOR, BUILDERS, TOPICS, USER, Kind, MessageType, Topic
from agency.teams.role_edit import Place, RoleEdit
from agency.web.access import Backend, Operator, Viewer
from agency.web.console.rendering import render

router = APIRouter(prefix="/teams")


@router.get("")
def listing(request: Request, account: Viewer, system: Backend) -> HTMLResponse:
    teams = [
        (system.do(registry.find, name), system.do(versions.standing, name))
        for name in system.do(registry.names)
    ]
    return render(request, account, "teams.html", teams=teams)


@router.get("/{name}")
def one_team(
    request: Request, name: str, account: Viewer, system: Backend, version: str | None = None
) -> HTMLResponse:
    in_use, team = system.do(registry.find, name), system.do(registry.find, name, version)
    log = system.do(versions.log, name)
    return render(
        request,
        account,
        "teams_one.html",
        team=team,
        in_use=in_use.version,
        changes="\n".join(changes.diff(in_use.files, team.files)),
        standing=system.do(versions.standing, name),
        trial=system.do(canary.trial, name),
        stored=system.do(versions.of_team, name)[::-1],
        log=log[::-1],
        once_released=releases.ever_released(log),
        can_go_back=len(releases.lineage(log)) > 1,
        release=f"agency team release {quote(name)} --version {team.version}",
    )


@router.get("/{name}/role")
def role_form(
    request: Request,
    name: str,
    account: Operator,
    system: Backend,
    version: str | None = None,
    role: str | None = None,
) -> HTMLResponse:
    team = system.do(registry.find, name, version)
    if role and role not in team.roles:
        raise AgencyError(f"{name} has no role {role!r}. Choose one on the team's page.")
    blank = RoleEdit.model_construct(name="", goal="", prompt="", step=Place())
    software = team.builds_software
    return render(
        request,
        account,
        "teams_role.html",
        team=team,
        edit=RoleEdit.of(team, role) if role else blank,
        kinds=[kind for kind in Kind if kind == Kind.REVIEWER or (kind in BUILDERS) == software],
        messages=list(Topic) if software else [t for t in MessageType if t not in TOPICS],
        receivers=[*team.roles, AUTHOR, USER],
        models=sorted(system.settings.endpoints),
    )
