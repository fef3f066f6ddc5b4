"""Makes a site's request for a pause hold for every process on the store, and after a restart."""

import asyncio
import time
from datetime import datetime, timedelta

from sentinel.fetch import Host, LocalPacer, Paused
from sentinel.service.workspace import Workspace, now
from sentinel.store.queries import host_pauses

REFRESH_SECONDS = 1
"""How late another process's pause may be noticed. It spares a query for each request."""


class StoredPauses(LocalPacer):
    """A `Pacer` that shares pauses through the store, and spaces requests by itself."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._reading = asyncio.Lock()
        self._stale_at = float("-inf")

    async def claim(self, host: Host, gap: timedelta, most: int) -> timedelta | Paused:
        if self._stale_at < time.monotonic():
            await self._refresh()
        return await super().claim(host, gap, most)

    async def pause(self, host: Host, until: datetime) -> None:
        # A refresh that began earlier would not have this pause.
        async with self._reading:
            await super().pause(host, until)
            await self._workspace.write(host_pauses.extend, host, until, now())

    async def _refresh(self) -> None:
        async with self._reading:
            if self._stale_at < time.monotonic():
                # The store has the last word: a pause is shortened there when the clock steps back.
                self._pauses = await self._workspace.autocommit(host_pauses.load)
                self._stale_at = time.monotonic() + REFRESH_SECONDS
