"""Takes a snapshot to the workers, and comes back with a decision."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import TypeVar

from sentinel.config import Source
from sentinel.decide import decide
from sentinel.decide.inspection import RepairNeeded, SearchNeeded
from sentinel.errors import SentinelError
from sentinel.model import Decision, Failure, Page, Snapshot, SourceState
from sentinel.service.check.size_limits import hold_to_max_records, screen
from sentinel.store import StoreError
from sentinel.workers.runner import OverLimit, Runner

T = TypeVar("T")

REFUSAL_HOLDS = timedelta(minutes=10)
MOST_REPAIRS_WAITING = 12
"""Each holds its pages, its lease and a place among the running checks."""
LONGEST_POSTPONEMENT_SECONDS = 600


class BacklogFull(Exception):
    """The page needs a repair, and too many others are waiting for theirs."""

    def __init__(self, wait: timedelta) -> None:
        self.wait = wait


@dataclass(frozen=True)
class JudgeRequest:
    settings: Source
    state: SourceState
    """It may lack its good page."""
    good_page: Callable[[], Awaitable[Page | None]]
    snapshot: Snapshot
    digest: str
    at: datetime
    may_postpone: bool


@dataclass(frozen=True)
class _OverLimitSnapshot:
    """A snapshot that went past a limit. Trying it again soon would only cost another worker."""

    digests: tuple[str, str]
    """Of the settings and of the snapshot."""
    reason: str
    until: datetime


class RepairBacklog:
    """The repairs under way. Those that find it full get appointments, at the pace it moves."""

    def __init__(self) -> None:
        self._length = 0
        self._pace = 0.5
        self._last_move = self._last_appointment = 0.0

    def join(self, *, may_postpone: bool) -> None:
        now = time.monotonic()
        if may_postpone and self._length >= MOST_REPAIRS_WAITING:
            earliest = max(self._last_appointment, now + self._length * self._pace)
            self._last_appointment = min(earliest + self._pace, now + LONGEST_POSTPONEMENT_SECONDS)
            raise BacklogFull(timedelta(seconds=self._last_appointment - now))
        if not self._length:
            self._last_move = now
        self._length += 1

    def leave(self) -> None:
        now = time.monotonic()
        self._pace += (now - self._last_move - self._pace) / MOST_REPAIRS_WAITING
        self._length, self._last_move = self._length - 1, now


class Judge:
    """`routine` only extracts and verifies. `searches` does what takes a hundred times as long."""

    def __init__(self, routine: Runner, searches: Runner, searchers: int) -> None:
        self._routine = routine
        self._searches = searches
        self._refused: dict[str, _OverLimitSnapshot] = {}
        self._repairs = RepairBacklog()
        # A mere doubt, which most often ends in `ok`, then queues behind one repair at most.
        self._repair_turns = asyncio.Semaphore(searchers + 1)

    async def answer(self, question: JudgeRequest) -> Decision:
        """Raises Crowded, if the question allows that."""
        settings, state, at = question.settings, question.state, question.at
        digests, most = (settings.digest, question.digest), settings.max_records
        refused = self._refused.get(settings.name)
        if refused and refused.digests == digests and at < refused.until:
            return decide(state, Failure(refused.reason), at)
        try:
            await screen(self._routine, question.snapshot, state.wrapper, most)
            decision = await self.run(
                decide,
                state,
                question.snapshot,
                at,
                may_postpone=question.may_postpone,
                good_page=question.good_page,
            )
            best = decision.candidates[0].records if decision.candidates else ()
            hold_to_max_records(len(decision.records or best), most)
        except StoreError:
            raise
        except SentinelError as error:
            if isinstance(error, OverLimit):
                self._refused[settings.name] = _OverLimitSnapshot(
                    digests, str(error), at + REFUSAL_HOLDS
                )
            return decide(state, Failure(str(error)), at)
        return replace(
            decision, candidates=tuple(c for c in decision.candidates if len(c.records) <= most)
        )

    async def run(
        self,
        job: Callable[..., T],
        state: SourceState,
        *args: object,
        may_postpone: bool,
        good_page: Callable[[], Awaitable[Page | None]] | None = None,
    ) -> T:
        """The result of `job(state, *args)`, from a search worker only if it needs one."""
        try:
            return await self._routine.run(job, state, *args, may_search=False)
        except SearchNeeded as needed:
            is_repair = isinstance(needed, RepairNeeded) or (state.trouble and state.trouble.breaks)
        async with self._repair_turn(may_postpone) if is_repair else nullcontext():
            if good_page:
                state = replace(state, good_page=await good_page())
            return await self._searches.run(job, state, *args)

    @asynccontextmanager
    async def _repair_turn(self, may_postpone: bool) -> AsyncIterator[None]:
        self._repairs.join(may_postpone=may_postpone)
        try:
            async with self._repair_turns:
                yield
        finally:
            self._repairs.leave()
