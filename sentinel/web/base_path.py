"""Serving below a path, such as /tools/sentinel, where `public_url` has one."""

from collections.abc import Callable, Sequence
from urllib.parse import quote, unquote, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.routing import BaseRoute, Match
from starlette.types import ASGIApp, Message, Receive, Scope, Send


class BasePath:
    """Middleware that puts the path before each `Location`, and in `request.state.root`.

    A proxy strips the path. Pages link to it all the same, so a request that comes directly has
    it stripped here.
    """

    def __init__(
        self, app: ASGIApp, routes: Sequence[BaseRoute], public_url: Callable[[], str]
    ) -> None:
        self._app = app
        self._routes = routes
        self._public_url = public_url

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        base = unquote(urlsplit(self._public_url()).path)
        root = scope.setdefault("state", {})["root"] = quote(base)
        if base and f"{scope['path']}/".startswith(f"{base}/") and not self._is_routed(scope):
            scope["path"] = scope["path"].removeprefix(base) or "/"

        async def send_with_root(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                if headers.get("location", "").startswith("/"):
                    headers["location"] = root + headers["location"]
            await send(message)

        await self._app(scope, receive, send_with_root)

    def _is_routed(self, scope: Scope) -> bool:
        """A base such as /reviews is also the start of paths that a proxy has stripped."""
        return any(route.matches(scope)[0] is not Match.NONE for route in self._routes)
