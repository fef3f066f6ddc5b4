"""The second half of a check: judge what was fetched, and store the outcome in one transaction."""

import structlog
from sqlalchemy import Connection

from sentinel.decide import decide
from sentinel.fetch import Fetched, NotModified, Throttled
from sentinel.model import Failure, Outcome, Snapshot
from sentinel.service.check.follow_up import follow_up
from sentinel.service.check.judge import Judge
from sentinel.service.check.load_state import load_source
from sentinel.service.check.next_due import next_due
from sentinel.service.check.save_outcome import Report, StoredFetch, hold, publish, republish
from sentinel.service.leases import Lease
from sentinel.service.workspace import now
from sentinel.store.queries import snapshots
from sentinel.store.queries.sources import NextCheck
from sentinel.store.schema import LastVerifiedFetch
from sentinel.telemetry import Metrics

log = structlog.get_logger()


class Ingester:
    """Judges and stores the pages of a leased source, however they were obtained."""

    def __init__(self, judge: Judge, metrics: Metrics) -> None:
        self._judge = judge
        self._metrics = metrics

    async def ingest(
        self, lease: Lease, fetched: Fetched | NotModified | Failure, *, may_postpone: bool = False
    ) -> Report:
        """Store the outcome and release the lease. With `may_postpone`, may raise BacklogFull."""
        last = lease.source.shortcut
        if isinstance(fetched, Failure):
            report = await _failed(lease, fetched)
        elif isinstance(fetched, NotModified):
            assert last, "only a verified fetch lends its validators"
            report = await _unchanged(lease, last)
        else:
            digest = snapshots.digest_of(fetched.snapshot, lease.settings.public_url)
            latest = LastVerifiedFetch(digest, now(), fetched.validators, fetched.public)
            if last and last.digest == digest:
                report = await _unchanged(lease, latest)
            else:
                report = await self._changed(lease, fetched.snapshot, latest, may_postpone)
        count_and_log(self._metrics, lease, report)
        return report

    async def _changed(
        self, lease: Lease, snapshot: Snapshot, latest: LastVerifiedFetch, may_postpone: bool
    ) -> Report:
        source, settings, digest = lease.source, lease.settings, latest.digest
        # The lease keeps the state as it is, and an edit discards this check.
        loaded = await lease.workspace.autocommit(load_source, source, settings)
        decision = await self._judge.decide(lease, loaded.state, snapshot, digest, may_postpone)
        decision = await follow_up(self._judge, lease, loaded.state, snapshot, decision)
        due_at = next_due(settings, decision, lease.taken_at, now())

        def save(db: Connection) -> Report:
            snapshot_id = snapshots.save(db, source.id, snapshot, settings.public_url, digest)
            fetch = StoredFetch(snapshot_id, latest.downloaded_at)
            if not decision.outcome.publishes:
                return hold(db, source, decision, fetch, now(), due_at)
            return publish(db, loaded, decision, snapshot, fetch, now(), NextCheck(due_at, latest))

        return await lease.commit(save)


def count_and_log(metrics: Metrics, lease: Lease, report: Report) -> None:
    seconds = lease.seconds_held
    metrics.checks.labels(report.outcome.value).inc()
    metrics.check_duration.observe(seconds)
    if report.outcome is Outcome.REPAIRED:
        metrics.repairs.labels("committed").inc()
    if report.review not in (None, lease.source.review_id):
        metrics.repairs.labels("queued").inc()
    write = log.info if report.outcome.publishes else log.warning
    plain = {"outcome": report.outcome.value, "reasons": list(report.reasons)}
    write("check.finished", **vars(report) | plain, seconds=round(seconds, 3))


async def _unchanged(lease: Lease, verified: LastVerifiedFetch) -> Report:
    next_check = NextCheck(lease.settings.schedule.next_after(lease.taken_at), verified)
    return await lease.commit(lambda db: republish(db, lease.source, now(), next_check))


async def _failed(lease: Lease, failure: Failure) -> Report:
    source, settings = lease.source, lease.settings
    loaded = await lease.workspace.read(load_source, source, settings, with_page=False)
    decision = decide(loaded.state, failure, now())
    throttled = failure if isinstance(failure, Throttled) else None
    due_at = next_due(settings, decision, lease.taken_at, now(), throttled)
    return await lease.commit(lambda db: hold(db, source, decision, None, now(), due_at))
