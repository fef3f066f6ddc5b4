import asyncio
import socket
from contextlib import aclosing
from pathlib import Path

import click
import structlog

from sentinel.daemon.config_reload import SighupFlag
from sentinel.daemon.dispatch import open_dispatcher
from sentinel.daemon.gauges import DelayGauges
from sentinel.daemon.process import Process
from sentinel.daemon.scheduler import Scheduler
from sentinel.service.output.outbox_delivery import require_usable_channels
from sentinel.service.sources.regroup import Grouper
from sentinel.service.workspace import Refusal, Workspace, open_workspace
from sentinel.telemetry import configure_logging
from sentinel.web.app import create_app
from sentinel.web.auth import Tokens
from sentinel.web.context import Daemon
from sentinel.web.server import address_of, listen_on, serving
from sentinel.workers.pool import OCCASIONAL, Limits, WorkerPool

log = structlog.get_logger()


@click.command()
@click.pass_obj
def command(path: Path) -> None:
    """Check each source on its schedule and serve the web UI, the API and metrics.

    SENTINEL_TOKEN, SENTINEL_READ_TOKEN and SENTINEL_PUSH_TOKEN are the tokens. SIGHUP reloads the
    config. SIGTERM or Ctrl-C stops it.
    """
    sighup = SighupFlag()
    configure_logging()
    tokens = Tokens.from_environment()
    with (
        open_workspace(path) as workspace,
        listen_on(*workspace.config.listen, has_token=tokens.required) as listener,
    ):
        if workspace.store.is_read_only():
            raise Refusal(f"{workspace.store.place}: is read-only, so no check could be stored.")
        require_usable_channels(workspace.config)
        asyncio.run(_run(workspace, sighup, tokens, listener))
    log.info("daemon.stopped")


async def _run(
    workspace: Workspace, sighup: SighupFlag, tokens: Tokens, listener: socket.socket
) -> None:
    process = Process(workspace, sighup, applies_config=True)
    process.metrics.registry.register(DelayGauges(workspace))
    pool = WorkerPool(1, Limits.of(workspace.config.process), OCCASIONAL)
    async with (
        open_dispatcher(workspace, process.metrics, process.tasks) as dispatcher,
        aclosing(pool),
    ):
        scheduler = Scheduler(workspace, process.tasks, Grouper(workspace, pool))
        checker = dispatcher.checker
        daemon = Daemon(workspace, checker, pool, process.metrics, tokens, dispatcher.is_ready)
        async with aclosing(scheduler), serving(create_app(daemon), listener):
            count = len(workspace.config.sources)
            log.info("daemon.started", address=address_of(listener), sources=count)
            await process.run()
