"""Queues this process's requests: apart in time, few to one host, and a bounded number in all."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext, suppress
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from urllib.parse import urlsplit
from weakref import WeakValueDictionary

import httpx

from sentinel.fetch.failures import RateLimited, pause_text
from sentinel.fetch.politeness.pacing import Host, Pacer, Paused

MOST_CONNECTIONS = 100
"""Open requests in all, far below the usual limit of 1,024 open files."""
LONGEST_PAUSE = timedelta(days=1)


def host_of(url: str) -> Host:
    parts = urlsplit(url)
    return parts.hostname or "", parts.port or (443 if parts.scheme == "https" else 80)


def host_in(url: httpx.URL) -> Host:
    return url.host, url.port or (443 if url.scheme == "https" else 80)


class _Queue:
    """The requests that are open or waiting for one host."""

    def __init__(self) -> None:
        self.spacing = asyncio.Lock()
        self._entrance = asyncio.Lock()
        self._freed = asyncio.Event()
        self._open = 0

    async def enter(self, most: int) -> None:
        async with self._entrance:
            while self._open >= most:
                self._freed.clear()
                await self._freed.wait()
            self._open += 1

    def leave(self) -> None:
        self._open -= 1
        self._freed.set()


class HostQueues:
    """Gives out slots for requests, by each host's delay and concurrency."""

    def __init__(self, pacer: Pacer) -> None:
        self._pacer = pacer
        self._queues: WeakValueDictionary[Host, _Queue] = WeakValueDictionary()
        # The connection pool's own queue gets slower with every waiting request.
        self._connections = asyncio.Semaphore(MOST_CONNECTIONS)

    @asynccontextmanager
    async def slot(self, host: Host, gap: timedelta, most: int) -> AsyncIterator[None]:
        """Waits until a request may go. Raises RateLimited while the host is paused."""
        queue = self._queues.get(host) or self._queues.setdefault(host, _Queue())
        async with queue.spacing if gap else nullcontext():
            while left := await self._try_slot(queue, host, gap, most):
                await asyncio.sleep(left.total_seconds())
        try:
            yield
        finally:
            self._pacer.release(host)
            self._connections.release()
            queue.leave()

    async def _try_slot(self, queue: _Queue, host: Host, gap: timedelta, most: int) -> timedelta:
        """The claim comes last: any wait after it would let requests bunch up."""
        await queue.enter(most)
        connected = granted = False
        try:
            connected = await self._connections.acquire()
            wait = await self._pacer.claim(host, gap, most)
            if isinstance(wait, Paused):
                raise RateLimited(pause_text(wait.until), wait.until)
            granted = not wait
            return wait
        finally:
            if not granted:
                queue.leave()
                if connected:
                    self._connections.release()

    async def pause_if_asked(self, host: Host, response: httpx.Response) -> datetime | None:
        """Pause the host if the response asks for that. Returns the end of the pause."""
        length = _retry_after(response.headers) if response.is_error else timedelta()
        if length <= timedelta():
            return None
        until = datetime.now(UTC) + min(length, LONGEST_PAUSE)
        await self._pacer.pause(host, until)
        return until


def _retry_after(headers: httpx.Headers) -> timedelta:
    written = headers.get("retry-after", "")
    with suppress(ValueError):
        seconds = float(written.partition(",")[0])
        return timedelta(seconds=min(max(seconds, 0), LONGEST_PAUSE.total_seconds()))
    until = http_date(written)
    # By the server's own clock, which may be wrong.
    return (
        until - (http_date(headers.get("date", "")) or datetime.now(UTC)) if until else timedelta()
    )


def http_date(written: str) -> datetime | None:
    try:
        time = parsedate_to_datetime(written)
    except (ValueError, OverflowError):
        return None
    return time if time.tzinfo else time.replace(tzinfo=UTC)
