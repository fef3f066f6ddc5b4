"""Puts the routes together."""

from collections.abc import Callable, Iterable
from importlib.metadata import version
from typing import Literal

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from sentinel.web import api, ui
from sentinel.web.base_path import BasePath
from sentinel.web.context import Daemon, Running
from sentinel.web.error_responses import handle_errors
from sentinel.web.gauges import SourceGauges
from sentinel.web.middleware import AccessControl
from sentinel.web.rendering import Json

operations = APIRouter(tags=["operations"], default_response_class=PlainTextResponse)


@operations.get("/healthz")
async def healthz() -> str:
    """The process answers."""
    return "ok\n"


@operations.get("/readyz", responses={503: {"description": "Not ready."}})
async def readyz(daemon: Running) -> Response:
    """The scheduler runs and can read the store."""
    return PlainTextResponse("ok\n") if daemon.is_ready() else PlainTextResponse("not ready\n", 503)


@operations.get("/metrics", dependencies=[api.BEARER])
def metrics(
    request: Request, daemon: Running, sources: Literal["all", "unhealthy"] = "all"
) -> Response:
    """In Prometheus's text format. With `unhealthy`, only broken and late sources have series."""
    text = daemon.metrics.as_text()
    if gauges := getattr(request.app.state, "source_gauges", None):
        text += gauges.as_text(healthy_too=sources == "all")
    return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)


async def openapi(request: Request) -> Response:
    servers = {"servers": [{"url": request.state.root}]} if request.state.root else {}
    return Json(request.app.openapi() | servers)


def create_app(daemon: Daemon) -> FastAPI:
    """The daemon's app: the API, the web UI, the metrics and the probes."""
    app = FastAPI(
        title="Sentinel",
        summary="Verified records from web pages, their changes, and the repairs that await you.",
        version=version("wrapper-sentinel"),
        # This leaves out FastAPI's documentation pages too, which load scripts from other hosts.
        openapi_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.source_gauges = SourceGauges(daemon.workspace)
    app.add_route("/openapi.json", openapi)
    routers = (api.router, operations, ui.router)
    return _assembled(app, daemon, routers, lambda: daemon.workspace.config.listen[0])


def create_monitoring_app(worker: Daemon, host: str) -> FastAPI:
    """A worker's app: its metrics and the two probes."""
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    return _assembled(app, worker, [operations], lambda: host)


def _assembled(
    app: FastAPI, daemon: Daemon, routers: Iterable[APIRouter], host: Callable[[], str]
) -> FastAPI:
    app.state.daemon = daemon
    for router in routers:
        app.include_router(router)
    handle_errors(app)
    app.add_middleware(AccessControl, daemon, host)
    app.add_middleware(BasePath, app.routes, lambda: daemon.public_url)
    return app
