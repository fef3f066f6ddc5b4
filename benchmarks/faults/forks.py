"""Runs commands in forks of a process that has imported them, which would take most of a run."""

import asyncio
import json
import multiprocessing
import os
import pickle
import sys
import threading
import time
from collections.abc import Callable
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Any

import time_machine

from sentinel.cli.main import main
from sentinel.workers.pool import WorkerPool

CLOCK_SECONDS = 0.05
"""How often a fork looks whether its clock was set."""

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(["benchmarks.faults.preloaded"])
_numbers = count()


class Fork:
    """A daemon or a worker, whose clock is `offset` seconds ahead of the machine's."""

    def __init__(self, config: Path, command: str, offset: float, *, with_pools: bool) -> None:
        """Without pools, the jobs of its worker processes run in threads. They store nothing."""
        self.log = config.parent / f"{command}-{next(_numbers)}.log"
        self.log.touch()
        self._offsets = _forks.RawArray("d", [offset, offset])
        arguments = (config, command, self.log, self._offsets, with_pools)
        self.process = _forks.Process(target=_run, args=arguments)
        self.process.start()

    def count(self, text: str) -> int:
        return self.log.read_text().count(text)

    def checks(self) -> int:
        return self.count('"check.finished"')

    def address(self) -> str | None:
        lines = self.log.read_text().split("\n")[:-1]
        return next((json.loads(n)["address"] for n in lines if '"daemon.started"' in n), None)

    def set_clock(self, offset: float) -> None:
        self._offsets[0] = offset
        while self._offsets[1] != offset and self.process.is_alive():
            time.sleep(CLOCK_SECONDS / 2)

    def kill(self) -> None:
        self.process.kill()
        self.process.join()

    def stop(self) -> int | None:
        self.process.terminate()
        self.process.join(120)
        return self.process.exitcode


def _run(config: Path, command: str, log: Path, offsets: Any, with_pools: bool) -> None:
    os.dup2(os.open(log, os.O_WRONLY | os.O_APPEND), sys.stderr.fileno())
    clock = time_machine.travel(datetime.fromtimestamp(time.time() + offsets[0], UTC)).start()
    offsets[1] = offsets[0]
    threading.Thread(target=_follow, args=(clock, offsets), daemon=True).start()
    if not with_pools:
        WorkerPool.run = _in_thread
        # Or each statement of a transaction would wait 5 ms for a job to let go of the GIL.
        sys.setswitchinterval(0.0005)
    main(["--config", str(config), command])


def _follow(clock: Any, offsets: Any) -> None:
    while True:
        time.sleep(CLOCK_SECONDS)
        if (wanted := offsets[0]) != offsets[1]:
            clock.shift(wanted - offsets[1])
            offsets[1] = wanted


async def _in_thread(
    pool: WorkerPool, job: Callable[..., Any], /, *args: Any, **kwargs: Any
) -> Any:
    job, args, kwargs = pickle.loads(pickle.dumps((job, args, kwargs)))
    async with pool._slots:
        return await asyncio.to_thread(job, *args, **kwargs)
