"""One check or decision at a time for each source, across all processes."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Set
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Concatenate, ParamSpec, TypeVar
from uuid import uuid4

from sqlalchemy import Connection

from sentinel.config import Source
from sentinel.service.workspace import Refusal, Workspace, now
from sentinel.store import StoreError
from sentinel.store.queries import sources
from sentinel.store.schema import StoredSource
from sentinel.workers.runner import OWNER

P = ParamSpec("P")
T = TypeVar("T")

# Short, and renewed while its holder lives, so a killed process delays a source only briefly.
LEASE_TIME = timedelta(seconds=15)
POLL_SECONDS = 0.1
"""How often a held source is asked for again. Most checks take about this long."""


class Overtaken(Refusal):
    """The source was edited or taken over while this process worked on it."""

    def __init__(self, name: str) -> None:
        super().__init__(f'source "{name}" changed meanwhile, so nothing was stored. Try again.')


class Discarded(Overtaken):
    """The source was overtaken when the work was done already, so its result is lost."""


@dataclass
class Lease:
    """The sole right to change one source, with its row and settings as they were when taken."""

    workspace: Workspace
    source: StoredSource
    settings: Source
    until: datetime
    released: bool = False
    taken_at: datetime = field(default_factory=now)
    _clock: float = field(default_factory=time.monotonic)

    @property
    def seconds_held(self) -> float:
        return time.monotonic() - self._clock

    async def commit(
        self, change: Callable[Concatenate[Connection, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Make the change and release the lease in one transaction, if the lease still holds."""

        def checked(db: Connection) -> T:
            # Also if nobody took over: what a frozen process read before is old by now.
            if now() > self.until or not sources.release_unchanged(db, self.source):
                raise Discarded(self.source.name)
            return change(db, *args, **kwargs)

        result = await self.workspace.write_rows(checked)
        self.released = True
        return result

    async def save(
        self, change: Callable[Concatenate[Connection, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Like `commit`, for a step of longer work: the lease stays, and `source` is renewed."""

        def checked(db: Connection) -> tuple[T, StoredSource | None]:
            if now() > self.until or not sources.keep_unchanged(db, self.source):
                raise Discarded(self.source.name)
            return change(db, *args, **kwargs), sources.find(db, self.source.name)

        result, source = await self.workspace.write_rows(checked)
        assert source is not None, "it was just changed"
        self.source = source
        return result


class Leases:
    """Takes leases, and renews those that this process holds."""

    def __init__(self, workspace: Workspace, lease_time: timedelta = LEASE_TIME) -> None:
        self._workspace = workspace
        self._lease_time = lease_time
        self._held: dict[tuple[str, str], Lease] = {}
        self._renewal: asyncio.Task[None] | None = None

    def hold(self, name: str) -> AbstractAsyncContextManager[Lease]:
        """Lease the source, after whoever holds it now."""
        return self._holding(name, uuid4().hex, None)

    async def claim_due(self, busy: Set[str], resting: Set[int]) -> list[StoredSource]:
        """Lease a batch of due sources. Each must go on to `keep`, or its lease soon runs out."""

        def claim(db: Connection) -> list[StoredSource]:
            until = now() + self._lease_time
            return sources.claim_due(db, uuid4().hex, now(), until, busy, resting)

        return await self._workspace.write_rows(claim)

    def keep(self, claimed: StoredSource) -> AbstractAsyncContextManager[Lease]:
        """Like `hold`, for a source that `claim_due` gave."""
        assert claimed.lease
        return self._holding(claimed.name, claimed.lease, claimed)

    @asynccontextmanager
    async def _holding(
        self, name: str, token: str, claimed: StoredSource | None
    ) -> AsyncIterator[Lease]:
        lease = None
        try:
            while not (
                source := claimed or await self._workspace.write_rows(self._claim, name, token)
            ):
                await asyncio.sleep(POLL_SECONDS)
            settings = self._workspace.config.sources.get(name)
            if settings is None or settings.digest != source.settings_digest:
                raise Overtaken(name)
            assert source.leased_until
            lease = self._held[name, token] = Lease(
                self._workspace, source, settings, source.leased_until
            )
            self._renewal = self._renewal or asyncio.create_task(self._keep_renewing())
            OWNER.set(name)
            yield lease
        finally:
            self._held.pop((name, token), None)
            if self._renewal and not self._held:
                self._renewal.cancel()
                self._renewal = None
            if not (lease and lease.released):
                # If this fails too, the lease runs out, and the first error is the one to show.
                with suppress(StoreError):
                    await self._workspace.write_rows(sources.release, name, token)

    def _claim(self, db: Connection, name: str, token: str) -> StoredSource | None:
        return sources.claim(db, name, token, now(), now() + self._lease_time)

    async def _keep_renewing(self) -> None:
        while True:
            await asyncio.sleep(self._lease_time.total_seconds() / 3)
            # A lease that lapses is caught when its holder commits.
            with suppress(StoreError):
                await self._workspace.write_rows(self._renew, list(self._held.values()))

    def _renew(self, db: Connection, held: list[Lease]) -> None:
        moment = now()
        sources.renew(db, [lease.source for lease in held], moment + self._lease_time)
        for lease in held:
            if lease.until >= moment:
                lease.until = moment + self._lease_time
