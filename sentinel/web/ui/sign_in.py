"""Trades a token for a session cookie."""

import re
from datetime import timedelta
from http import HTTPStatus
from urllib.parse import parse_qsl, quote

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from sentinel.service.workspace import now
from sentinel.store.queries import sessions
from sentinel.web.auth import COOKIE, LONGEST_NAME, NAME_COOKIE, SESSION_SECONDS, Role
from sentinel.web.context import Running
from sentinel.web.rendering import render

router = APIRouter()

# Browsers take //host and /\host for other sites.
OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")


@router.get("/sign-in")
async def sign_in_page(request: Request, daemon: Running, next: str = "/") -> Response:
    if not daemon.tokens.required or getattr(request.state, "signed_in", False):
        return _onward(next)
    return render(request, "sign_in.html", next=next, refused=False)


@router.post("/sign-in")
async def sign_in(request: Request, daemon: Running) -> Response:
    form = dict(parse_qsl((await request.body()).decode(errors="replace")))
    role, place = daemon.tokens.role_of_token(form.get("token", "").strip()), form.get("next", "/")
    if role is None or role is Role.PUSHER:
        refusal = render(request, "sign_in.html", next=place, refused=True)
        refusal.status_code = HTTPStatus.FORBIDDEN
        return refusal
    session, until = daemon.tokens.new_session(role), now() + timedelta(seconds=SESSION_SECONDS)
    await daemon.workspace.write(sessions.start, session, now(), until)
    response = _onward(place)
    origin = request.headers.get("origin", "")
    secure = request.scope["scheme"] == "https" or origin.startswith("https:")
    name = quote(form.get("name", "")[:LONGEST_NAME], safe="")
    for cookie, value in ((COOKIE, session), (NAME_COOKIE, name)):
        response.set_cookie(
            cookie,
            value,
            SESSION_SECONDS,
            path=request.state.root or "/",
            httponly=True,
            samesite="lax",
            secure=secure,
        )
    return response


@router.post("/sign-out")
async def sign_out(request: Request, daemon: Running) -> Response:
    if getattr(request.state, "signed_in", False):
        await daemon.workspace.write(sessions.end, request.cookies[COOKIE])
    response = _onward("/sign-in")
    for cookie in (COOKIE, NAME_COOKIE):
        response.delete_cookie(cookie, request.state.root or "/")
    return response


def _onward(place: str) -> Response:
    return RedirectResponse(place if OWN_PATH.fullmatch(place) else "/", HTTPStatus.SEE_OTHER)
