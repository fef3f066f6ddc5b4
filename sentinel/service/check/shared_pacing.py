"""Makes `host_delay` and `host_concurrency` hold for all processes on a PostgreSQL store."""

import asyncio
from collections import Counter, defaultdict
from contextlib import suppress
from datetime import datetime, timedelta
from uuid import uuid4

from sentinel.fetch import Host, Paused
from sentinel.service.check.stored_pauses import StoredPauses
from sentinel.service.leases import LEASE_TIME
from sentinel.service.workspace import Workspace
from sentinel.store import StoreError
from sentinel.store.cluster.host_slots import HostSlots
from sentinel.store.cluster.job_queue import Queue

WAIT_FOR_FULL_HOST = timedelta(milliseconds=50)
"""Nothing tells this process when another's request ends, so it asks again."""


class SharedPacer:
    """The `Pacer` of a cluster. Its open requests count only while `renew` keeps being called."""

    def __init__(self, workspace: Workspace, queue: Queue) -> None:
        self._pauses = StoredPauses(workspace)
        self._slots = HostSlots(queue, uuid4().hex, LEASE_TIME)
        self._open: Counter[Host] = Counter()
        # The store gets whole counts, so they must arrive in order.
        self._writing: defaultdict[Host, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._reports: set[asyncio.Task[None]] = set()

    async def aclose(self) -> None:
        await asyncio.gather(*self._reports)

    async def claim(self, host: Host, gap: timedelta, most: int) -> timedelta | Paused:
        if isinstance(paused := await self._pauses.claim(host, timedelta(), most), Paused):
            return paused
        async with self._writing[host]:
            left = await self._slots.claim(_name(host), gap, self._open[host] + 1, most)
            if left is None:
                self._open[host] += 1
                return timedelta()
        return left if left > timedelta() else WAIT_FOR_FULL_HOST

    def release(self, host: Host) -> None:
        self._open[host] -= 1
        report = asyncio.create_task(self._report(host))
        self._reports.add(report)
        report.add_done_callback(self._reports.discard)

    async def pause(self, host: Host, until: datetime) -> None:
        await self._pauses.pause(host, until)

    async def renew(self) -> None:
        await asyncio.gather(*map(self._report, +self._open))

    async def _report(self, host: Host) -> None:
        # A count that is too high runs out by itself.
        with suppress(StoreError):
            async with self._writing[host]:
                await self._slots.report(_name(host), self._open[host])


def _name(host: Host) -> str:
    return f"{host[0]}:{host[1]}"
