"""Checks on PostgreSQL. Daemons queue the due sources, and daemons and workers alike take them."""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping
from contextlib import aclosing, asynccontextmanager
from functools import lru_cache, partial

from sentinel.config import Source
from sentinel.daemon.checker_setup import open_checker
from sentinel.daemon.dispatch import attempt_check
from sentinel.daemon.periodic import GRACE_SECONDS, STALLED_SECONDS, PeriodicTasks
from sentinel.fetch import Host, host_of
from sentinel.service.check.checker import MOST_AT_ONCE, MOST_AT_ONCE_PER_HOST, Checker
from sentinel.service.check.shared_pacing import SharedPacer
from sentinel.service.leases import LEASE_TIME
from sentinel.service.workspace import Workspace, now
from sentinel.store.cluster import queue_schema
from sentinel.store.cluster.job_queue import Queue, open_queue
from sentinel.store.queries import sources
from sentinel.telemetry import Metrics

RESTART_SECONDS = 1
"""How soon taking jobs resumes after the server was lost."""
SWEEP_SECONDS = 1
"""How often the jobs of dead processes are dropped, so that their sources can be queued again."""

# Each tick asks for the host of every due source.
_host_of = lru_cache(maxsize=2**17)(host_of)


class ClusterNode:
    """One process of the cluster. It takes jobs from the moment that its periodic tasks start."""

    def __init__(
        self, workspace: Workspace, checker: Checker, tasks: PeriodicTasks, queue: Queue
    ) -> None:
        self.checker = checker
        self._workspace = workspace
        self._tasks = tasks
        self._queue = queue
        self._last_sweep = float("-inf")
        tasks.every(RESTART_SECONDS, self._take_jobs)

    def is_ready(self) -> bool:
        recent = time.monotonic() - self._queue.last_fetch < STALLED_SECONDS
        return recent and not self._tasks.stopping

    async def dispatch(self) -> None:
        if time.monotonic() - self._last_sweep > SWEEP_SECONDS:
            self._last_sweep = time.monotonic()
            await self._queue.drop_abandoned(LEASE_TIME, now())
        # In this order, a check that ends between the two reads is not queued again.
        pending = await self._queue.pending()
        due = await self._workspace.read(sources.due, now())
        if names := list(_admitted(due, pending, self._workspace.config.sources)):
            await self._queue.add(names)

    async def _take_jobs(self) -> None:
        check = partial(attempt_check, self.checker, self._tasks)
        await self._tasks.until_stopping(self._queue.work(check, MOST_AT_ONCE, GRACE_SECONDS))


@asynccontextmanager
async def join_cluster(
    workspace: Workspace, metrics: Metrics, tasks: PeriodicTasks
) -> AsyncIterator[ClusterNode]:
    """Run this process as a node, with the queue and the hosts' limits that all nodes share."""
    await asyncio.to_thread(queue_schema.prepare, workspace.store)
    async with (
        open_queue(workspace.config.database) as queue,
        aclosing(SharedPacer(workspace, queue)) as pacer,
        open_checker(workspace, metrics, pacer) as checker,
    ):
        tasks.every(LEASE_TIME.total_seconds() / 3, pacer.renew)
        yield ClusterNode(workspace, checker, tasks, queue)


def _admitted(
    due: Iterable[str], pending: set[str], settings: Mapping[str, Source]
) -> Iterator[str]:
    """Few for each host, or the sources of one slow host would fill every worker."""
    jobs: Counter[Host] = Counter(
        _host_of(settings[name].home) for name in pending & settings.keys()
    )
    for name in due:
        if name in pending or (source := settings.get(name)) is None:
            continue
        host = _host_of(source.home)
        if jobs[host] < max(MOST_AT_ONCE_PER_HOST, source.host_concurrency):
            jobs[host] += 1
            yield name
