"""What the daemon does beside checks, and how often."""

import time

import structlog

from sentinel.daemon.clock_watch import ClockWatch
from sentinel.daemon.periodic import CLOCK_SECONDS, PeriodicTasks
from sentinel.service.maintenance import prune
from sentinel.service.output.outbox_delivery import OutboxSender
from sentinel.service.sources.regroup import Grouper
from sentinel.service.workspace import Workspace

OUTBOX_SECONDS = 1
GROUPING_SECONDS = 3
"""A new source gets its group long before a redesign could need it."""
NUMBERING_SECONDS = 15
"""Readers of the feed number new events themselves. With no reader, they must not pile up."""
HOUSEKEEPING_SECONDS = 3600
"""Pruning reads every source, and is not urgent."""
REST_FOR_EACH_SECOND_OF_GROUPING = 5
"""Leaves most of the time to the checks."""
LONGEST_REST_SECONDS = 30
"""A new source still gets its group soon after one slow round."""

log = structlog.get_logger()


class Scheduler:
    """The daemon's periodic work: notifications, the feed, template groups and pruning."""

    def __init__(self, workspace: Workspace, tasks: PeriodicTasks, grouper: Grouper) -> None:
        self._workspace = workspace
        self._tasks = tasks
        self._grouper = grouper
        self._outbox = OutboxSender(workspace)
        tasks.every(CLOCK_SECONDS, ClockWatch(workspace).follow)
        tasks.every(OUTBOX_SECONDS, self._dispatch_messages)
        tasks.every(GROUPING_SECONDS, self._regroup)
        tasks.every(NUMBERING_SECONDS, workspace.number_changes)
        tasks.every(HOUSEKEEPING_SECONDS, self._optimize)
        tasks.every(HOUSEKEEPING_SECONDS, self._prune)

    async def aclose(self) -> None:
        await self._outbox.aclose()

    async def _dispatch_messages(self) -> None:
        # A task for each, so that a receiver that hangs delays no other.
        for key in await self._outbox.due():
            self._tasks.launch(key, self._tasks.do, self._outbox.deliver, key)

    async def _regroup(self) -> None:
        started = time.monotonic()
        if await self._grouper.regroup():
            # While thousands of new sources get their first check, each round finds more of them.
            rest = REST_FOR_EACH_SECOND_OF_GROUPING * (time.monotonic() - started)
            await self._tasks.pause(min(rest, LONGEST_REST_SECONDS))

    async def _optimize(self) -> None:
        await self._workspace.write(self._workspace.store.optimize)

    async def _prune(self) -> None:
        deleted = await prune(self._workspace)
        if any(deleted.values()):
            log.info("store.pruned", **deleted)
