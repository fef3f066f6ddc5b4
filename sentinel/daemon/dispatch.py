"""Gets due sources checked. Any number of processes may do so on one store."""

import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from dataclasses import dataclass

import structlog

from sentinel.daemon.checker_setup import open_checker
from sentinel.daemon.periodic import PAUSE_AFTER_CRASH_SECONDS, STALLED_SECONDS, PeriodicTasks
from sentinel.service.check.checker import MOST_AT_ONCE, MOST_AT_ONCE_PER_HOST, Checker
from sentinel.service.check.shared_pacing import SharedPacer
from sentinel.service.leases import LEASE_TIME, Discarded, Overtaken
from sentinel.service.workspace import Workspace, now
from sentinel.store import StoreError, host_slots
from sentinel.store.db.sqlite import file_of
from sentinel.store.queries import sources
from sentinel.store.queries.sources import CLAIMED_AT_ONCE
from sentinel.store.schema import StoredSource
from sentinel.telemetry import Metrics

IDLE_SECONDS = 1
"""How soon an idle process sees what another has made due. It costs one look at an index."""
BATCH_SECONDS = 0.25
"""The pause after a claim, in which the next batch comes due."""
PAUSE_AFTER_EDIT_SECONDS = 1
"""Long enough for this process to load the edited config."""

log = structlog.get_logger()


@dataclass
class _Load:
    """This process's checks at one server."""

    running: int = 0
    busy_from: int = MOST_AT_ONCE_PER_HOST - CLAIMED_AT_ONCE + 1
    """Below this, a whole batch may come on top."""


class Dispatcher:
    """Claims due sources in batches, as far as this process has room, and starts their checks."""

    def __init__(self, workspace: Workspace, checker: Checker, tasks: PeriodicTasks) -> None:
        self.checker = checker
        self._workspace = workspace
        self._tasks = tasks
        self._loads: dict[str, _Load] = {}
        self._resting: set[int] = set()
        self._last_look = float("-inf")
        tasks.every(IDLE_SECONDS, self._dispatch)

    def is_ready(self) -> bool:
        """Whether due sources are being read from the store and started."""
        recent = time.monotonic() - self._last_look < STALLED_SECONDS
        return recent and not self._tasks.stopping

    async def _dispatch(self) -> None:
        """Goes on until nothing is due before the next tick."""
        started = 0
        try:
            while not self._tasks.stopping:
                # After several in one batch, it is no use asking whether there are more.
                wait = 0 if started > 1 else await self._seconds_until_due()
                started = 0 if wait > 0 else await self._start_due()
                self._last_look = time.monotonic()
                if wait > IDLE_SECONDS:
                    return
                await self._tasks.pause(wait if wait > 0 else BATCH_SECONDS)
        except StoreError:
            self._last_look = float("-inf")
            raise

    async def _seconds_until_due(self) -> float:
        due_at = await self._workspace.autocommit(sources.first_due)
        return float("inf") if due_at is None else (due_at - now()).total_seconds()

    async def _start_due(self) -> int:
        """Returns how many checks it has started."""
        started = 0
        while self._room() >= CLAIMED_AT_ONCE:
            busy = {key for key, load in self._loads.items() if load.running >= load.busy_from}
            batch = await self.checker.leases.claim_due(busy, set(self._resting))
            if self._tasks.stopping:
                for source in batch:
                    await self._workspace.write_rows(sources.release, source.name, source.lease)
                break
            for source in batch:
                self._start(source)
            started += len(batch)
            if len(batch) < CLAIMED_AT_ONCE:
                break
        return started

    def _room(self) -> int:
        running = sum(load.running for load in self._loads.values())
        return MOST_AT_ONCE - running - len(self._resting)

    def _start(self, source: StoredSource) -> None:
        load = self._loads.setdefault(source.server, _Load())
        load.running += 1
        if settings := self._workspace.config.sources.get(source.name):
            load.busy_from = max(load.busy_from, settings.host_concurrency)
        self._tasks.launch((source.id, source.lease), self._attempt, source)

    async def _attempt(self, source: StoredSource) -> None:
        """After an error the source stays due, and a rest stops a loop."""
        try:
            await self.checker.check_due(source)
            return
        except Overtaken as error:
            if isinstance(error, Discarded):
                log.warning("check.discarded", source=source.name)
            rest = self._tasks.pause(PAUSE_AFTER_EDIT_SECONDS)
        except StoreError as error:
            # The page may have been fetched, and a full disk must not make us hammer its site.
            rest = self._tasks.wait_for_store(error, LEASE_TIME.total_seconds())
        except Exception:
            log.exception("check.crashed", source=source.name)
            rest = self._tasks.pause(PAUSE_AFTER_CRASH_SECONDS)
        finally:
            self._loads[source.server].running -= 1
            if not self._loads[source.server].running:
                del self._loads[source.server]
        self._resting.add(source.id)
        await rest
        self._resting.discard(source.id)


@asynccontextmanager
async def open_dispatcher(
    workspace: Workspace, metrics: Metrics, tasks: PeriodicTasks
) -> AsyncIterator[Dispatcher]:
    """It starts with `tasks`. On PostgreSQL, it shares the hosts' limits with other processes."""
    async with AsyncExitStack() as stack:
        pacer = None
        if not file_of(workspace.config.database):
            await workspace.write(host_slots.create_table)
            pacer = await stack.enter_async_context(aclosing(SharedPacer(workspace)))
            tasks.every(LEASE_TIME.total_seconds() / 3, pacer.renew)
        checker = await stack.enter_async_context(open_checker(workspace, metrics, pacer))
        yield Dispatcher(workspace, checker, tasks)
