"""One check: claim the source, fetch, decide, and store the outcome in one transaction."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import datetime, timedelta

import structlog
from sqlalchemy import Connection

from sentinel.config import Source
from sentinel.decide import decide
from sentinel.fetch import Fetched, Fetcher, Host, NotModified, Throttled, host_of
from sentinel.model import Failure, Outcome, Page
from sentinel.service.check.judge import BacklogFull, Judge, JudgeRequest
from sentinel.service.check.load_state import LoadedSource, load_source
from sentinel.service.check.next_due import next_due
from sentinel.service.check.page_walker import PageWalker
from sentinel.service.check.save_outcome import Report, StoredFetch, hold, log_check, publish
from sentinel.service.check.size_limits import screen
from sentinel.service.leases import Lease, Leases, Overtaken
from sentinel.service.workspace import Refusal, Workspace, now
from sentinel.store.queries import baselines, snapshots, sources
from sentinel.store.schema import LastVerifiedFetch
from sentinel.telemetry import Metrics
from sentinel.workers.runner import Runner

# A server's validators can get stuck, so they are not believed for ever.
LONGEST_WITHOUT_DOWNLOAD = timedelta(days=1)
MOST_AT_ONCE = 512
MOST_AT_ONCE_PER_HOST = 32

log = structlog.get_logger()


class Checker:
    def __init__(
        self,
        workspace: Workspace,
        fetcher: Fetcher,
        runner: Runner,
        decider: Judge,
        metrics: Metrics,
    ) -> None:
        self._workspace = workspace
        self._fetcher = fetcher
        self._runner = runner
        self._metrics = metrics
        self._leases = Leases(workspace)
        self._slots = asyncio.Semaphore(MOST_AT_ONCE)
        self._host_slots: dict[tuple[Host, int], asyncio.Semaphore] = {}
        self._decider = decider

    async def check(self, name: str) -> Report:
        """Check the source now, due or not, after any check of it that is under way."""
        try:
            async with self._turn(name) as lease:
                return await self._check(lease)
        except Overtaken:
            await self._workspace.reload()
        self._workspace.active_names([name])
        async with self._turn(name) as lease:
            return await self._check(lease)

    async def check_if_due(self, name: str) -> None:
        async with self._turn(name) as lease:
            due_at = lease.source.due_at
            # Another process may have checked it while this one waited.
            if due_at and due_at <= now():
                self._metrics.schedule_lag.observe((now() - due_at).total_seconds())
                try:
                    await self._check(lease, may_postpone=True)
                except BacklogFull as crowded:
                    await self._postpone(lease, crowded.wait)

    async def look_at(self, settings: Source) -> Page:
        """The first page, for a source that is not made yet. Nothing is stored."""
        fetched = await self._fetcher.fetch(settings)
        if isinstance(fetched, Failure):
            raise Refusal(fetched.reason)
        assert isinstance(fetched, Fetched), "the request was not conditional"
        await screen(self._runner, fetched.snapshot, None, settings.max_records)
        return fetched.snapshot.pages[0]

    @asynccontextmanager
    async def _turn(self, name: str) -> AsyncIterator[Lease]:
        settings = self._workspace.config.sources.get(name)
        if settings is None:
            raise Overtaken(name)
        # The host's slot comes first: the queue for one slow host must not fill the shared slots.
        key = (host_of(settings.url), max(MOST_AT_ONCE_PER_HOST, settings.host_concurrency))
        if key not in self._host_slots:
            self._host_slots[key] = asyncio.Semaphore(key[1])
        async with self._host_slots[key], self._slots, self._leases.hold(name) as lease:
            yield lease

    async def _check(self, lease: Lease, *, may_postpone: bool = False) -> Report:
        started, clock = now(), time.monotonic()
        shortcut = lease.source.shortcut
        recent = shortcut and started - shortcut.downloaded_at < LONGEST_WITHOUT_DOWNLOAD
        validators = shortcut.validators if shortcut and recent else None
        settings, known, pager = lease.settings, None, None
        if settings.paged:
            known = await self._workspace.read(load_source, lease.source, settings)
            pager = PageWalker(self._runner, self._decider, settings, known.state, may_postpone)
        fetched = await self._fetcher.fetch(
            settings, validators, pager, settings.name, lease.source.kept_encodings
        )
        if isinstance(fetched, NotModified):
            report = await self._renew(lease, shortcut, started)
        elif isinstance(fetched, Failure):
            report = await self._judge(lease, known, fetched, None, started, may_postpone)
        else:
            digest = snapshots.digest_of(fetched.snapshot, settings.public_url)
            latest = LastVerifiedFetch(digest, now(), fetched.validators)
            if shortcut and shortcut.digest == digest:
                report = await self._renew(lease, latest, started)
            else:
                report = await self._judge(lease, known, fetched, latest, started, may_postpone)
        self._account_for(lease, report, time.monotonic() - clock)
        return report

    async def _renew(
        self, lease: Lease, shortcut: LastVerifiedFetch | None, started: datetime
    ) -> Report:
        """The page is the one that the last check verified: its records only get younger."""
        source = lease.source
        assert source.snapshot_id is not None
        seen = StoredFetch(source.snapshot_id, now())
        # Notes on the data still hold. The reasons for a repair are past.
        notes = source.reasons if source.outcome is Outcome.OK else ()
        report = Report(
            source.name, Outcome.OK, source.published_version, notes, source.record_count
        )
        due_at = lease.settings.schedule.next_after(started)
        await lease.commit(
            lambda db: log_check(db, source, report, seen, now(), shortcut=shortcut, due_at=due_at)
        )
        return report

    async def _judge(
        self,
        lease: Lease,
        loaded: LoadedSource | None,
        fetched: Fetched | Failure,
        latest: LastVerifiedFetch | None,
        started: datetime,
        may_postpone: bool,
    ) -> Report:
        source, settings, fetched_at = lease.source, lease.settings, now()
        known = loaded or await self._workspace.read(load_source, source, settings, with_page=False)

        async def good_page() -> Page | None:
            loaded_page = known.state.good_page
            return loaded_page or await self._workspace.read(baselines.good_page, source.id)

        if isinstance(fetched, Failure):
            decision = decide(known.state, fetched, fetched_at)
        else:
            assert latest
            about = (fetched.snapshot, latest.digest, fetched_at, may_postpone)
            decision = await self._decider.answer(
                JudgeRequest(settings, known.state, good_page, *about)
            )
        throttled = fetched if isinstance(fetched, Throttled) else None

        def store(db: Connection) -> Report:
            seen = None
            if latest and isinstance(fetched, Fetched):
                url = settings.public_url
                snapshot_id = snapshots.save(db, source.id, fetched.snapshot, url, latest.digest)
                seen = StoredFetch(snapshot_id, fetched_at)
            sources.update(
                db,
                source.id,
                shortcut=latest if decision.outcome.publishes else None,
                due_at=next_due(settings, decision, started, now(), throttled),
            )
            if seen and isinstance(fetched, Fetched) and decision.outcome.publishes:
                return publish(db, known, decision, fetched.snapshot, seen, now())
            return hold(db, source, decision, seen, now())

        return await lease.commit(store)

    async def _postpone(self, lease: Lease, wait: timedelta) -> None:
        source = lease.source
        await lease.commit(lambda db: sources.update(db, source.id, due_at=now() + wait))
        log.warning("check.postponed", source=source.name, seconds=round(wait.total_seconds()))

    def _account_for(self, lease: Lease, report: Report, seconds: float) -> None:
        self._metrics.checks.labels(report.outcome.value).inc()
        self._metrics.check_duration.observe(seconds)
        if report.outcome is Outcome.REPAIRED:
            self._metrics.repairs.labels("committed").inc()
        if report.review not in (None, lease.source.review_id):
            self._metrics.repairs.labels("queued").inc()
        write = log.info if report.outcome.publishes else log.warning
        write(
            "check.finished",
            source=report.source,
            outcome=report.outcome.value,
            wrapper_version=report.wrapper_version,
            records=report.records,
            review=report.review,
            reasons=list(report.reasons),
            seconds=round(seconds, 3),
        )
