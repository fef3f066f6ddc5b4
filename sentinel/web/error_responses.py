"""Every error in one shape: JSON for a program, and a page for a person."""

from collections.abc import Mapping
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from sentinel.errors import SentinelError
from sentinel.service.check.push import Overloaded
from sentinel.service.output.published import CursorGone
from sentinel.service.workspace import NotFound, Refusal
from sentinel.store import StoreError
from sentinel.web.rendering import Json, render

CODES = {
    400: "invalid",
    401: "unauthorized",
    403: "forbidden",
    404: "not_found",
    405: "method_not_allowed",
    408: "timeout",
    409: "conflict",
    410: "cursor_gone",
    413: "too_large",
    422: "invalid",
    429: "busy",
    503: "store_unavailable",
}
STATUSES = {NotFound: 404, Refusal: 409, CursorGone: 410, StoreError: 503, SentinelError: 422}
RETRY_SECONDS = 1
"""About what a full queue of ordinary pushed pages takes."""
MOST_PROBLEMS = 5
"""One wrong value can fail every branch of a union."""


def is_for_person(request: Request) -> bool:
    path: str = request.scope["path"]
    return "text/html" in request.headers.get("accept", "") and not path.startswith("/api/")


def error_response(
    request: Request, status: int, message: str, headers: Mapping[str, str] | None = None
) -> Response:
    response: Response
    if is_for_person(request):
        response = render(request, "error.html", title=HTTPStatus(status).phrase, message=message)
    else:
        response = Json({"error": {"code": CODES.get(status, "internal"), "message": message}})
    response.status_code = status
    response.headers.update(headers or {})
    return response


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(SentinelError)
    async def refused(request: Request, error: SentinelError) -> Response:
        status = next(status for kind, status in STATUSES.items() if isinstance(error, kind))
        return error_response(request, status, str(error))

    @app.exception_handler(Overloaded)
    async def overloaded(request: Request, error: Overloaded) -> Response:
        return error_response(request, 429, str(error), {"Retry-After": str(RETRY_SECONDS)})

    @app.exception_handler(HTTPException)
    async def unrouted(request: Request, error: HTTPException) -> Response:
        message = "There is nothing at this address." if error.status_code == 404 else error.detail
        return error_response(request, error.status_code, message, error.headers)

    @app.exception_handler(RequestValidationError)
    async def malformed(request: Request, error: RequestValidationError) -> Response:
        # Never the input itself, which may hold a secret.
        problems = [
            f"`{'.'.join(map(str, each['loc'][1:] or each['loc']))}`: "
            f"{each['msg'].removeprefix('Value error, ').rstrip('.')}."
            for each in error.errors()[:MOST_PROBLEMS]
        ]
        if isinstance(error.body, bytes):
            problems.append("Send JSON, with `Content-Type: application/json`.")
        return error_response(request, 422, " ".join(problems))

    @app.exception_handler(Exception)
    async def crashed(request: Request, _: Exception) -> Response:
        return error_response(request, 500, "Sentinel failed on this. Its log has the details.")
