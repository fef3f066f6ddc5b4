"""Puts together what checks need, and takes it apart again."""

import asyncio
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing, asynccontextmanager

from sentinel.fetch import Fetcher, Pacer
from sentinel.service.check.checker import Checker
from sentinel.service.check.judge import Judge
from sentinel.service.check.stored_pauses import StoredPauses
from sentinel.service.workspace import Workspace
from sentinel.telemetry import Metrics
from sentinel.workers.pool import SEARCHING, Limits, WorkerPool

# Name lookups block a thread each. With asyncio's few, dead name servers would stall the rest.
LOOKUP_THREADS = 100


@asynccontextmanager
async def open_checker(
    workspace: Workspace,
    metrics: Metrics,
    pacer: Pacer | None = None,
    pool_class: type[WorkerPool] = WorkerPool,
) -> AsyncIterator[Checker]:
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(LOOKUP_THREADS))
    process = workspace.config.process
    async with (
        aclosing(pool_class(limits=Limits.of(process))) as pool,
        aclosing(pool_class(limits=Limits.of(process), options=SEARCHING)) as searches,
        aclosing(Fetcher(process, pool, pacer or StoredPauses(workspace))) as fetcher,
    ):
        yield Checker(workspace, fetcher, pool, Judge(pool, searches, searches.size), metrics)
