"""Takes in the pages that a user's crawler pushes: in their order, and a bounded number at once."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection

from sentinel.config import Source
from sentinel.config.many_pages import page_address
from sentinel.errors import SentinelError
from sentinel.fetch import Fetched
from sentinel.fetch.content_type import require_page
from sentinel.fetch.failures import FetchError
from sentinel.model import Failure, Page, Snapshot
from sentinel.service.check.checker import Checker
from sentinel.service.check.pages.ingest import PageResult
from sentinel.service.check.pages.listing import remove_pages
from sentinel.service.leases import Lease, Leases
from sentinel.service.workspace import NotFound, Refusal, Workspace, now, source_named
from sentinel.store.queries import sources
from sentinel.store.queries.pages import source_pages

MOST_WAITING = 64
"""Each holds its page in memory."""
MOST_WAITING_PER_SOURCE = 16
"""A source takes one page at a time, and its repair must leave room for the others."""


class Overloaded(SentinelError):
    """Too many pushed pages are waiting. The same push can be sent again."""


@dataclass(frozen=True)
class Push:
    """A page on its way in. Its body is read only once there is room for it."""

    url: str
    content_type: str | None
    fetched_at: datetime | None
    read_body: Callable[[Source], Awaitable[bytes]]


class PushQueue:
    """The pushed pages that wait for their source's lease."""

    def __init__(self, workspace: Workspace, checker: Checker) -> None:
        self._workspace = workspace
        self._checker = checker
        self._waiting = Counter[str]()
        # Waiting for a lease is polling, which is slow and keeps no order.
        self._turns = defaultdict[str, asyncio.Lock](asyncio.Lock)

    async def ingest(self, name: str, push: Push) -> PageResult:
        settings, url = _settings_of(self._workspace, name), _address(push.url)
        at = push.fetched_at or now()
        with self._place(name):
            if (await self._workspace.read(source_named, name)).paused:
                raise Refusal(f'source "{name}" is paused. Resume it first.')
            page = Page(await push.read_body(settings), url, push.content_type, settings.encoding)
            async with self._turns[name]:
                return await self._checker.ingest_page(name, url, _as_fetched(page, settings), at)

    @contextmanager
    def _place(self, name: str) -> Iterator[None]:
        if self._waiting[name] >= MOST_WAITING_PER_SOURCE or self._waiting.total() >= MOST_WAITING:
            raise Overloaded("too many pages are waiting. Send this one again soon.")
        self._waiting[name] += 1
        try:
            yield
        finally:
            self._waiting[name] -= 1


async def remove_page(workspace: Workspace, name: str, url: str) -> None:
    """Remove a pushed page and its records. No list does that for a pushed source."""
    _settings_of(workspace, name)
    async with Leases(workspace).hold(name) as lease:
        await lease.commit(_remove, lease, _address(url))


def _remove(db: Connection, lease: Lease, url: str) -> None:
    source = lease.source
    if (page := source_pages.find(db, source.id, url)) is None:
        raise NotFound(f'source "{source.name}" has no page with this address.')
    remove_pages(db, source, lease.settings, [page])
    # Its outcome may have rested on this page.
    sources.reschedule(db, source.id, now())


def _settings_of(workspace: Workspace, name: str) -> Source:
    settings = workspace.settings_of(name)
    if not settings.push:
        raise Refusal(f'source "{name}" fetches its own pages. This needs `push = true`.')
    return settings


def _address(url: str) -> str:
    try:
        return page_address(url)
    except ValueError as error:
        raise SentinelError(f"`url` {error}") from None


def _as_fetched(page: Page, settings: Source) -> Fetched | Failure:
    """A body that is no page counts as it would if Sentinel had fetched it."""
    try:
        require_page(page, settings.format)
    except FetchError as error:
        return Failure(str(error))
    return Fetched(Snapshot((page,)))
