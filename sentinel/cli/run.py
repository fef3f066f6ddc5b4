"""sentinel run"""

import asyncio
import signal
import socket
from pathlib import Path

import click
import structlog

from sentinel.runtime.checking import open_checker
from sentinel.runtime.scheduler import Scheduler
from sentinel.service.workspace import Workspace, open_workspace
from sentinel.telemetry import Metrics, configure_logging
from sentinel.web.app import create_app
from sentinel.web.server import address_of, listen_on, serving

log = structlog.get_logger()


@click.command()
@click.pass_obj
def command(path: Path) -> None:
    """Check each source on its schedule and serve metrics, until SIGTERM or Ctrl-C."""
    configure_logging()
    with open_workspace(path) as workspace, listen_on(*workspace.config.listen) as listener:
        asyncio.run(_run(workspace, listener))
    log.info("daemon.stopped")


async def _run(workspace: Workspace, listener: socket.socket) -> None:
    stop, loop, metrics = asyncio.Event(), asyncio.get_running_loop(), Metrics()
    for number in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, stop.set)
    async with open_checker(workspace, metrics) as checker:
        scheduler = Scheduler(workspace, checker)
        async with serving(create_app(workspace, metrics, lambda: scheduler.ready), listener):
            scheduler.start()
            count = len(workspace.config.sources)
            log.info("daemon.started", address=address_of(listener), sources=count)
            await stop.wait()
            await scheduler.stop()
