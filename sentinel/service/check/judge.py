"""Takes a snapshot to the workers, and comes back with a decision."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from sentinel.config import Source
from sentinel.decide import decide
from sentinel.decide.healthy import is_routine, publish_if_healthy
from sentinel.errors import SentinelError
from sentinel.model import Decision, Failure, Health, Page, Snapshot, SourceState
from sentinel.service.check.size_limits import hold_to_max_records, screen
from sentinel.store import StoreError
from sentinel.workers.runner import OverLimit, Runner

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
            decision = await self._decide(question)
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

    async def _decide(self, question: JudgeRequest) -> Decision:
        state, snapshot = question.state, question.snapshot
        found = None
        if is_routine(state, snapshot):
            found = await self._routine.run(publish_if_healthy, state, snapshot)
        if isinstance(found, Decision):
            return found
        breaks = state.trouble.breaks if state.trouble else 0
        if state.wrapper and found is not Health.BROKEN and not breaks:
            return await self._search(question)
        self._repairs.join(may_postpone=question.may_postpone)
        try:
            async with self._repair_turns:
                return await self._search(question)
        finally:
            self._repairs.leave()

    async def _search(self, question: JudgeRequest) -> Decision:
        state = replace(question.state, good_page=await question.good_page())
        return await self._searches.run(decide, state, question.snapshot, question.at)
