"""Trades a token for a session cookie."""

import re
from http import HTTPStatus
from urllib.parse import parse_qsl

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from sentinel.web.access import COOKIE, SESSION_SECONDS
from sentinel.web.context import Running
from sentinel.web.rendering import render

router = APIRouter()

# Browsers take //host and /\host for other sites.
OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")


@router.get("/sign-in")
async def sign_in_page(request: Request, daemon: Running, next: str = "/") -> Response:
    if not daemon.tokens.required:
        return _onward(next)
    return render(request, "sign_in.html", next=next, refused=False)


@router.post("/sign-in")
async def sign_in(request: Request, daemon: Running) -> Response:
    form = dict(parse_qsl((await request.body()).decode(errors="replace")))
    role, place = daemon.tokens.role_of_token(form.get("token", "").strip()), form.get("next", "/")
    if role is None:
        refusal = render(request, "sign_in.html", next=place, refused=True)
        refusal.status_code = HTTPStatus.FORBIDDEN
        return refusal
    response = _onward(place)
    response.set_cookie(
        COOKIE,
        daemon.tokens.new_session(role),
        SESSION_SECONDS,
        httponly=True,
        samesite="lax",
        secure=request.scope["scheme"] == "https"
        or request.headers.get("origin", "").startswith("https:"),
    )
    return response


@router.post("/sign-out")
async def sign_out() -> Response:
    response = _onward("/sign-in")
    response.delete_cookie(COOKIE)
    return response


def _onward(place: str) -> Response:
    return RedirectResponse(place if OWN_PATH.fullmatch(place) else "/", HTTPStatus.SEE_OTHER)
