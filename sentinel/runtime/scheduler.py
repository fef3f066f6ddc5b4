"""The daemon's clock. Due times live in the store; APScheduler only drives the ticks."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from datetime import UTC
from typing import Any

import structlog
from apscheduler.schedulers.asyncio import AsyncIOScheduler

from sentinel.runtime.reloading import Reloader
from sentinel.service.checks import Checker
from sentinel.service.delivery import Courier
from sentinel.service.grouping import Grouper
from sentinel.service.leases import LEASE_TIME, Overtaken
from sentinel.service.pruning import prune
from sentinel.service.workspace import Workspace, now
from sentinel.store import StoreError, sources

DISPATCH_SECONDS = 0.25
CONFIG_SECONDS = 1
NEWCOMERS_SECONDS = 1
OUTBOX_SECONDS = 1
HOUSEKEEPING_SECONDS = 3600
REST_FOR_EACH_SECOND_OF_GROUPING = 5
PAUSE_AFTER_CRASH_SECONDS = 30
PAUSE_WITHOUT_STORE_SECONDS = 2
GRACE_SECONDS = 5
STALLED_SECONDS = 60
REPEAT_ERROR_SECONDS = 60

log = structlog.get_logger()


class Scheduler:
    def __init__(
        self, workspace: Workspace, checker: Checker, grouper: Grouper, reloader: Reloader
    ) -> None:
        self._workspace = workspace
        self._checker = checker
        self._grouper = grouper
        self._reloader = reloader
        self._courier = Courier(workspace)
        self._timer = AsyncIOScheduler(timezone=UTC)
        self._checks: dict[str, asyncio.Task[None]] = {}
        self._chores: dict[str, asyncio.Task[None]] = {}
        self._stopping = asyncio.Event()
        self._last_dispatch = float("-inf")
        self._last_store_error = float("-inf")

    @property
    def ready(self) -> bool:
        """Whether due sources are being read from the store and started."""
        recent = time.monotonic() - self._last_dispatch < STALLED_SECONDS
        return recent and not self._stopping.is_set()

    def start(self) -> None:
        self._every(DISPATCH_SECONDS, self._dispatch)
        self._every(CONFIG_SECONDS, self._reloader.follow)
        self._every(OUTBOX_SECONDS, self._dispatch_messages)
        self._every(NEWCOMERS_SECONDS, self._place_newcomers)
        self._every(HOUSEKEEPING_SECONDS, self._keep_house)
        self._every(HOUSEKEEPING_SECONDS, self._prune)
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
        await self._courier.aclose()

    def _every(self, seconds: float, chore: Callable[[], Awaitable[None]]) -> None:
        async def tick() -> None:
            # As a task of ours it is neither cancelled by APScheduler nor reported as overrunning.
            self._launch(self._chores, chore.__name__, self._do, chore)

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

    async def _do(self, chore: Callable[..., Awaitable[None]], *args: object) -> None:
        try:
            await chore(*args)
        except StoreError as error:
            await self._wait_for_store(error)
        except Exception:
            log.exception("chore.crashed", chore=chore.__name__.lstrip("_"))
            await self._pause(PAUSE_AFTER_CRASH_SECONDS)

    async def _dispatch(self) -> None:
        try:
            due = await self._workspace.read(sources.due, now())
        except StoreError:
            self._last_dispatch = float("-inf")
            raise
        for name in due:
            self._launch(self._checks, name, self._check, name)
        self._last_dispatch = time.monotonic()

    async def _check(self, name: str) -> None:
        # The source stays due after any error. The pause keeps it from looping.
        try:
            await self._checker.check_if_due(name)
        except Overtaken:
            await self._pause(CONFIG_SECONDS)
        except StoreError as error:
            # The page may have been fetched, and a full disk must not make us hammer its site.
            await self._wait_for_store(error, LEASE_TIME.total_seconds())
        except Exception:
            log.exception("check.crashed", source=name)
            await self._pause(PAUSE_AFTER_CRASH_SECONDS)

    async def _dispatch_messages(self) -> None:
        # A task for each, so that a receiver that hangs delays no other.
        for key in await self._courier.due():
            self._launch(self._chores, " ".join(key), self._do, self._courier.deliver, key)

    async def _place_newcomers(self) -> None:
        started = time.monotonic()
        await self._grouper.place_newcomers()
        # While thousands of new sources get their first check, each round finds more of them.
        await self._pause(REST_FOR_EACH_SECOND_OF_GROUPING * (time.monotonic() - started))

    async def _keep_house(self) -> None:
        await self._workspace.write(self._workspace.store.optimize)
        await self._grouper.regroup()

    async def _prune(self) -> None:
        deleted = await prune(self._workspace)
        if any(deleted.values()):
            log.info("store.pruned", **deleted)

    async def _wait_for_store(
        self, error: StoreError, seconds: float = PAUSE_WITHOUT_STORE_SECONDS
    ) -> None:
        """Everything fails at once when the store does, and one line says it all."""
        if time.monotonic() - self._last_store_error > REPEAT_ERROR_SECONDS:
            self._last_store_error = time.monotonic()
            log.error("store.unavailable", error=str(error))
        await self._pause(seconds)

    async def _pause(self, seconds: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._stopping.wait(), seconds)
