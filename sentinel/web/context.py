"""What the routes work with."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request

from sentinel.service.answers import Reviewer
from sentinel.service.checks import Checker
from sentinel.service.runner import Runner
from sentinel.service.workspace import Workspace
from sentinel.telemetry import Metrics
from sentinel.web.access import Tokens


@dataclass(frozen=True)
class Daemon:
    workspace: Workspace
    checker: Checker
    runner: Runner
    metrics: Metrics
    tokens: Tokens
    is_ready: Callable[[], bool]

    def reviewer(self, actor: str) -> Reviewer:
        return Reviewer(self.workspace, self.runner, actor)


async def _daemon(request: Request) -> Daemon:
    daemon: Daemon = request.app.state.daemon
    return daemon


async def _actor(request: Request) -> str:
    """Tokens are shared, so the way in and the address are all that is known of who acts."""
    way = "web UI" if "origin" in request.headers else "API"
    address = request.client.host if request.client else ""
    return f"{address[:45]} ({way})" if address and address.isprintable() else way


Running = Annotated[Daemon, Depends(_daemon)]
Actor = Annotated[str, Depends(_actor)]
