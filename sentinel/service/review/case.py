"""A source under its lease with its newest page, and publishing from that on a person's word."""

from dataclasses import dataclass

from sqlalchemy import Connection

from sentinel.model import Decision, Snapshot
from sentinel.service.check.load_state import LoadedSource, load_source
from sentinel.service.check.save_outcome import ManualAction, Report, StoredFetch, publish
from sentinel.service.check.size_limits import enforce_max_records
from sentinel.service.leases import Lease
from sentinel.service.review.many_pages import newest_version, publish_page
from sentinel.service.review.preview import snapshot_of
from sentinel.service.workspace import Refusal, now
from sentinel.store.queries import actions, check_log, snapshots
from sentinel.store.schema import ActionKind, Author, ReviewStatus
from sentinel.workers.runner import OverLimit

CLOSES_AS = {
    ActionKind.APPROVED: ReviewStatus.APPROVED,
    ActionKind.SHARED: ReviewStatus.APPROVED,
    ActionKind.ACCEPTED: ReviewStatus.ACCEPTED,
    ActionKind.EDITED: ReviewStatus.SUPERSEDED,
}


@dataclass(frozen=True)
class Case:
    """A source under its lease, and the snapshot that a person publishes from."""

    lease: Lease
    loaded: LoadedSource
    snapshot: Snapshot
    fetch: StoredFetch
    seen: Snapshot | None
    """The one that they saw, if it is another."""

    async def publish(
        self, decision: Decision, actor: str, kind: ActionKind, author: Author = Author.REVIEW
    ) -> Report:
        source, settings = self.lease.source, self.lease.settings
        try:
            enforce_max_records(len(decision.records), settings.max_records)
        except OverLimit as error:
            raise Refusal(str(error)) from None
        action = ManualAction(actor, CLOSES_AS[kind], author)

        def store(db: Connection) -> Report:
            published = (self.loaded, decision, self.snapshot, self.fetch)
            if settings.has_many_pages:
                report = publish_page(db, settings, *published, action)
            else:
                report = publish(db, *published, now(), action)
            actions.add(db, source.id, kind, actor, now(), source.review_id, report.wrapper_version)
            return report

        return await self.lease.commit(store)


def load_case(db: Connection, lease: Lease, shown: int | None = None) -> Case:
    """Of many pages, the one that was `shown` counts, in its newest version."""
    source = lease.source
    shown = snapshot_of(db, source, shown)
    if lease.settings.has_many_pages:
        fetch = newest_version(db, source, shown)
    else:
        newest = snapshot_of(db, source, None)
        fetched_at = check_log.last_of_snapshot(db, source.id, newest).fetched_at
        assert fetched_at is not None
        fetch = StoredFetch(newest, fetched_at)
    seen = None if shown == fetch.snapshot_id else snapshots.load(db, shown)
    loaded = load_source(db, source, lease.settings)
    return Case(lease, loaded, snapshots.load(db, fetch.snapshot_id), fetch, seen)
