"""sentinel run"""

import asyncio
import signal
import socket
from contextlib import aclosing
from pathlib import Path

import click
import structlog

from sentinel.runtime.checking import open_checker
from sentinel.runtime.health import HealthGauges
from sentinel.runtime.pool import WorkerPool
from sentinel.runtime.reloading import Reloader
from sentinel.runtime.scheduler import Scheduler
from sentinel.service.delivery import require_usable_channels
from sentinel.service.grouping import Grouper
from sentinel.service.workspace import Workspace, open_workspace
from sentinel.telemetry import Metrics, configure_logging
from sentinel.web.access import Tokens
from sentinel.web.app import create_app
from sentinel.web.context import Daemon
from sentinel.web.server import address_of, listen_on, serving

log = structlog.get_logger()


@click.command()
@click.pass_obj
def command(path: Path) -> None:
    """Check each source on its schedule and serve the web UI, the API and metrics.

    SENTINEL_TOKEN and SENTINEL_READ_TOKEN are the tokens. SIGHUP reloads the config. SIGTERM or
    Ctrl-C stops it.
    """
    # While the daemon starts, a SIGHUP must neither end the process nor get lost.
    early_hangups: list[int] = []
    signal.signal(signal.SIGHUP, lambda number, _: early_hangups.append(number))
    configure_logging()
    tokens = Tokens.from_environment()
    with (
        open_workspace(path) as workspace,
        listen_on(*workspace.config.listen, has_token=tokens.required) as listener,
    ):
        require_usable_channels(workspace.config)
        reloader = Reloader(workspace)
        signal.signal(signal.SIGHUP, lambda *_: reloader.request())
        if early_hangups:
            reloader.request()
        asyncio.run(_run(workspace, reloader, tokens, listener))
    log.info("daemon.stopped")


async def _run(
    workspace: Workspace, reloader: Reloader, tokens: Tokens, listener: socket.socket
) -> None:
    stop, loop, metrics = asyncio.Event(), asyncio.get_running_loop(), Metrics()
    metrics.registry.register(HealthGauges(workspace, reloader))
    for number in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, stop.set)
    async with open_checker(workspace, metrics) as checker, aclosing(WorkerPool(1)) as pool:
        scheduler = Scheduler(workspace, checker, Grouper(workspace, pool), reloader)
        daemon = Daemon(workspace, checker, pool, metrics, tokens, lambda: scheduler.ready)
        async with serving(create_app(daemon), listener):
            scheduler.start()
            count = len(workspace.config.sources)
            log.info("daemon.started", address=address_of(listener), sources=count)
            await stop.wait()
            await scheduler.stop()
