"""Background work that outlasts its own errors. APScheduler drives the ticks."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Coroutine, Hashable
from contextlib import suppress
from datetime import UTC
from typing import Any

import structlog
from apscheduler.schedulers.asyncio import AsyncIOScheduler

from sentinel.service.workspace import now
from sentinel.store import StoreError

PAUSE_AFTER_CRASH_SECONDS = 30
"""A bug would strike again at once, and fill the log."""
PAUSE_WITHOUT_STORE_SECONDS = 2
"""Short, since a database is often back in seconds."""
GRACE_SECONDS = 5
"""For running work at a stop. Docker kills a process after ten seconds."""
REPEAT_ERROR_SECONDS = 60
"""One line a minute shows that an outage lasts."""
STALLED_SECONDS = 60
"""A process that has not looked for work in this time is not ready. Load alone delays it less."""
CLOCK_SECONDS = 1
"""How long the ticks can stop when the clock steps back."""

log = structlog.get_logger()


class PeriodicTasks:
    """Runs a process's background tasks, logs their errors, and ends them when it stops."""

    def __init__(self) -> None:
        self._timer = AsyncIOScheduler(timezone=UTC)
        self._running: dict[Hashable, asyncio.Task[None]] = {}
        self._periodic: dict[float, list[Callable[[], Awaitable[None]]]] = {}
        self._stopping = asyncio.Event()
        self._last_store_error = float("-inf")

    @property
    def stopping(self) -> bool:
        return self._stopping.is_set()

    def start(self) -> None:
        self._timer.start()
        self.launch(self._timer, self._follow_clock)

    async def _follow_clock(self) -> None:
        """APScheduler waits for a time of day, which a clock that steps back puts off."""
        while not self.stopping:
            moment = now()
            for job in self._timer.get_jobs():
                if job.next_run_time > moment + job.trigger.interval:
                    job.modify(next_run_time=moment)
            await self.pause(CLOCK_SECONDS)

    async def stop(self) -> None:
        """Give running work a moment. A check that is cut off stores nothing, and stays due."""
        self._stopping.set()
        # A shutdown would cancel a tick that is about to run, and log that as an error.
        self._timer.pause()
        if tasks := list(self._running.values()):
            _, unfinished = await asyncio.wait(tasks, timeout=GRACE_SECONDS)
            for task in unfinished:
                task.cancel()
            await asyncio.gather(*unfinished, return_exceptions=True)
        await asyncio.sleep(0)
        self._timer.shutdown(wait=False)

    def every(self, seconds: float, task: Callable[[], Awaitable[None]]) -> None:
        """Run `task` now and then at this interval, never twice at once."""
        # Tasks with one interval share a tick, so that an idle process wakes seldom.
        together = self._periodic.setdefault(seconds, [])
        together.append(task)
        if len(together) > 1:
            return

        async def tick() -> None:
            # As a task of ours it is neither cancelled by APScheduler nor reported as overrunning.
            for each in together:
                self.launch(each, self.do, each)

        self._timer.add_job(
            tick,
            "interval",
            seconds=seconds,
            next_run_time=now(),
            coalesce=True,
            misfire_grace_time=None,
            max_instances=10,
        )

    def launch(
        self, key: Hashable, work: Callable[..., Coroutine[Any, Any, None]], *args: object
    ) -> None:
        """Start `work` as a task, unless one with this key is running already."""
        if key not in self._running and not self.stopping:
            self._running[key] = asyncio.create_task(work(*args))
            self._running[key].add_done_callback(lambda _: self._running.pop(key))

    async def do(self, task: Callable[..., Awaitable[None]], *args: object) -> None:
        """Run `task` once. An error is logged, and followed by a pause."""
        try:
            await task(*args)
        except StoreError as error:
            await self.wait_for_store(error)
        except Exception:
            log.exception("chore.crashed", chore=task.__name__.lstrip("_"))
            await self.pause(PAUSE_AFTER_CRASH_SECONDS)

    async def wait_for_store(
        self, error: StoreError, seconds: float = PAUSE_WITHOUT_STORE_SECONDS
    ) -> None:
        """Pause after a store error. Everything fails at once then, so few of them are logged."""
        if time.monotonic() - self._last_store_error > REPEAT_ERROR_SECONDS:
            self._last_store_error = time.monotonic()
            log.error("store.unavailable", error=str(error))
        await self.pause(seconds)

    async def pause(self, seconds: float) -> None:
        """Sleep, but no longer than until the stop begins."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._stopping.wait(), seconds)
