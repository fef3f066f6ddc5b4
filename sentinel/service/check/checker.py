"""One check: lease the source, fetch its pages, and hand them to `ingest`."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import datetime

import structlog

from sentinel.config import Source
from sentinel.fetch import Fetched, Fetcher, Host, NotModified, host_of
from sentinel.model import Failure, Page
from sentinel.service.check.ingest import Ingester
from sentinel.service.check.judge import BacklogFull, Judge
from sentinel.service.check.load_state import load_source
from sentinel.service.check.next_due import trusted_validators
from sentinel.service.check.page_walker import PageWalker
from sentinel.service.check.pages.crawler import Crawler
from sentinel.service.check.pages.due import wake_followers
from sentinel.service.check.pages.ingest import PageIngester, PageResult
from sentinel.service.check.pages.listing import Lister
from sentinel.service.check.save_outcome import Report
from sentinel.service.check.size_limits import refuse_oversized
from sentinel.service.leases import Lease, Leases, Overtaken
from sentinel.service.workspace import Refusal, Workspace, now
from sentinel.store.queries import sources
from sentinel.store.schema import StoredSource
from sentinel.telemetry import Metrics
from sentinel.workers.runner import Runner

MOST_AT_ONCE = 512
"""Each running check holds a connection and its pages."""
MOST_AT_ONCE_PER_HOST = 32
"""A small share of all, so that slow hosts leave room for the others."""

log = structlog.get_logger()


class Checker:
    """Checks sources, a limited number at once, by fetching each under its lease."""

    def __init__(
        self,
        workspace: Workspace,
        fetcher: Fetcher,
        runner: Runner,
        judge: Judge,
        metrics: Metrics,
    ) -> None:
        self._workspace = workspace
        self._fetcher = fetcher
        self._runner = runner
        self._metrics = metrics
        self.leases = Leases(workspace)
        self._slots = asyncio.Semaphore(MOST_AT_ONCE)
        self._host_slots: dict[tuple[Host, int], asyncio.Semaphore] = {}
        self._judge = judge
        self._ingester = Ingester(judge, metrics)
        self._page_ingester = PageIngester(judge, metrics)
        self._crawler = Crawler(fetcher, Lister(fetcher, runner), self._page_ingester)

    async def check(self, name: str) -> Report:
        """Check the source now, due or not, after any check of it that is under way."""
        try:
            async with self._lease(name) as lease:
                return await self._check(lease)
        except Overtaken:
            await self._workspace.reload()
        self._workspace.active_names([name])
        async with self._lease(name) as lease:
            return await self._check(lease)

    async def check_due(self, claimed: StoredSource) -> None:
        """Run a scheduled check. It is put off if it needs a repair and the backlog is full."""
        async with self.leases.keep(claimed) as lease:
            assert claimed.due_at
            self._metrics.schedule_lag.observe((now() - claimed.due_at).total_seconds())
            try:
                if lease.settings.has_many_pages:
                    await self._crawler.check_due(lease)
                else:
                    await self._check(lease, may_postpone=True)
            except BacklogFull as full:
                await lease.commit(sources.reschedule, claimed.id, now() + full.wait)
                seconds = round(full.wait.total_seconds())
                log.warning("check.postponed", source=claimed.name, seconds=seconds)
        await self._wake_followers(claimed.name)

    async def ingest_page(
        self, name: str, url: str, fetched: Fetched | Failure, at: datetime
    ) -> PageResult:
        """Take in a page of a pushed source as it was at that time."""
        async with self._lease(name) as lease:
            return await self._page_ingester.ingest_page(lease, url, fetched, at)

    async def first_page(self, settings: Source) -> Page:
        """The first page, for a source that is not made yet. Nothing is stored."""
        fetched = await self._fetcher.fetch(settings)
        if isinstance(fetched, Failure):
            raise Refusal(fetched.reason)
        assert isinstance(fetched, Fetched), "the request was not conditional"
        await refuse_oversized(self._runner, fetched.snapshot, None, settings.max_records)
        return fetched.snapshot.pages[0]

    @asynccontextmanager
    async def _lease(self, name: str) -> AsyncIterator[Lease]:
        settings = self._workspace.config.sources.get(name)
        if settings is None:
            raise Overtaken(name)
        # The host's slot comes first: the queue for one slow host must not fill the shared slots.
        key = (host_of(settings.home), max(MOST_AT_ONCE_PER_HOST, settings.host_concurrency))
        if key not in self._host_slots:
            self._host_slots[key] = asyncio.Semaphore(key[1])
        async with self._host_slots[key], self._slots, self.leases.hold(name) as lease:
            yield lease
        await self._wake_followers(name)

    async def _wake_followers(self, name: str) -> None:
        if followers := self._workspace.config.followers.get(name):
            await self._workspace.write_rows(wake_followers, followers, now())

    async def _check(self, lease: Lease, *, may_postpone: bool = False) -> Report:
        if lease.settings.has_many_pages:
            return await self._crawler.check_all(lease)
        fetched = await self._fetch(lease, may_postpone)
        return await self._ingester.ingest(lease, fetched, may_postpone=may_postpone)

    async def _fetch(self, lease: Lease, may_postpone: bool) -> Fetched | NotModified | Failure:
        source, settings = lease.source, lease.settings
        validators, walker = trusted_validators(source.shortcut, lease.taken_at), None
        if settings.paged:
            state = (await self._workspace.read(load_source, source, settings)).state
            walker = PageWalker(self._runner, self._judge, lease, state, may_postpone)
        return await self._fetcher.fetch(
            settings, validators, walker, settings.name, source.kept_encodings
        )
