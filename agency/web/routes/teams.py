"""Teams: their versions, a role's edit, and the way back from a release."""

import io
from urllib.parse import quote
from zipfile import ZipFile

from fastapi import APIRouter, Response
from pydantic import BaseModel

from agency.jobs.submitting.setup import casting, equipped
from agency.quality import registry, releases
from agency.store.quality import versions
from agency.teams.role_edit import RoleEdit
from agency.web.access import Backend, Operator, Viewer

router = APIRouter(prefix="/api/teams", tags=["teams"])


class Standing(BaseModel):
    team: str
    released: str | None
    canary: str | None


class Saved(BaseModel):
    team: str
    version: str


class Rollback(BaseModel):
    version: str | None = None
    """With none, the canary ends, or else the last release is undone."""


@router.get("")
def list_teams(_: Viewer, system: Backend) -> list[Standing]:
    return [_standing(system, name) for name in system.do(registry.names)]


@router.post("/{name}/versions/{version}/roles", status_code=201)
def save_role(name: str, version: str, edit: RoleEdit, account: Operator, system: Backend) -> Saved:
    """Add or change a role, as a new version. No job uses that until it is released."""
    before = system.do(registry.find, name, version)
    after = registry.edited(before, edit)
    casting(after, system.settings)
    equipped(after, system.settings, has_library=True)
    system.do(registry.save, before, after, account.name)
    return Saved(team=name, version=after.version)


@router.get("/{name}/versions/{version}/files", response_class=Response)
def export_files(name: str, version: str, _: Viewer, system: Backend) -> Response:
    """A team folder, as a zip."""
    team, packed = system.do(registry.find, name, version), io.BytesIO()
    with ZipFile(packed, "w") as archive:
        for path, text in team.files.items():
            archive.writestr(f"{name}/{path}", text)
    disposition = f"attachment; filename*=UTF-8''{quote(name)}-{team.version}.zip"
    headers = {"Content-Disposition": disposition}
    return Response(packed.getvalue(), media_type="application/zip", headers=headers)


@router.post("/{name}/promote")
def promote(name: str, account: Operator, system: Backend) -> Standing:
    system.do(releases.promote, name, "Promoted by hand.", account.name)
    return _standing(system, name)


@router.post("/{name}/rollback")
def roll_back(name: str, to: Rollback, account: Operator, system: Backend) -> Standing:
    reason = "Rolled back by hand."
    system.do(releases.roll_back, name, to.version, reason=reason, author=account.name)
    return _standing(system, name)


def _standing(system: Backend, name: str) -> Standing:
    released, canary = (step and step.version for step in system.do(versions.standing, name))
    return Standing(team=name, released=released, canary=canary)
