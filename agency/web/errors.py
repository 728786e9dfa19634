"""Every error is answered as {"error": {"code", "message"}}."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any
from urllib.parse import quote, urlencode

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse
from pydantic import BaseModel
from sqlalchemy import exc
from starlette.exceptions import HTTPException

from agency.errors import AgencyError
from agency.jobs.output.lines import Cause
from agency.web.refusal import Refusal

UNSIGNED = "unsigned"
_BY_STATUS = {
    400: "The body cannot be read. Send it as JSON, in UTF-8.",
    404: "Nothing has this address. Check its spelling.",
    405: "This address does not take that method. /openapi.json lists those that it takes.",
    413: "The request is too large. Send documents to /api/uploads, and name the upload.",
}
"""For the framework's own refusals, which give only the status's name."""


class Failure(BaseModel):
    error: Cause


class Outage(Exception):
    """Not an AgencyError, so that nothing takes it for a fault in the request."""


def on_outage(tries: int) -> None:
    """The first failure may be only a connection that Postgres closed when it restarted."""
    if tries > 1:
        raise Outage


def install(app: FastAPI) -> None:
    expected = (AgencyError, HTTPException, RequestValidationError, Outage, exc.TimeoutError)
    for kind in (*expected, exc.DataError, UnicodeEncodeError, Exception):
        app.add_exception_handler(kind, answer)


async def answer(request: Request, error: Exception) -> Response:
    refusal, path = as_refusal(error), request.scope["path"]
    is_page = request.method in ("GET", "HEAD") and not path.startswith("/api/")
    if refusal.code == UNSIGNED and is_page:
        wanted = f"{quote(path)}?{request.url.query}".removesuffix("?")
        return RedirectResponse(f"/sign-in?{urlencode({'next': wanted})}", HTTPStatus.SEE_OTHER)
    cause = Cause(code=refusal.code, message=str(refusal).encode(errors="replace").decode())
    return JSONResponse(Failure(error=cause).model_dump(), refusal.status, refusal.headers)


def as_refusal(error: Exception) -> Refusal:
    match error:
        case Refusal():
            return error
        case AgencyError():
            return Refusal(400, "bad_request", str(error))
        case RequestValidationError():
            return Refusal(422, "invalid", " ".join(dict.fromkeys(map(_fault, error.errors()))))
        case exc.DataError() | UnicodeEncodeError():
            message = "The request holds a NUL, half a character or too large a number. Remove it."
            return Refusal(422, "invalid", message)
        case HTTPException(status_code=status):
            code = "too_large" if status == 413 else HTTPStatus(status).name.lower()
            return Refusal(status, code, _BY_STATUS.get(status, error.detail), error.headers)
        case Outage() | exc.TimeoutError():
            message = "The database is not answering. Nothing is lost: try again shortly."
            return Refusal(503, "unavailable", message, {"Retry-After": "5"})
    message = "The server failed. Try again, and if it recurs, read the cause in the web log."
    return Refusal(500, "internal", message, {"Connection": "close"})


def _fault(problem: Mapping[str, Any]) -> str:
    """One of pydantic's problems, with its fix."""
    part, *keys = problem["loc"]
    name = ".".join(map(str, keys))
    match problem["type"]:
        case "json_invalid":
            return f"Correct the body's JSON: {problem['ctx']['error']} at character {name}."
        case _ if part == "body" and not keys:
            return "Send a JSON object as the body, with Content-Type: application/json."
        case "missing":
            return f"The {part} has no {name}. Add it."
        case "extra_forbidden":
            return f"There is no key {name}. Remove it, or find its spelling in /openapi.json."
    message = problem["msg"].removeprefix("Value error, ").replace("Input should", "it must")
    return f"Correct {name}: {message.rstrip('.')}."
