"""What a worker serves: its metrics and the two probes."""

from fastapi import FastAPI

from sentinel.web.app import operations
from sentinel.web.context import Daemon
from sentinel.web.error_responses import handle_errors
from sentinel.web.middleware import AccessControl


def create_monitoring_app(worker: Daemon, host: str) -> FastAPI:
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    app.state.daemon = worker
    app.include_router(operations)
    handle_errors(app)
    app.add_middleware(
        AccessControl, worker.tokens, lambda: (host.lower(), *worker.workspace.config.allowed_hosts)
    )
    return app
