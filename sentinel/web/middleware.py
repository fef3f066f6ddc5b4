"""What every request passes first: the Host check, the CSRF check, the token and a size limit."""

import re
from collections.abc import Callable
from http import HTTPStatus
from ipaddress import ip_address
from urllib.parse import quote, urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sentinel.store import StoreError
from sentinel.store.queries import sessions
from sentinel.web.auth import COOKIE, Role
from sentinel.web.context import Daemon
from sentinel.web.error_responses import error_response, is_for_person

PROBES = ("/healthz", "/readyz")
PUBLIC = ("/openapi.json", "/sign-in", "/sign-out")
PUSH_PATH = re.compile(r"/api/v1/sources/[^/]+/pages")
LARGEST_BODY = 1_000_000
"""In bytes. A body holds settings or selectors. A pushed page has its source's limit instead."""
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; frame-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class AccessControl:
    """Middleware that refuses what a caller may not do, and adds the security headers."""

    def __init__(self, app: ASGIApp, daemon: Daemon, host: Callable[[], str]) -> None:
        """`host` gives the name that this server listens on."""
        self._app = app
        self._daemon = daemon
        self._tokens = daemon.tokens
        self._host = host

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        # The server leaves the body out, by the method in its own copy of the scope.
        scope = {**scope, "method": "GET"} if scope["method"] == "HEAD" else scope
        request = Request(scope)
        try:
            refusal = None if scope["path"] in PROBES else await self._refusal(request)
        except StoreError as error:
            refusal = error_response(request, HTTPStatus.SERVICE_UNAVAILABLE, str(error))
        body = receive if _is_push(request) else _limited(receive)
        await (refusal or self._app)(scope, body, send_with_headers)

    async def _refusal(self, request: Request) -> Response | None:
        scheme, _, offered = request.headers.get("authorization", "").partition(" ")
        role = self._tokens.role_of_token(offered.strip()) if scheme.lower() == "bearer" else None
        path = request.scope["path"]
        is_static = path.startswith("/static/")
        # A browser sends no bearer token by itself, so another site cannot borrow one.
        if role is None:
            if problem := self._foreign_host(request) or self._foreign_page(request):
                return error_response(request, HTTPStatus.FORBIDDEN, problem)
            role = None if is_static else await self._role_of_session(request)
            request.state.signed_in = role is not None
        request.state.role = role = role if self._tokens.required else Role.OPERATOR
        if path in PUBLIC or is_static:
            return None
        if role is None:
            return _ask_for_token(request)
        if role is Role.READER and request.method != "GET":
            return error_response(request, HTTPStatus.FORBIDDEN, "This token can only read.")
        if role is Role.PUSHER and not _is_push(request):
            return error_response(request, HTTPStatus.FORBIDDEN, "This token can only push pages.")
        return None

    async def _role_of_session(self, request: Request) -> Role | None:
        cookie = request.cookies.get(COOKIE, "")

        def is_open() -> bool:
            with self._daemon.workspace.store.read() as db:
                return sessions.is_open(db, cookie)

        role = self._tokens.role_of_session(cookie)
        holds = role is not None and await run_in_threadpool(is_open)
        return role if holds else None

    def _foreign_host(self, request: Request) -> str | None:
        """Any site can point its own name at this address, and then counts as our origin."""
        name = _host_name(request.headers.get("host", ""))
        ours = ("localhost", self._host().lower(), urlsplit(self._daemon.public_url).hostname)
        if name in (*ours, *self._daemon.workspace.config.allowed_hosts) or _is_address(name):
            return None
        return (
            f'This server does not answer to "{name}". If it should, add that to `allowed_hosts`.'
        )

    def _foreign_page(self, request: Request) -> str | None:
        """Browsers say where a request comes from, and a page cannot forge that."""
        headers = request.headers
        site, origin = headers.get("sec-fetch-site"), headers.get("origin")
        if site in ("same-origin", "none"):
            return None
        if request.method == "GET":
            # Following a link, as from an alert, is fine.
            allowed = site is None or headers.get("sec-fetch-dest") == "document"
        elif site is None and origin is None:
            allowed = COOKIE not in request.cookies
        else:
            # A proxy may put its own idea of the host in `Host`.
            ours = (headers.get("host"), urlsplit(self._daemon.public_url).netloc.lower() or None)
            allowed = site is None and (origin or "").partition("://")[2] in ours
        return None if allowed else "This request came from another site's page, and is refused."


def _is_push(request: Request) -> bool:
    return request.method == "POST" and PUSH_PATH.fullmatch(request.scope["path"]) is not None


def _ask_for_token(request: Request) -> Response:
    if request.method == "GET" and is_for_person(request):
        query = request.scope["query_string"].decode("latin-1")
        place = quote(request.scope["path"]) + (f"?{query}" if query else "")
        return RedirectResponse(f"/sign-in?next={quote(place, safe='')}", HTTPStatus.SEE_OTHER)
    message = "Sign in, or send the token as `Authorization: Bearer TOKEN`."
    return error_response(request, HTTPStatus.UNAUTHORIZED, message, {"WWW-Authenticate": "Bearer"})


def _limited(receive: Receive) -> Receive:
    size = 0

    async def counting() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        if size > LARGEST_BODY:
            raise HTTPException(413, f"The request is larger than {LARGEST_BODY:,} bytes.")
        return message

    return counting


def _host_name(header: str) -> str:
    try:
        return (urlsplit(f"//{header}").hostname or "").rstrip(".")
    except ValueError:
        return header


def _is_address(name: str) -> bool:
    try:
        ip_address(name)
    except ValueError:
        return False
    return True
