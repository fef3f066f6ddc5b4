"""What the routes work with."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from http import HTTPStatus
from typing import Annotated
from urllib.parse import unquote

from fastapi import Depends, HTTPException, Request

from sentinel.service.check.checker import Checker
from sentinel.service.check.push import PushQueue
from sentinel.service.review.actions import Reviewer
from sentinel.service.workspace import Workspace
from sentinel.telemetry import Metrics
from sentinel.web.auth import LONGEST_NAME, NAME_COOKIE, Role, Tokens
from sentinel.workers.runner import Runner


@dataclass(frozen=True)
class Daemon:
    """The parts of the running process that routes use."""

    workspace: Workspace
    checker: Checker
    runner: Runner
    metrics: Metrics
    tokens: Tokens
    is_ready: Callable[[], bool]

    @cached_property
    def pushes(self) -> PushQueue:
        return PushQueue(self.workspace, self.checker)

    @property
    def public_url(self) -> str:
        return self.workspace.config.operations.public_url or ""

    def reviewer(self, actor: str) -> Reviewer:
        return Reviewer(self.workspace, self.runner, actor)


async def _daemon(request: Request) -> Daemon:
    daemon: Daemon = request.app.state.daemon
    return daemon


async def _actor(request: Request) -> str:
    """Tokens are shared, so a name is only what its bearer says. Without one, the address."""
    way = "web UI" if "origin" in request.headers else "API"
    # Headers arrive as Latin-1, and people's names are sent as UTF-8.
    sent = request.headers.get("sentinel-actor", "").encode("latin-1").decode(errors="replace")
    name = sent or unquote(request.cookies.get(NAME_COOKIE, ""))
    who = name.strip()[:LONGEST_NAME] or (request.client.host if request.client else "")
    return f"{who} ({way})" if who and who.isprintable() else way


def refuse_reader(request: Request) -> None:
    """For a page that is only a form."""
    if request.state.role is not Role.OPERATOR:
        raise HTTPException(HTTPStatus.FORBIDDEN, "This token can only read.")


Running = Annotated[Daemon, Depends(_daemon)]
Actor = Annotated[str, Depends(_actor)]
