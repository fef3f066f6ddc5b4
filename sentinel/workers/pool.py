"""Worker processes with a time and a memory limit. One that passes a limit is killed.

docs/architecture.md says why this is not a library's pool.
"""

import asyncio
import os
import pickle
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, ParamSpec, Self, TypeVar, cast

import psutil
import structlog

from sentinel.config.settings import ProcessSettings
from sentinel.workers.runner import JobFailed, OverLimit
from sentinel.workers.worker import LENGTH, READY

P = ParamSpec("P")
T = TypeVar("T")

WATCH_SECONDS = 0.05
"""How often a job is measured. A hostile page gains some tens of megabytes in this time."""
MOST_WORKERS = 8
"""One event loop keeps no more than this busy."""
START_SECONDS = 120
"""Generous, since a first start may compile every module."""
DIED = "The process that reads the page died before it was done."
TUNING = {
    # Each worker would otherwise start a thread, with its buffers, for every core.
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    # glibc would return each page's memory to the system, and fault it in again for the next.
    "MALLOC_TRIM_THRESHOLD_": str(8 * 2**20),
    "MALLOC_MMAP_THRESHOLD_": str(4 * 2**20),
}

log = structlog.get_logger()


@dataclass(frozen=True)
class Limits:
    seconds: float = 30
    megabytes: int = 1000
    configured: bool = False
    """Whether they come from the config, so that an error can name the setting."""

    @classmethod
    def of(cls, settings: ProcessSettings) -> Self:
        return cls(settings.parse_timeout.total_seconds(), settings.parse_memory // 10**6, True)

    def enforce(self, seconds: float, megabytes: float) -> None:
        if megabytes > self.megabytes:
            amount, setting = f"{self.megabytes} MB of memory", "parse_memory"
        elif seconds > self.seconds:
            amount, setting = f"{self.seconds:g} seconds", "parse_timeout"
        else:
            return
        reason = f"Reading the page takes over {amount}."
        raise OverLimit(reason, setting if self.configured else None)


@dataclass(frozen=True)
class PoolOptions:
    slow_seconds: float = 1
    """A job that takes longer gives its place to a fresh worker."""
    most_slow_jobs: int = 4
    spare_cores: int = 0
    idle_seconds: float | None = None
    """A worker that waits longer for a job is ended."""


SEARCHING = PoolOptions(slow_seconds=5, most_slow_jobs=2, spare_cores=1)
"""For repair searches: each of these workers takes 100 MB, and a second to start."""
OCCASIONAL = PoolOptions(idle_seconds=120)


class _Worker:
    def __init__(self, process: asyncio.subprocess.Process) -> None:
        assert process.stdin and process.stdout
        self._process, self._jobs, self._results = process, process.stdin, process.stdout
        self._abandoned: OverLimit | None = None
        self._megabytes, self._measured_at = 0.0, float("-inf")

    @classmethod
    async def spawn(cls, limits: Limits, module: str) -> Self:
        # -P keeps files in the current folder from standing in for our modules.
        command = ["-P", "-m", "sentinel.workers.worker", str(limits.seconds + 10), module]
        pipe = asyncio.subprocess.PIPE
        return cls(
            await asyncio.create_subprocess_exec(
                sys.executable, *command, stdin=pipe, stdout=pipe, env=os.environ | TUNING
            )
        )

    async def until_ready(self) -> None:
        async with asyncio.timeout(START_SECONDS):
            await self._results.readexactly(len(READY))

    async def run(self, message: bytes) -> bytes:
        self._jobs.write(LENGTH.pack(len(message)) + message)
        try:
            (length,) = LENGTH.unpack(await self._results.readexactly(LENGTH.size))
            return await self._results.readexactly(length)
        finally:
            if self._abandoned:
                raise self._abandoned

    def abandon(self, reason: OverLimit) -> None:
        """Ends the job under way, whose `run` then raises."""
        self._abandoned = reason
        self._end()

    @property
    def alive(self) -> bool:
        return self._process.returncode is None

    @property
    def megabytes(self) -> float:
        """Resident memory. Under an rlimit instead, the parser could return half a tree."""
        # Short jobs share a reading, which costs as much as one of them.
        if time.monotonic() - self._measured_at > WATCH_SECONDS / 2:
            with suppress(psutil.Error):
                self._megabytes = psutil.Process(self._process.pid).memory_info().rss / 10**6
            self._measured_at = time.monotonic()
        return self._megabytes

    async def kill(self) -> None:
        self._end()
        await self._process.communicate()

    def _end(self) -> None:
        if self.alive:
            with suppress(psutil.Error):
                psutil.Process(self._process.pid).kill()


class _IdleWorkers:
    """The workers without a job. A job takes the first one that is free, new or not."""

    def __init__(self, size: int, limits: Limits, idle_seconds: float | None) -> None:
        self._size = size
        self._idle_seconds = idle_seconds
        self._last_put = 0.0
        self._idle_timer: asyncio.Task[None] | None = None
        self._limits = limits
        self._idle: list[_Worker] = []
        self._starting: set[asyncio.Task[None]] = set()
        self._waiting = 0
        self._changed = asyncio.Event()

    async def aclose(self) -> None:
        tasks = [*self._starting, *filter(None, [self._idle_timer])]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await self._kill_all()

    async def take(self, module: str) -> _Worker:
        """An idle worker, or a new one. Raises if that fails to start."""
        self._waiting += 1
        started = None
        try:
            while True:
                self._idle = [idle for idle in self._idle if idle.alive]
                if self._idle:
                    return self._idle.pop()
                if started and started.done():
                    started.result()
                if len(self._starting) < self._waiting:
                    started = asyncio.create_task(self._start(module))
                    self._starting.add(started)
                    started.add_done_callback(self._has_started)
                self._changed.clear()
                await self._changed.wait()
        finally:
            self._waiting -= 1

    async def put(self, worker: _Worker) -> None:
        # Freed memory is seldom given back, and would count against the next page.
        if len(self._idle) < self._size and worker.megabytes < self._limits.megabytes / 2:
            self._idle.append(worker)
            self._changed.set()
        else:
            await worker.kill()
        self._last_put = time.monotonic()
        if self._idle_seconds and (not self._idle_timer or self._idle_timer.done()):
            self._idle_timer = asyncio.create_task(self._kill_all_after(self._idle_seconds))

    async def _kill_all_after(self, seconds: float) -> None:
        while (left := self._last_put + seconds - time.monotonic()) > 0:
            await asyncio.sleep(left)
        await self._kill_all()

    async def _kill_all(self) -> None:
        while self._idle:
            await self._idle.pop().kill()

    async def _start(self, module: str) -> None:
        worker = await _Worker.spawn(self._limits, module)
        try:
            await worker.until_ready()
        except BaseException:
            await worker.kill()
            raise
        self._idle.append(worker)

    def _has_started(self, task: asyncio.Task[None]) -> None:
        self._starting.discard(task)
        self._changed.set()
        # The job that it was meant for may have found another worker.
        if not task.cancelled():
            task.exception()


class WorkerPool:
    """A Runner whose workers start when they are first needed."""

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
        self._idle = _IdleWorkers(self.size, self._limits, self._options.idle_seconds)

    async def aclose(self) -> None:
        await self._idle.aclose()

    async def run(self, job: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        await self._slots.acquire()
        slot_freed = False

        def free_slot() -> None:
            """Give the slot to a fresh worker, so that a slow page holds up no other source."""
            nonlocal slot_freed
            if not slot_freed and self._slow_jobs < self._options.most_slow_jobs:
                slot_freed = True
                self._slow_jobs += 1
                self._slots.release()

        try:
            message = pickle.dumps((job, args, kwargs))
            module = (job.func if isinstance(job, partial) else job).__module__
            status, value = await self._run(message, module, free_slot)
        finally:
            if slot_freed:
                self._slow_jobs -= 1
            else:
                self._slots.release()
        if status == "raised":
            raise value
        if status == "crashed":
            kind, trace = value
            log.error("worker.job_crashed", exception=trace)
            raise JobFailed(f"Sentinel failed on this page ({kind}). The log has the details.")
        return cast(T, value)

    async def _run(
        self, message: bytes, module: str, on_slow: Callable[[], None]
    ) -> tuple[str, Any]:
        worker = None
        try:
            worker = await self._idle.take(module)
            result = await self._watch(worker, message, on_slow)
        except BaseException as error:
            if worker:
                await worker.kill()
            if isinstance(error, asyncio.IncompleteReadError | OSError):
                raise JobFailed(DIED) from error
            raise
        await self._idle.put(worker)
        return cast(tuple[str, Any], pickle.loads(result))

    async def _watch(self, worker: _Worker, message: bytes, on_slow: Callable[[], None]) -> bytes:
        loop, started = asyncio.get_running_loop(), time.monotonic()
        timer: asyncio.TimerHandle

        def measure() -> None:
            nonlocal timer
            seconds = time.monotonic() - started
            try:
                self._limits.enforce(seconds, worker.megabytes)
            except OverLimit as error:
                worker.abandon(error)
                return
            if seconds > self._options.slow_seconds:
                on_slow()
            timer = loop.call_later(WATCH_SECONDS, measure)

        timer = loop.call_later(WATCH_SECONDS, measure)
        try:
            return await worker.run(message)
        finally:
            timer.cancel()


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
