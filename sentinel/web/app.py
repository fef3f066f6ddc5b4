"""The routes."""

from collections.abc import Callable

from fastapi import FastAPI, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from sentinel.service.workspace import Workspace
from sentinel.telemetry import Metrics
from sentinel.web.gauges import SourceGauges


def create_app(workspace: Workspace, metrics: Metrics, is_ready: Callable[[], bool]) -> FastAPI:
    # FastAPI's own documentation pages load scripts from other hosts.
    app = FastAPI(title="Sentinel", docs_url=None, redoc_url=None)
    metrics.registry.register(SourceGauges(workspace))

    @app.get("/healthz", response_class=PlainTextResponse)
    async def healthz() -> str:
        """The process answers."""
        return "ok\n"

    @app.get("/readyz", response_class=PlainTextResponse)
    async def readyz() -> Response:
        """The scheduler runs and can read the store. 503 if not."""
        return PlainTextResponse("ok\n") if is_ready() else PlainTextResponse("not ready\n", 503)

    @app.get("/metrics", response_class=PlainTextResponse)
    def prometheus_metrics() -> Response:
        """In Prometheus's text format."""
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    return app
