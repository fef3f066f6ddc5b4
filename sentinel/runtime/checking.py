"""Puts together what checks need, and takes it apart again."""

import asyncio
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing, asynccontextmanager

from sentinel.fetch import Fetcher
from sentinel.runtime.pool import WorkerPool
from sentinel.service.checks import Checker
from sentinel.service.workspace import Workspace
from sentinel.telemetry import Metrics

# Name lookups block a thread each. With asyncio's few, dead name servers would stall the rest.
LOOKUP_THREADS = 100


@asynccontextmanager
async def open_checker(workspace: Workspace, metrics: Metrics) -> AsyncIterator[Checker]:
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(LOOKUP_THREADS))
    async with aclosing(Fetcher()) as fetcher, aclosing(WorkerPool()) as pool:
        yield Checker(workspace, fetcher, pool, metrics)
