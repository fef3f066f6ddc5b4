"""The daemon's clock. Due times live in the store; APScheduler only drives the ticks."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from datetime import UTC
from typing import Any

import structlog
from apscheduler.schedulers.asyncio import AsyncIOScheduler

from sentinel.errors import SentinelError
from sentinel.service.checks import Checker
from sentinel.service.grouping import Grouper
from sentinel.service.leases import Overtaken
from sentinel.service.workspace import Workspace, now
from sentinel.store import sources

DISPATCH_SECONDS = 0.25
CONFIG_SECONDS = 1
NEWCOMERS_SECONDS = 1
HOUSEKEEPING_SECONDS = 3600
REST_FOR_EACH_SECOND_OF_GROUPING = 5
PAUSE_AFTER_CRASH_SECONDS = 30
GRACE_SECONDS = 5
STALLED_SECONDS = 60

log = structlog.get_logger()


class Scheduler:
    def __init__(self, workspace: Workspace, checker: Checker, grouper: Grouper) -> None:
        self._workspace = workspace
        self._checker = checker
        self._grouper = grouper
        self._timer = AsyncIOScheduler(timezone=UTC)
        self._checks: dict[str, asyncio.Task[None]] = {}
        self._chores: dict[str, asyncio.Task[None]] = {}
        self._stopping = asyncio.Event()
        self._last_dispatch = float("-inf")
        self._unusable_config: str | None = None

    @property
    def ready(self) -> bool:
        """Whether due sources are being read from the store and started."""
        recent = time.monotonic() - self._last_dispatch < STALLED_SECONDS
        return recent and not self._stopping.is_set()

    def start(self) -> None:
        self._every(DISPATCH_SECONDS, self._dispatch)
        self._every(CONFIG_SECONDS, self._follow_config)
        self._every(NEWCOMERS_SECONDS, self._place_newcomers)
        self._every(HOUSEKEEPING_SECONDS, self._keep_house)
        self._timer.start()

    async def stop(self) -> None:
        """Give running checks a moment. One that is cut off stores nothing, and stays due."""
        self._stopping.set()
        self._timer.shutdown(wait=False)
        if tasks := [*self._checks.values(), *self._chores.values()]:
            _, unfinished = await asyncio.wait(tasks, timeout=GRACE_SECONDS)
            for task in unfinished:
                task.cancel()
            await asyncio.gather(*unfinished, return_exceptions=True)

    def _every(self, seconds: float, chore: Callable[[], Awaitable[None]]) -> None:
        async def guarded() -> None:
            try:
                await chore()
            except Exception:
                log.exception("chore.crashed", chore=chore.__name__.lstrip("_"))
                await self._pause(PAUSE_AFTER_CRASH_SECONDS)

        async def tick() -> None:
            # As a task of ours it is neither cancelled by APScheduler nor reported as overrunning.
            self._launch(self._chores, chore.__name__, guarded)

        self._timer.add_job(
            tick,
            "interval",
            seconds=seconds,
            next_run_time=now(),
            coalesce=True,
            misfire_grace_time=None,
            max_instances=10,
        )

    def _launch(
        self,
        running: dict[str, asyncio.Task[None]],
        name: str,
        work: Callable[..., Coroutine[Any, Any, None]],
        *args: object,
    ) -> None:
        if name not in running and not self._stopping.is_set():
            running[name] = asyncio.create_task(work(*args))
            running[name].add_done_callback(lambda _: running.pop(name))

    async def _dispatch(self) -> None:
        for name in await self._workspace.read(sources.due, now()):
            self._launch(self._checks, name, self._check, name)
        self._last_dispatch = time.monotonic()

    async def _check(self, name: str) -> None:
        # The source stays due after either error. The pause keeps it from looping.
        try:
            await self._checker.check_if_due(name)
        except Overtaken:
            await self._pause(CONFIG_SECONDS)
        except Exception:
            log.exception("check.crashed", source=name)
            await self._pause(PAUSE_AFTER_CRASH_SECONDS)

    async def _follow_config(self) -> None:
        """Any command applies an edited file to the store. The daemon then reads the file too."""
        applied = await self._workspace.read(sources.config_digest)
        if applied == self._workspace.config.digest:
            return
        try:
            await self._workspace.reload()
        except SentinelError as error:
            if str(error) != self._unusable_config:
                log.error("config.not_reloaded", error=str(error))
            self._unusable_config = str(error)
        else:
            self._unusable_config = None
            log.info("config.reloaded", sources=len(self._workspace.config.sources))

    async def _place_newcomers(self) -> None:
        started = time.monotonic()
        await self._grouper.place_newcomers()
        # While thousands of new sources get their first check, each round finds more of them.
        await self._pause(REST_FOR_EACH_SECOND_OF_GROUPING * (time.monotonic() - started))

    async def _keep_house(self) -> None:
        await self._workspace.write(self._workspace.store.optimize)
        await self._grouper.regroup()

    async def _pause(self, seconds: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._stopping.wait(), seconds)
