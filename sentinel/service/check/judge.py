"""Takes a snapshot to the workers, and comes back with a decision."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import TypeVar

import structlog

from sentinel.decide import decide
from sentinel.decide.inspection import RepairNeeded, SearchNeeded
from sentinel.errors import SentinelError
from sentinel.model import Decision, Failure, Snapshot, SourceState
from sentinel.service.check.size_limits import enforce_max_records, refuse_oversized
from sentinel.service.leases import Lease
from sentinel.service.workspace import now
from sentinel.store import StoreError
from sentinel.store.queries import baselines, wrapper_versions
from sentinel.workers.runner import OverLimit, Runner

T = TypeVar("T")

REFUSAL_HOLDS = timedelta(minutes=10)
"""How long a snapshot that passed a limit is not tried again. Load may have been the cause."""
MOST_REPAIRS_WAITING = 12
"""Each holds its pages, its lease and a place among the running checks."""
LONGEST_POSTPONEMENT_SECONDS = 600
"""A few slow searches must not push the rest far into the future."""
FIRST_GUESS_SECONDS = 0.5
"""About what the search of an ordinary page takes. Measured times soon replace it."""

log = structlog.get_logger()


class BacklogFull(Exception):
    """The page needs a repair, and too many others are waiting for theirs."""

    def __init__(self, wait: timedelta) -> None:
        self.wait = wait


@dataclass(frozen=True)
class _OverLimitSnapshot:
    """A snapshot that went past a limit. Trying it again soon would only cost another worker."""

    digests: tuple[str, str]
    """Of the settings and of the snapshot."""
    reason: str
    until: float
    """By the monotonic clock."""


class RepairBacklog:
    """Limits how many repair searches wait.

    Further ones are rescheduled, at the rate at which searches end, so that a mass redesign cannot
    starve the checks of healthy sources.
    """

    def __init__(self, search_workers: int) -> None:
        # A mere doubt, which most often ends in `ok`, then queues behind one repair at most.
        self._running = asyncio.Semaphore(search_workers + 1)
        self._length = 0
        self._seconds_each = FIRST_GUESS_SECONDS
        self._last_move = self._last_booked = 0.0

    @asynccontextmanager
    async def slot(self, *, may_postpone: bool) -> AsyncIterator[None]:
        """Wait until a repair may run. With `may_postpone`, a full backlog raises BacklogFull."""
        clock = time.monotonic()
        if may_postpone and self._length >= MOST_REPAIRS_WAITING:
            free_at = max(self._last_booked, clock + self._length * self._seconds_each)
            latest = clock + LONGEST_POSTPONEMENT_SECONDS
            self._last_booked = min(free_at + self._seconds_each, latest)
            raise BacklogFull(timedelta(seconds=self._last_booked - clock))
        if not self._length:
            self._last_move = clock
        self._length += 1
        try:
            async with self._running:
                yield
        finally:
            clock = time.monotonic()
            took = clock - self._last_move
            self._seconds_each += (took - self._seconds_each) / MOST_REPAIRS_WAITING
            self._length, self._last_move = self._length - 1, clock


class Judge:
    """Gets a snapshot decided in the right pool of workers.

    The `routine` pool only extracts and verifies. `searches` does what takes a hundred times as
    long, so a healthy source never waits for another's repair.
    """

    def __init__(self, routine: Runner, searches: Runner, search_workers: int) -> None:
        self._routine = routine
        self._searches = searches
        self._over_limit: dict[str, _OverLimitSnapshot] = {}
        self._backlog = RepairBacklog(search_workers)

    async def decide(
        self,
        lease: Lease,
        state: SourceState,
        snapshot: Snapshot,
        digest: str,
        may_postpone: bool,
        job: Callable[..., Decision] = decide,
        good_snapshot: int | None = None,
    ) -> Decision:
        """The decision on a snapshot. One that cannot be read counts as a failed fetch."""
        settings, at = lease.settings, now()
        digests, most = (settings.digest, digest), settings.max_records
        last = self._over_limit.get(settings.name)
        if last and last.digests == digests and time.monotonic() < last.until:
            return decide(state, Failure(last.reason), at)
        try:
            await refuse_oversized(self._routine, snapshot, state.wrapper, most)
            decision = await self.run(
                lease,
                job,
                state,
                snapshot,
                at,
                may_postpone=may_postpone,
                good_snapshot=good_snapshot,
            )
            best = decision.candidates[0].records if decision.candidates else ()
            enforce_max_records(len(decision.records or best), most)
        except StoreError:
            raise
        except SentinelError as error:
            if isinstance(error, OverLimit):
                until = time.monotonic() + REFUSAL_HOLDS.total_seconds()
                self._over_limit[settings.name] = _OverLimitSnapshot(digests, str(error), until)
            return decide(state, Failure(str(error)), at)
        allowed = tuple(each for each in decision.candidates if len(each.records) <= most)
        return replace(decision, candidates=allowed)

    async def run(
        self,
        lease: Lease,
        job: Callable[..., T],
        state: SourceState,
        *args: object,
        may_postpone: bool,
        good_snapshot: int | None = None,
    ) -> T:
        """The result of `job(state, *args)`. A state without its good page gets it on demand.

        That is the source's, unless `good_snapshot` names another.
        """
        try:
            return await self._routine.run(job, state, *args, may_search=False)
        except SearchNeeded as needed:
            is_repair = isinstance(needed, RepairNeeded) or (state.trouble and state.trouble.breaks)
        async with self._backlog.slot(may_postpone=may_postpone) if is_repair else nullcontext():
            page = state.good_page or await lease.workspace.read(
                baselines.good_page, lease.source.id, good_snapshot
            )
            if lease.source.preset and not state.shared:
                shared = await lease.workspace.read(wrapper_versions.of_preset, lease.source)
                state = replace(state, shared=shared)
            log.info("search.started", source=lease.source.name)
            return await self._searches.run(job, replace(state, good_page=page), *args)

    async def routine(self, job: Callable[..., T], *args: object) -> T:
        """The result of a job that never searches."""
        return await self._routine.run(job, *args)

    async def repair(self, job: Callable[..., T], *args: object) -> T:
        """The result of a job that is sure to search, in its turn among the repairs."""
        async with self._backlog.slot(may_postpone=False):
            return await self._searches.run(job, *args)
