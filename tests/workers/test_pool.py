import asyncio
import os
import signal
import time
from contextlib import aclosing
from operator import attrgetter

import psutil
import pytest

from sentinel.errors import WrapperError
from sentinel.extract import Document, parse_wrapper
from sentinel.model import Page
from sentinel.workers import processes
from sentinel.workers.pool import Limits, PoolOptions, WorkerPool
from sentinel.workers.runner import OWNER, JobFailed
from tests.fetch.hostile import UNCLOSED_BOLD

MEMORY_HOG = Document(Page(UNCLOSED_BOLD))


def with_worker(work):
    async def run():
        async with aclosing(WorkerPool(1)) as workers:
            return await work(workers)

    return asyncio.run(run())


@pytest.mark.parametrize(
    ("limits", "job", "argument", "cause"),
    [
        (Limits(seconds=0.5), time.sleep, 600, "over 0.5 seconds"),
        (Limits(megabytes=150), attrgetter("root"), MEMORY_HOG, "over 150 MB"),
        (Limits(), os._exit, 1, "died"),
    ],
)
def test_a_worker_that_goes_too_far_is_killed_and_replaced(limits, job, argument, cause):
    async def run():
        async with aclosing(WorkerPool(1, limits)) as workers:
            first = await workers.run(os.getpid)
            assert await workers.run(os.getpid) == first
            with pytest.raises(JobFailed, match=cause):
                await workers.run(job, argument)
            assert not psutil.pid_exists(first)
            return await workers.run(os.getpid)

    assert not psutil.pid_exists(asyncio.run(run()))


def test_a_jobs_errors_come_back_and_its_prints_do_no_harm():
    async def run(workers):
        with pytest.raises(WrapperError, match="not closed"):
            await workers.run(parse_wrapper, {"item": "tr[class"})
        with pytest.raises(JobFailed, match="ValueError"):
            await workers.run(int, "tea")
        await workers.run(print, "noise", flush=True)
        return await workers.run(os.getenv, "OPENBLAS_NUM_THREADS")

    assert with_worker(run) == "1"


def test_an_idle_worker_is_ended_and_the_next_job_gets_another():
    async def run():
        async with aclosing(WorkerPool(1, options=PoolOptions(idle_seconds=0.05))) as workers:
            first = await workers.run(os.getpid)
            async with asyncio.timeout(90):
                while psutil.pid_exists(first):
                    await asyncio.sleep(0.02)
            return await workers.run(abs, -4)

    assert asyncio.run(run()) == 4


def test_a_slow_job_holds_up_no_other():
    async def run(workers):
        slow = asyncio.create_task(workers.run(time.sleep, 600))
        await asyncio.sleep(0)
        answer = await workers.run(abs, -4)
        still_running = slow.cancel()
        await asyncio.wait([slow])
        return answer, still_running

    assert with_worker(run) == (4, True)


async def run_for(owner, workers, *job):
    OWNER.set(owner)
    return await workers.run(*job)


WAIT = "import os, time\nwhile not os.path.exists({!r}): time.sleep(0.02)"


def test_more_slow_jobs_than_places_hold_up_no_other_and_all_finish(tmp_path):
    async def run():
        options = PoolOptions(slow_seconds=0.1, most_slow_jobs=1)
        async with aclosing(WorkerPool(1, options=options)) as workers:
            job = (exec, WAIT.format(str(tmp_path / "go")))
            slow = asyncio.gather(*(run_for(name, workers, *job) for name in "abc"))
            await asyncio.sleep(0)
            assert await asyncio.create_task(run_for("healthy", workers, abs, -4)) == 4
            assert not slow.done()
            (tmp_path / "go").touch()
            assert await slow == [None] * 3

    asyncio.run(run())


def test_a_source_that_was_slow_has_workers_apart_until_it_is_quick_again():
    async def run():
        async with aclosing(WorkerPool(1, options=PoolOptions(slow_seconds=0.5))) as workers:
            await run_for("slow", workers, time.sleep, 0.8)
            return [await run_for(name, workers, os.getpid) for name in ("slow", "other", "slow")]

    apart, usual, again = asyncio.run(run())
    assert apart != usual == again


def test_a_job_takes_a_freed_worker_and_does_not_wait_for_a_new_one(monkeypatch):
    async def run():
        async with aclosing(WorkerPool(2)) as workers:
            first = await workers.run(os.getpid)
            monkeypatch.setattr(
                processes.WorkerProcess, "until_ready", lambda _: asyncio.Event().wait()
            )
            both = await asyncio.gather(workers.run(time.sleep, 0.2), workers.run(os.getpid))
            return first, both[1]

    before = set(psutil.Process().children())
    first, second = asyncio.run(run())
    assert first == second
    assert set(psutil.Process().children()) <= before


def test_a_worker_that_cannot_start_fails_the_jobs_that_wait(monkeypatch):
    monkeypatch.setattr(processes.sys, "executable", "false")

    async def run():
        async with aclosing(WorkerPool(2)) as workers:
            jobs = (workers.run(abs, -4) for _ in range(5))
            return await asyncio.gather(*jobs, return_exceptions=True)

    assert {type(result) for result in asyncio.run(run())} == {JobFailed}


def test_a_signal_to_the_process_group_ends_no_job():
    async def run(workers):
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            await workers.run(os.kill, await workers.run(os.getpid), number)
        return await workers.run(abs, -4)

    assert with_worker(run) == 4
