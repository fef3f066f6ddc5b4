"""What a person's decision means for the other pages of a source that has many."""

from collections.abc import Collection
from dataclasses import replace

from sqlalchemy import Connection

from sentinel.config import Source
from sentinel.decide.pages.profile import vouched_for
from sentinel.decide.transition import MOST_EARLIER_VERSIONS
from sentinel.fetch import Fetched
from sentinel.model import Decision, Snapshot, Wrapper
from sentinel.service.check.load_state import LoadedSource, load_source
from sentinel.service.check.pages.batch import Batch, Visit
from sentinel.service.check.pages.page_review import is_about_a_page
from sentinel.service.check.pages.save import RecordTotals, crawl_of, save_batch
from sentinel.service.check.save_outcome import ManualAction, Report, StoredFetch
from sentinel.service.workspace import Refusal, now
from sentinel.store.queries import baselines, snapshots, sources, wrapper_versions
from sentinel.store.queries.pages import source_pages
from sentinel.store.schema import Author, LastVerifiedFetch, ReviewStatus, StoredSource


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
    is_answer = is_about_a_page(source) and action.closes_as is not ReviewStatus.SUPERSEDED
    if is_answer and decision.wrapper and decision.wrapper.has_fields_of(loaded.state.wrapper):
        return save_batch(
            db, settings, _for_one_page(db, settings, loaded, visit, action), time, action
        )
    batch = Batch(loaded, loaded.state, [visit])
    batch.commit(visit, decision)
    if not batch.state.earlier and batch.state.wrapper != loaded.state.wrapper:
        # The old wrapper was not broken but unwanted, so what it gave is no measure.
        baselines.forget(db, source.id)
        source_pages.make_due(db, source.id, time)
    return save_batch(db, settings, batch, time, action)


def _for_one_page(
    db: Connection, settings: Source, loaded: LoadedSource, visit: Visit, action: ManualAction
) -> Batch:
    """An answer about a held page leaves the wrapper and the other pages' past as they are."""
    assert visit.decision and visit.decision.wrapper and visit.learned
    wrapper = visit.decision.wrapper
    if wrapper in loaded.versions.values():
        source_pages.forget_held_for(db, loaded.source.id, visit.page.reasons)
    else:
        source = _add_page_fix(db, loaded.source, wrapper, visit.decision, action.actor)
        loaded = load_source(db, source, settings, with_page=False)
    profile = loaded.state.baseline
    profile = vouched_for(profile, visit.learned) if profile else None
    return Batch(loaded, replace(loaded.state, baseline=profile), [visit])


def _add_page_fix(
    db: Connection, source: StoredSource, fix: Wrapper, decision: Decision, actor: str
) -> StoredSource:
    """It is tried last, on pages that no other version reads."""
    version = wrapper_versions.add(
        db, source.id, fix, Author.PAGE, decision.reasons, now(), decision.confidence, actor
    )
    earlier = (*source.earlier_versions[: MOST_EARLIER_VERSIONS - 1], version)
    rejected = tuple(each for each in source.rejected if not each.selects_like(fix))
    sources.switch_wrapper(db, source.id, source.wrapper_version, earlier, rejected)
    crawl = crawl_of(source)
    crawl = replace(crawl, changed_over={**crawl.changed_over, version: 0})
    return source.model_copy(
        update={"earlier_versions": earlier, "rejected": rejected, "crawl": crawl}
    )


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
