"""Starts, keeps and kills the worker processes of a pool."""

import asyncio
import os
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

import psutil

from sentinel.config.settings import ProcessSettings
from sentinel.workers.runner import OverLimit
from sentinel.workers.worker import LENGTH, READY

WATCH_SECONDS = 0.05
"""How often a job is measured. A hostile page gains some tens of megabytes in this time."""
START_SECONDS = 120
"""Generous, since a first start may compile every module."""
TUNING = {
    # Each worker would otherwise start a thread, with its buffers, for every core.
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    # glibc would return each page's memory to the system, and fault it in again for the next.
    "MALLOC_TRIM_THRESHOLD_": str(8 * 2**20),
    "MALLOC_MMAP_THRESHOLD_": str(4 * 2**20),
}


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


class WorkerProcess:
    def __init__(self, process: asyncio.subprocess.Process) -> None:
        assert process.stdin and process.stdout
        self._process, self._jobs, self._results = process, process.stdin, process.stdout
        self._abandoned: Exception | None = None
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

    def abandon(self, reason: Exception) -> None:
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


class IdleWorkers:
    """The workers without a job. A job takes the first one that is free, new or not."""

    def __init__(self, size: int, limits: Limits, idle_seconds: float | None) -> None:
        self._size = size
        self._idle_seconds = idle_seconds
        self._last_put = 0.0
        self._idle_timer: asyncio.Task[None] | None = None
        self._limits = limits
        self._idle: list[WorkerProcess] = []
        self._starting: set[asyncio.Task[None]] = set()
        self._waiting = 0
        self._changed = asyncio.Event()

    async def aclose(self) -> None:
        tasks = [*self._starting, *filter(None, [self._idle_timer])]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await self._kill_all()

    async def take(self, module: str) -> WorkerProcess:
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

    async def put(self, worker: WorkerProcess) -> None:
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
        worker = await WorkerProcess.spawn(self._limits, module)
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
