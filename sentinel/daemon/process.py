"""What the daemon and a worker share, from their start to the signal that stops them."""

import asyncio
import ctypes
import gc
import signal

from sentinel.daemon.config_reload import CONFIG_SECONDS, Reloader, SighupFlag
from sentinel.daemon.gauges import ProcessGauges
from sentinel.daemon.periodic import PeriodicTasks
from sentinel.service.workspace import Workspace
from sentinel.telemetry import Metrics

ALLOCATIONS_BETWEEN_COLLECTIONS = 10_000
"""With Python's default of 700, a single check would set off several collections."""
PROBE_SECONDS = 1
"""With the probe's own limit, how long a database that has stopped answering goes unnoticed."""
TRIM_SECONDS = 30
"""Seldom, since memory that was given back must be faulted in again."""


class Process:
    """The metrics, periodic tasks and signal handling of a daemon or a worker."""

    def __init__(self, workspace: Workspace, sighup: SighupFlag, *, applies_config: bool) -> None:
        self.metrics, self.tasks, self._stop = Metrics(), PeriodicTasks(), asyncio.Event()
        reloader = Reloader(workspace, sighup, applies=applies_config)
        self.tasks.every(CONFIG_SECONDS, reloader.follow)
        self._store = workspace.store
        self.tasks.every(PROBE_SECONDS, self._probe_store)
        self.metrics.registry.register(ProcessGauges(workspace, reloader))
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, self._stop.set)

    async def _probe_store(self) -> None:
        # Not on the store's thread, which a server that has stopped answering holds up.
        await asyncio.to_thread(self._store.probe)

    async def run(self) -> None:
        # Exempt the libraries and the config from collection, which would walk them each time.
        gc.collect()
        gc.freeze()
        gc.set_threshold(ALLOCATIONS_BETWEEN_COLLECTIONS)
        self.tasks.every(TRIM_SECONDS, trim)
        self.tasks.start()
        await self._stop.wait()
        await self.tasks.stop()


async def trim() -> None:
    """Give freed memory back. glibc would keep what the pages of one burst of checks took."""
    if release := getattr(ctypes.CDLL(None), "malloc_trim", None):
        release(0)
