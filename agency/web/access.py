"""What routes depend on: the caller's account at a level, the System, and the job named."""

from collections.abc import Callable
from secrets import compare_digest
from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import HTTPBearer
from fastapi.security.utils import get_authorization_scheme_param

from agency.errors import AgencyError
from agency.jobs.system import System
from agency.store import jobs
from agency.store.jobs import Job
from agency.store.web.accounts import Level
from agency.web import accounts
from agency.web.accounts import Account
from agency.web.errors import UNSIGNED
from agency.web.guard import READING
from agency.web.refusal import Refusal

__all__ = ["COOKIE", "Account", "Backend", "Checker", "NamedJob", "Operator", "Viewer", "signed_in"]

COOKIE = "agency_session"
_documented = HTTPBearer(auto_error=False, description="A token from `agency account token NAME`.")


async def _system(request: Request) -> System:
    system: System = request.app.state.system
    return system


Backend = Annotated[System, Depends(_system)]


def signed_in(request: Request) -> Account | None:
    system = request.app.state.system
    if token := _token(request):
        return accounts.holder(system, "token", token)
    return accounts.holder(system, "session", request.cookies.get(COOKIE, ""))


def _token(request: Request) -> str | None:
    scheme, token = get_authorization_scheme_param(request.headers.get("Authorization"))
    return token if scheme.lower() == "bearer" else None


def _caller(request: Request, _: Annotated[object, Depends(_documented)]) -> Account:
    account = signed_in(request)
    if not account:
        message = "Sign in, or send a token from `agency account token NAME` as a bearer token."
        raise Refusal(401, UNSIGNED, message, {"WWW-Authenticate": "Bearer"})
    sent = request.headers.get("X-CSRF-Token", "").encode()
    may_be_forged = request.method not in READING and not _token(request)
    if may_be_forged and not compare_digest(sent, account.csrf_token.encode()):
        raise Refusal(403, "csrf", "The X-CSRF-Token is missing or old. Reload the page.")
    return account


def _at_least(level: Level) -> Callable[[Account], Account]:
    def checked(account: Annotated[Account, Depends(_caller)]) -> Account:
        if not account.may(level):
            message = (
                f"That needs the level {level}, and {account.name} is a {account.level}. Sign in "
                "with another account, or ask whoever runs this server for one."
            )
            raise Refusal(403, "forbidden", message)
        return account

    return checked


Viewer = Annotated[Account, Depends(_caller)]
Checker = Annotated[Account, Depends(_at_least("checker"))]
Operator = Annotated[Account, Depends(_at_least("operator"))]


def _job(job_id: str, system: Backend) -> Job:
    try:
        return system.do(jobs.load, job_id)
    except AgencyError as error:
        raise Refusal(404, "not_found", str(error)) from None


NamedJob = Annotated[Job, Depends(_job)]
