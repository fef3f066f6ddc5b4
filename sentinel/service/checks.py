"""One check: claim the source, fetch, decide, and store the outcome in one transaction."""

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import datetime, timedelta

import structlog
from sqlalchemy import Connection

from sentinel.config import Source
from sentinel.decide import decide
from sentinel.errors import SentinelError
from sentinel.fetch import Fetched, Fetcher, NotModified, host_of
from sentinel.fetch.hosts import Host
from sentinel.model import Decision, Failure, Outcome, SourceState
from sentinel.service.leases import Lease, Leases, Overtaken
from sentinel.service.outcomes import Report, Sighting, hold, log_check, publish
from sentinel.service.runner import Runner
from sentinel.service.state import load_known
from sentinel.service.workspace import Workspace, now
from sentinel.store import snapshots, sources
from sentinel.store.tables import Shortcut
from sentinel.telemetry import Metrics

SECOND_LOOK = timedelta(seconds=30)
# A server's validators can get stuck, so they are not believed for ever.
LONGEST_WITHOUT_DOWNLOAD = timedelta(days=1)
MOST_AT_ONCE = 512
MOST_AT_ONCE_PER_HOST = 32

log = structlog.get_logger()


class Checker:
    def __init__(
        self, workspace: Workspace, fetcher: Fetcher, runner: Runner, metrics: Metrics
    ) -> None:
        self._workspace = workspace
        self._fetcher = fetcher
        self._runner = runner
        self._metrics = metrics
        self._leases = Leases(workspace)
        self._slots = asyncio.Semaphore(MOST_AT_ONCE)
        self._host_slots: dict[Host, asyncio.Semaphore] = defaultdict(
            lambda: asyncio.Semaphore(MOST_AT_ONCE_PER_HOST)
        )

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
                await self._check(lease)

    @asynccontextmanager
    async def _turn(self, name: str) -> AsyncIterator[Lease]:
        settings = self._workspace.config.sources.get(name)
        if settings is None:
            raise Overtaken(name)
        # The host's slot comes first: the queue for one slow host must not fill the shared slots.
        host_slots = self._host_slots[host_of(settings.url)]
        async with host_slots, self._slots, self._leases.hold(name) as lease:
            yield lease

    async def _check(self, lease: Lease) -> Report:
        started, clock = now(), time.monotonic()
        shortcut = lease.source.shortcut
        recent = shortcut and started - shortcut.downloaded_at < LONGEST_WITHOUT_DOWNLOAD
        validators = shortcut.validators if shortcut and recent else None
        fetched = await self._fetcher.fetch(lease.settings, validators)
        if isinstance(fetched, NotModified):
            report = await self._renew(lease, shortcut, started)
        elif isinstance(fetched, Failure):
            report = await self._judge(lease, fetched, None, started)
        else:
            digest = snapshots.digest_of(fetched.snapshot, lease.settings.public_url)
            latest = Shortcut(digest, now(), fetched.validators)
            if shortcut and shortcut.digest == digest:
                report = await self._renew(lease, latest, started)
            else:
                report = await self._judge(lease, fetched, latest, started)
        self._account_for(lease, report, time.monotonic() - clock)
        return report

    async def _renew(self, lease: Lease, shortcut: Shortcut | None, started: datetime) -> Report:
        """The page is the one that the last check verified: its records only get younger."""
        source = lease.source
        assert source.snapshot_id is not None
        seen = Sighting(source.snapshot_id, now())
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
        self, lease: Lease, fetched: Fetched | Failure, latest: Shortcut | None, started: datetime
    ) -> Report:
        source, settings, fetched_at = lease.source, lease.settings, now()
        known = await self._workspace.read(load_known, source, settings)
        decision = await self._decide(known.state, fetched, fetched_at)

        def store(db: Connection) -> Report:
            seen = None
            if latest and isinstance(fetched, Fetched):
                url = settings.public_url
                snapshot_id = snapshots.save(db, source.id, fetched.snapshot, url, latest.digest)
                seen = Sighting(snapshot_id, fetched_at)
            sources.update(
                db,
                source.id,
                shortcut=latest if decision.outcome.publishes else None,
                due_at=next_due(settings, decision, started, now()),
            )
            if seen and decision.outcome.publishes:
                return publish(db, known, decision, seen, now())
            return hold(db, source, decision, seen, now())

        return await lease.commit(store)

    async def _decide(
        self, state: SourceState, fetched: Fetched | Failure, fetched_at: datetime
    ) -> Decision:
        if isinstance(fetched, Failure):
            return decide(state, fetched, fetched_at)
        try:
            return await self._runner.run(decide, state, fetched.snapshot, fetched_at)
        except SentinelError as error:
            return decide(state, Failure(str(error)), fetched_at)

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


def next_due(settings: Source, decision: Decision, started: datetime, ended: datetime) -> datetime:
    regular = settings.schedule.next_after(started)
    if decision.outcome is Outcome.SUSPECT:
        return min(regular, ended + SECOND_LOOK)
    if decision.outcome is Outcome.UNAVAILABLE:
        # Waiting as long as the outage has lasted doubles each pause.
        lasted = ended - decision.trouble.since if decision.trouble else timedelta()
        return min(regular, ended + max(2 * SECOND_LOOK, lasted))
    return regular
