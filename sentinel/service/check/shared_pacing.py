"""Makes `host_delay` and `host_concurrency` hold for all processes on a PostgreSQL store."""

import asyncio
from collections import Counter
from collections.abc import Coroutine
from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple
from uuid import uuid4

from sentinel.fetch import Host, Paused
from sentinel.service.check.stored_pauses import StoredPauses
from sentinel.service.leases import LEASE_TIME
from sentinel.service.workspace import Workspace
from sentinel.store import StoreError
from sentinel.store.host_slots import HostSlots, Turn

WAIT_FOR_FULL_HOST = timedelta(milliseconds=50)
"""Nothing tells this process when another's request ends, so it asks again."""
REPORT_SECONDS = 0.2
"""How late the others hear that a request has ended. Those of one batch then share a statement."""


class _Claim(NamedTuple):
    """A claim that waits for the store's answer."""

    host: str
    gap: timedelta
    most: int
    answer: asyncio.Future[timedelta]


class SharedPacer:
    """The `Pacer` of a cluster. Its open requests count only while `renew` keeps being called."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._pauses = StoredPauses(workspace)
        self._slots = HostSlots(uuid4().hex, LEASE_TIME)
        self._open: Counter[str] = Counter()
        self._unreported: set[str] = set()
        self._waiting: list[_Claim] = []
        # The store gets whole counts, so they must arrive in order.
        self._writing = asyncio.Lock()
        self._tasks: set[asyncio.Task[None]] = set()

    async def aclose(self) -> None:
        await asyncio.gather(*self._tasks)

    async def claim(self, host: Host, gap: timedelta, most: int) -> timedelta | Paused:
        if isinstance(paused := await self._pauses.claim(host, timedelta(), most), Paused):
            return paused
        answer: asyncio.Future[timedelta] = asyncio.Future()
        if not self._waiting:
            self._start(self._ask())
        self._waiting.append(_Claim(_name(host), gap, most, answer))
        try:
            return await answer
        except asyncio.CancelledError:
            if not (answer.cancelled() or answer.exception() or answer.result()):
                self.release(host)
            raise

    def release(self, host: Host) -> None:
        self._open[_name(host)] -= 1
        self._report_soon(_name(host))

    async def pause(self, host: Host, until: datetime) -> None:
        await self._pauses.pause(host, until)

    async def renew(self) -> None:
        self._open = +self._open
        for host in self._open:
            self._report_soon(host)

    async def _ask(self) -> None:
        """Claims that come together share a statement, if they are for different hosts."""
        async with self._writing:
            claims, self._waiting = self._waiting, []
            while first := {claim.host: claim for claim in reversed(claims)}:
                claims = [claim for claim in claims if claim is not first[claim.host]]
                await self._answer(list(first.values()))

    async def _answer(self, claims: list[_Claim]) -> None:
        turns = [
            Turn(host, gap.total_seconds(), self._open[host] + 1, most)
            for host, gap, most, _ in claims
        ]
        try:
            refused = await self._workspace.autocommit(self._slots.claim, turns)
        except Exception as error:
            for claim in claims:
                if not claim.answer.cancelled():
                    claim.answer.set_exception(error)
            return
        for host, _, _, answer in claims:
            if answer.cancelled():
                self._report_soon(host)
            elif host in refused:
                answer.set_result(timedelta(seconds=refused[host]) or WAIT_FOR_FULL_HOST)
            else:
                self._open[host] += 1
                answer.set_result(timedelta())

    def _report_soon(self, host: str) -> None:
        if not self._unreported:
            self._start(self._report())
        self._unreported.add(host)

    async def _report(self) -> None:
        await asyncio.sleep(REPORT_SECONDS)
        async with self._writing:
            counts, self._unreported = {host: self._open[host] for host in self._unreported}, set()
            # A count that is too high runs out by itself.
            with suppress(StoreError):
                await self._workspace.autocommit(self._slots.report, counts)

    def _start(self, work: Coroutine[None, None, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)


def _name(host: Host) -> str:
    return f"{host[0]}:{host[1]}"
