"""What the daemon does, and how often. Due times live in the store."""

import time

import structlog

from sentinel.daemon.dispatch import Dispatcher
from sentinel.daemon.periodic import PeriodicTasks
from sentinel.service.maintenance.pruning import prune
from sentinel.service.output.outbox_delivery import OutboxSender
from sentinel.service.sources.regroup import Grouper
from sentinel.service.workspace import Workspace
from sentinel.store import StoreError

DISPATCH_SECONDS = 0.25
NEWCOMERS_SECONDS = 1
OUTBOX_SECONDS = 1
HOUSEKEEPING_SECONDS = 3600
REST_FOR_EACH_SECOND_OF_GROUPING = 5
LONGEST_REST_SECONDS = 30
STALLED_SECONDS = 60

log = structlog.get_logger()


class Scheduler:
    def __init__(
        self, workspace: Workspace, chores: PeriodicTasks, dispatcher: Dispatcher, grouper: Grouper
    ) -> None:
        self._workspace = workspace
        self._chores = chores
        self._dispatcher = dispatcher
        self._grouper = grouper
        self._courier = OutboxSender(workspace)
        self._last_dispatch = float("-inf")
        chores.every(DISPATCH_SECONDS, self._dispatch)
        chores.every(OUTBOX_SECONDS, self._dispatch_messages)
        chores.every(NEWCOMERS_SECONDS, self._place_newcomers)
        chores.every(HOUSEKEEPING_SECONDS, self._keep_house)
        chores.every(HOUSEKEEPING_SECONDS, self._prune)

    async def aclose(self) -> None:
        await self._courier.aclose()

    def is_ready(self) -> bool:
        """Whether due sources are being read from the store and started."""
        recent = time.monotonic() - self._last_dispatch < STALLED_SECONDS
        return recent and not self._chores.stopping

    async def _dispatch(self) -> None:
        try:
            await self._dispatcher.dispatch()
        except StoreError:
            self._last_dispatch = float("-inf")
            raise
        self._last_dispatch = time.monotonic()

    async def _dispatch_messages(self) -> None:
        # A task for each, so that a receiver that hangs delays no other.
        for key in await self._courier.due():
            self._chores.launch(key, self._chores.do, self._courier.deliver, key)

    async def _place_newcomers(self) -> None:
        started = time.monotonic()
        await self._grouper.place_newcomers()
        # While thousands of new sources get their first check, each round finds more of them.
        rest = REST_FOR_EACH_SECOND_OF_GROUPING * (time.monotonic() - started)
        await self._chores.pause(min(rest, LONGEST_REST_SECONDS))

    async def _keep_house(self) -> None:
        await self._workspace.write(self._workspace.store.optimize)
        await self._grouper.regroup()

    async def _prune(self) -> None:
        deleted = await prune(self._workspace)
        if any(deleted.values()):
            log.info("store.pruned", **deleted)
