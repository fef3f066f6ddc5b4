"""What every request passes first: the Host check, the CSRF check, the token and a size limit."""

import re
from collections.abc import Callable, Collection
from http import HTTPStatus
from ipaddress import ip_address
from urllib.parse import quote, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sentinel.web.auth import COOKIE, Role, Tokens
from sentinel.web.error_responses import error_response, is_for_person

PROBES = ("/healthz", "/readyz")
PUBLIC = ("/openapi.json", "/sign-in", "/sign-out")
READING = ("GET", "HEAD")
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

    def __init__(
        self,
        app: ASGIApp,
        tokens: Tokens,
        names: Callable[[], Collection[str]],
        public_url: Callable[[], str],
    ) -> None:
        """`names` gives the host names under which this server may be reached."""
        self._app = app
        self._tokens = tokens
        self._names = names
        self._public_url = public_url

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        request = Request(scope)
        refusal = None if scope["path"] in PROBES else self._refusal(request)
        body = receive if _is_push(request) else _limited(receive)
        await (refusal or self._app)(scope, body, send_with_headers)

    def _refusal(self, request: Request) -> Response | None:
        scheme, _, offered = request.headers.get("authorization", "").partition(" ")
        role = self._tokens.role_of_token(offered.strip()) if scheme.lower() == "bearer" else None
        # A browser sends no bearer token by itself, so another site cannot borrow one.
        if role is None:
            if problem := self._foreign_host(request) or self._foreign_page(request):
                return error_response(request, HTTPStatus.FORBIDDEN, problem)
            role = self._tokens.role_of_session(request.cookies.get(COOKIE, ""))
            request.state.signed_in = role is not None
        request.state.role = role = role if self._tokens.required else Role.OPERATOR
        path = request.scope["path"]
        if path in PUBLIC or path.startswith("/static/"):
            return None
        if role is None:
            return _ask_for_token(request)
        if role is Role.READER and request.method not in READING:
            return error_response(request, HTTPStatus.FORBIDDEN, "This token can only read.")
        if role is Role.PUSHER and not _is_push(request):
            return error_response(request, HTTPStatus.FORBIDDEN, "This token can only push pages.")
        return None

    def _foreign_host(self, request: Request) -> str | None:
        """Any site can point its own name at this address, and then counts as our origin."""
        name = _host_name(request.headers.get("host", ""))
        public = urlsplit(self._public_url()).hostname
        if name in ("localhost", public, *self._names()) or _is_address(name):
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
        if request.method in READING:
            # Following a link, as from an alert, is fine.
            allowed = site is None or headers.get("sec-fetch-dest") == "document"
        elif site is None and origin is None:
            allowed = COOKIE not in request.cookies
        else:
            # A proxy may put its own idea of the host in `Host`.
            ours = (headers.get("host"), urlsplit(self._public_url()).netloc.lower() or None)
            allowed = site is None and (origin or "").partition("://")[2] in ours
        return None if allowed else "This request came from another site's page, and is refused."


def _is_push(request: Request) -> bool:
    return request.method == "POST" and PUSH_PATH.fullmatch(request.scope["path"]) is not None


def _ask_for_token(request: Request) -> Response:
    if request.method in READING and is_for_person(request):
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
