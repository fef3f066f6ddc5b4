"""What the daemon and a worker share, from their start to the signal that stops them."""

import asyncio
import signal

from sentinel.daemon import memory
from sentinel.daemon.config_reload import CONFIG_SECONDS, Reloader, SighupFlag
from sentinel.daemon.gauges import ProcessGauges
from sentinel.daemon.periodic import PeriodicTasks
from sentinel.service.workspace import Workspace
from sentinel.telemetry import Metrics


class Process:
    """The metrics, periodic tasks and signal handling of a daemon or a worker."""

    def __init__(self, workspace: Workspace, sighup: SighupFlag, *, applies_config: bool) -> None:
        self.metrics, self.tasks, self._stop = Metrics(), PeriodicTasks(), asyncio.Event()
        reloader = Reloader(workspace, sighup, applies=applies_config)
        self.tasks.every(CONFIG_SECONDS, reloader.follow)
        self.metrics.registry.register(ProcessGauges(workspace, reloader))
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, self._stop.set)

    async def run(self) -> None:
        memory.freeze_startup_objects()
        self.tasks.every(memory.TRIM_SECONDS, memory.trim)
        self.tasks.start()
        await self._stop.wait()
        await self.tasks.stop()
