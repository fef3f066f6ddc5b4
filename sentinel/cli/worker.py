import asyncio
import socket
from contextlib import ExitStack, aclosing, nullcontext
from pathlib import Path

import click
import structlog

from sentinel.config.load import listen_address
from sentinel.daemon.config_reload import SighupFlag
from sentinel.daemon.dispatch import open_dispatcher
from sentinel.daemon.process import Process
from sentinel.service.remembered_config import load_known_config
from sentinel.service.workspace import Refusal, Workspace, workspace_for
from sentinel.store.db.sqlite import file_of
from sentinel.telemetry import configure_logging
from sentinel.web.app import create_monitoring_app
from sentinel.web.auth import Tokens
from sentinel.web.context import Daemon
from sentinel.web.server import address_of, listen_on, serving
from sentinel.workers.pool import Limits, WorkerPool

log = structlog.get_logger()


@click.command()
@click.option("--listen", metavar="HOST:PORT", help="Serve /metrics, /healthz and /readyz here.")
@click.pass_obj
def command(path: Path, listen: str | None) -> None:
    """Take over a share of the checks from `sentinel run`. Both need the same config file, whose
    `database` is PostgreSQL.

    SIGTERM or Ctrl-C stops it.
    """
    sighup = SighupFlag()
    configure_logging()
    try:
        address = None if listen is None else listen_address(listen)
    except ValueError:
        raise click.BadParameter("Write it as in 127.0.0.1:8471.", param_hint="--listen") from None
    config, tokens = load_known_config(path), Tokens.from_environment()
    if file_of(config.database):
        raise Refusal(
            f"{path}: workers need PostgreSQL, and `database` is an SQLite file. `sentinel run` "
            'needs no worker. To add machines, set `database = "postgresql://..."` and copy the '
            "data with `sentinel restore`."
        )
    with ExitStack() as stack:
        listener = address and stack.enter_context(listen_on(*address, has_token=tokens.required))
        workspace = stack.enter_context(workspace_for(config, apply=False))
        asyncio.run(_run(workspace, sighup, tokens, listener, address[0] if address else ""))
    log.info("worker.stopped")


async def _run(
    workspace: Workspace,
    sighup: SighupFlag,
    tokens: Tokens,
    listener: socket.socket | None,
    host: str,
) -> None:
    process = Process(workspace, sighup, applies_config=False)
    async with (
        open_dispatcher(workspace, process.metrics, process.tasks) as dispatcher,
        aclosing(WorkerPool(1, Limits.of(workspace.config.process))) as pool,
    ):
        worker = Daemon(
            workspace, dispatcher.checker, pool, process.metrics, tokens, dispatcher.is_ready
        )
        app = create_monitoring_app(worker, host)
        async with serving(app, listener) if listener else nullcontext():
            log.info("worker.started", address=listener and address_of(listener))
            await process.run()
