"""What a person's decision means for the other pages of a source that has many."""

from collections.abc import Collection

from sqlalchemy import Connection

from sentinel.config import Source
from sentinel.fetch import Fetched
from sentinel.model import Decision, Snapshot
from sentinel.service.check.load_state import LoadedSource
from sentinel.service.check.pages.batch import Batch, Visit
from sentinel.service.check.pages.save import RecordTotals, save_batch
from sentinel.service.check.save_outcome import ManualAction, Report, StoredFetch
from sentinel.service.workspace import Refusal, now
from sentinel.store.queries import baselines, snapshots
from sentinel.store.queries.pages import source_pages
from sentinel.store.schema import LastVerifiedFetch, StoredSource


def newest_version(db: Connection, source: StoredSource, snapshot_id: int) -> StoredFetch:
    """The last fetch of the page that this snapshot is a version of."""
    page = source_pages.find(db, source.id, snapshots.url_of(db, snapshot_id))
    if not (page and page.snapshot_id and page.checked_at):
        raise Refusal("this page has left the source. Check the source, and look again.")
    return StoredFetch(page.snapshot_id, page.checked_at)


def publish_page(
    db: Connection,
    settings: Source,
    loaded: LoadedSource,
    decision: Decision,
    snapshot: Snapshot,
    fetch: StoredFetch,
    action: ManualAction,
) -> Report:
    """Publish the page that the person saw. The others are due, and are verified as ever."""
    source, time = loaded.source, now()
    page = source_pages.find(db, source.id, snapshots.url_of(db, fetch.snapshot_id))
    assert page is not None, "`newest_version` found it, under this lease"
    digest = snapshots.digest_of(snapshot, page.url)
    latest = LastVerifiedFetch(digest, fetch.fetched_at, {}, page.served_publicly)
    visit = Visit(page, Fetched(snapshot), fetch.fetched_at, decision, latest)
    batch = Batch(loaded, loaded.state, [visit])
    batch.commit(visit, decision)
    if not batch.state.earlier and batch.state.wrapper != loaded.state.wrapper:
        # The old wrapper was not broken but unwanted, so what it gave is no measure.
        baselines.forget(db, source.id)
        source_pages.make_due(db, source.id, time)
    return save_batch(db, settings, batch, time, action)


def withdraw(
    db: Connection, source: StoredSource, settings: Source, versions: Collection[int]
) -> StoredSource:
    """Remove the records that these versions have published, and make every page due."""
    totals, after = RecordTotals(source, settings.key), 0
    while pages := source_pages.published_by(db, source.id, versions, after):
        for page in pages:
            totals.replace(db, page, (), page.published_version)
            source_pages.change(db, page.id, record_count=0, published_version=None)
        after = pages[-1].id
    totals.save(db)
    source_pages.make_due(db, source.id, now())
    return source.model_copy(update={"record_count": totals.count})
