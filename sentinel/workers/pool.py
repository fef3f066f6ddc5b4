"""Worker processes with a time and a memory limit. One that passes a limit is killed.

docs/architecture.md says why this is not a library's pool.
"""

import asyncio
import os
import pickle
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any, ParamSpec, TypeVar, cast

import structlog

from sentinel.workers.processes import WATCH_SECONDS, IdleWorkers, Limits, WorkerProcess
from sentinel.workers.runner import OWNER, JobFailed, OverLimit

__all__ = ["OCCASIONAL", "SEARCHING", "Limits", "PoolOptions", "WorkerPool"]

P = ParamSpec("P")
T = TypeVar("T")

MOST_WORKERS = 8
"""One event loop keeps no more than this busy."""
DIED = "The process that reads the page died before it was done."

log = structlog.get_logger()


@dataclass(frozen=True)
class PoolOptions:
    slow_seconds: float = 1
    """A job that takes longer gives its place to a fresh worker."""
    most_slow_jobs: int = 4
    """A further one that holds up other jobs is ended, and starts again on the slow workers."""
    spare_cores: int = 0
    idle_seconds: float | None = None
    """A worker that waits longer for a job is ended."""


SEARCHING = PoolOptions(slow_seconds=5, most_slow_jobs=2, spare_cores=1)
"""For repair searches: each of these workers takes 100 MB, and a second to start."""
OCCASIONAL = PoolOptions(idle_seconds=120)


@dataclass
class _Call:
    job: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    seconds: float = 0
    """How long it has run, when last measured."""


class _InTheWay(Exception):
    """Ends a slow job that others wait for. Jobs are pure, so it can start again elsewhere."""


class WorkerPool:
    """A Runner whose workers start when they are first needed.

    An owner whose last job was slow gets workers apart from the others, so that it delays none.
    """

    def __init__(
        self,
        size: int | None = None,
        limits: Limits | None = None,
        options: PoolOptions | None = None,
    ) -> None:
        self._options = options or PoolOptions()
        self.size = size or min(MOST_WORKERS, max(1, _usable_cores() - self._options.spare_cores))
        self._limits = limits or Limits()
        self._slots = asyncio.Semaphore(self.size)
        self._slow_jobs = 0
        self._idle = IdleWorkers(self.size, self._limits, self._options.idle_seconds)
        self._newcomers = asyncio.Semaphore(self.size)
        self._waiting = 0
        self._was_slow: dict[str, bool] = {}
        """By owner, of its last job."""
        self._slow_slots = asyncio.Semaphore(self.size)
        self._slow_idle = IdleWorkers(self.size, self._limits, OCCASIONAL.idle_seconds)

    async def aclose(self) -> None:
        await self._idle.aclose()
        await self._slow_idle.aclose()

    async def run(self, job: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        call, owner = _Call(job, args, kwargs), OWNER.get()
        try:
            if owner and self._was_slow.get(owner):
                status, value = await self._run_slow(call)
            else:
                status, value = await self._run_quick(
                    call, is_new=bool(owner) and owner not in self._was_slow
                )
        finally:
            if owner:
                self._was_slow[owner] = call.seconds > self._options.slow_seconds
        if status == "raised":
            raise value
        if status == "crashed":
            kind, trace = value
            log.error("worker.job_crashed", exception=trace)
            raise JobFailed(f"Sentinel failed on this page ({kind}). The log has the details.")
        return cast(T, value)

    async def _run_quick(self, call: _Call, *, is_new: bool) -> tuple[str, Any]:
        places = ExitStack()
        is_counted_slow = False

        def make_way(worker: WorkerProcess) -> None:
            nonlocal is_counted_slow
            if is_counted_slow:
                return
            if self._slow_jobs < self._options.most_slow_jobs:
                is_counted_slow = True
                self._slow_jobs += 1
                places.close()
            elif self._waiting:
                worker.abandon(_InTheWay())

        try:
            with places:
                await self._take_place(places, is_new=is_new)
                return await self._run(call, self._idle, make_way)
        except _InTheWay:
            pass
        finally:
            self._slow_jobs -= is_counted_slow
        return await self._run_slow(call)

    async def _take_place(self, places: ExitStack, *, is_new: bool) -> None:
        """Owners that may yet prove slow queue twice, so few of them stand before a quick one."""
        self._waiting += 1
        try:
            for queue in (self._newcomers, self._slots) if is_new else (self._slots,):
                await queue.acquire()
                places.callback(queue.release)
        finally:
            self._waiting -= 1

    async def _run_slow(self, call: _Call) -> tuple[str, Any]:
        async with self._slow_slots:
            return await self._run(call, self._slow_idle, lambda _: None)

    async def _run(
        self, call: _Call, idle: IdleWorkers, on_slow: Callable[[WorkerProcess], None]
    ) -> tuple[str, Any]:
        message, worker = pickle.dumps((call.job, call.args, call.kwargs)), None
        try:
            worker = await idle.take(
                (call.job.func if isinstance(call.job, partial) else call.job).__module__
            )
            result = await self._watch(worker, call, message, on_slow)
        except BaseException as error:
            if worker:
                await worker.kill()
            if isinstance(error, asyncio.IncompleteReadError | OSError):
                raise JobFailed(DIED) from error
            raise
        await idle.put(worker)
        return cast(tuple[str, Any], pickle.loads(result))

    async def _watch(
        self,
        worker: WorkerProcess,
        call: _Call,
        message: bytes,
        on_slow: Callable[[WorkerProcess], None],
    ) -> bytes:
        loop, started = asyncio.get_running_loop(), time.monotonic()
        timer: asyncio.TimerHandle

        def measure() -> None:
            nonlocal timer
            seconds = call.seconds = time.monotonic() - started
            try:
                self._limits.enforce(seconds, worker.megabytes)
            except OverLimit as error:
                worker.abandon(error)
                return
            if seconds > self._options.slow_seconds:
                on_slow(worker)
            timer = loop.call_later(WATCH_SECONDS, measure)

        timer = loop.call_later(WATCH_SECONDS, measure)
        try:
            return await worker.run(message)
        finally:
            timer.cancel()


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
