"""What the daemon does, and how often. Due times live in the store."""

import time

import structlog

from sentinel.daemon.clock_watch import ClockWatch
from sentinel.daemon.dispatch import Dispatcher
from sentinel.daemon.periodic import STALLED_SECONDS, PeriodicTasks
from sentinel.service.maintenance import prune
from sentinel.service.output.outbox_delivery import OutboxSender
from sentinel.service.sources.regroup import Grouper
from sentinel.service.workspace import Workspace
from sentinel.store import StoreError

DISPATCH_SECONDS = 0.25
"""The most that a check starts late on an idle daemon."""
NEW_SOURCES_SECONDS = 1
OUTBOX_SECONDS = 1
HOUSEKEEPING_SECONDS = 3600
"""Pruning and regrouping read every source, and neither is urgent."""
REST_FOR_EACH_SECOND_OF_GROUPING = 5
"""Leaves most of the time to the checks."""
LONGEST_REST_SECONDS = 30
"""A new source still gets its group soon after one slow round."""

log = structlog.get_logger()


class Scheduler:
    """The daemon's periodic work: checks, notifications, template groups and pruning."""

    def __init__(
        self, workspace: Workspace, tasks: PeriodicTasks, dispatcher: Dispatcher, grouper: Grouper
    ) -> None:
        self._workspace = workspace
        self._tasks = tasks
        self._dispatcher = dispatcher
        self._grouper = grouper
        self._outbox = OutboxSender(workspace)
        self._clock = ClockWatch(workspace)
        self._last_dispatch = float("-inf")
        tasks.every(DISPATCH_SECONDS, self._dispatch)
        tasks.every(OUTBOX_SECONDS, self._dispatch_messages)
        tasks.every(NEW_SOURCES_SECONDS, self._group_new_sources)
        tasks.every(HOUSEKEEPING_SECONDS, self._optimize_and_regroup)
        tasks.every(HOUSEKEEPING_SECONDS, self._prune)

    async def aclose(self) -> None:
        await self._outbox.aclose()

    def is_ready(self) -> bool:
        """Whether due sources are being read from the store and started."""
        recent = time.monotonic() - self._last_dispatch < STALLED_SECONDS
        return recent and not self._tasks.stopping

    async def _dispatch(self) -> None:
        try:
            await self._clock.follow()
            await self._dispatcher.dispatch()
        except StoreError:
            self._last_dispatch = float("-inf")
            raise
        self._last_dispatch = time.monotonic()

    async def _dispatch_messages(self) -> None:
        # A task for each, so that a receiver that hangs delays no other.
        for key in await self._outbox.due():
            self._tasks.launch(key, self._tasks.do, self._outbox.deliver, key)

    async def _group_new_sources(self) -> None:
        started = time.monotonic()
        await self._grouper.group_new_sources()
        # While thousands of new sources get their first check, each round finds more of them.
        rest = REST_FOR_EACH_SECOND_OF_GROUPING * (time.monotonic() - started)
        await self._tasks.pause(min(rest, LONGEST_REST_SECONDS))

    async def _optimize_and_regroup(self) -> None:
        await self._workspace.write(self._workspace.store.optimize)
        await self._grouper.regroup()

    async def _prune(self) -> None:
        deleted = await prune(self._workspace)
        if any(deleted.values()):
            log.info("store.pruned", **deleted)
