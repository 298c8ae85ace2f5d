"""Every error leaves the API as an RFC 9457 problem."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

import structlog
from fastapi import FastAPI, Request, Response
from fastapi.encoders import jsonable_encoder
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from skillgrid.kit.problems import Invalid, Problem
from skillgrid.kit.schema import Output
from skillgrid.kit.text import clip, map_strings, storable
from skillgrid.kit.validation import MOST_ERRORS
from skillgrid.storage.database import is_outage
from skillgrid.storage.reserve import is_disk_full, refusal_for

log = structlog.get_logger(__name__)

PROBLEM_MEDIA_TYPE = "application/problem+json"
# A message may quote what was sent.
_LONGEST_MESSAGE = 2000


class FieldError(Output):
    pointer: str
    """A JSON Pointer into the body, or the name of a parameter."""
    detail: str


class ProblemDetails(Output):
    type: str
    title: str
    status: int
    code: str
    """Stable: branch on this."""
    detail: str
    """What went wrong and what to do, for a person."""
    errors: list[FieldError] = []


PROBLEM_RESPONSES: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": ProblemDetails, "description": "Refused. `code` says why."},
    "5XX": {"model": ProblemDetails, "description": "The server could not answer."},
}


def problem_response(
    status: int,
    code: str,
    detail: str,
    headers: Mapping[str, str] | None = None,
    **extensions: Any,
) -> Response:
    problem = ProblemDetails(
        type="about:blank", title=HTTPStatus(status).phrase, status=status, code=code, detail=detail
    )
    body = map_strings(jsonable_encoder({**dict(problem), **extensions}), storable)
    return JSONResponse(body, status, headers, PROBLEM_MEDIA_TYPE)


def render(error: Exception) -> Response:
    if is_disk_full(error):
        error = refusal_for(error)
    if isinstance(error, RequestValidationError):
        error = _invalid_request(error)
    if isinstance(error, Problem):
        return problem_response(
            error.status, error.code, error.detail, error.headers, **error.extensions
        )
    if isinstance(error, HTTPException):
        code = HTTPStatus(error.status_code).name.lower()
        detail = f"{error.detail}. The routes are listed at /docs."
        return problem_response(error.status_code, code, detail, error.headers)
    if is_outage(error):
        log.warning("request.database_unavailable", error=type(error).__name__)
        detail = "The database cannot be reached. Try again shortly."
        return problem_response(503, "database_unavailable", detail, {"Retry-After": "2"})
    log.error("request.crashed", exc_info=error)
    return problem_response(500, "internal_error", "This is a bug. The server's log has the cause.")


def install_error_handlers(app: FastAPI) -> None:
    async def handle(_request: Request, error: Exception) -> Response:
        return render(error)

    for kind in (Problem, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, handle)


def _invalid_request(error: RequestValidationError) -> Invalid:
    errors, sentences = [], []
    # The offending values are left out: one of them may be a key.
    for each in error.errors()[:MOST_ERRORS]:
        place, *path = (clip(str(part), 100) for part in each["loc"])
        unknown = each["type"] == "extra_forbidden"
        message = clip(each["msg"].removeprefix("Value error, "), _LONGEST_MESSAGE)
        detail = "unknown field" if unknown else message
        escaped = "".join("/" + part.replace("~", "~0").replace("/", "~1") for part in path)
        errors.append(FieldError(pointer=escaped if place == "body" else path[0], detail=detail))
        sentences.append(f"{'.'.join(path) or place}: {detail}")
    return Invalid("invalid_request", "; ".join(sentences) + ".", errors=errors)
