"""Stores a batch of pages, and what it means for their source, in one transaction."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from hashlib import sha256

from sqlalchemy import Connection

from sentinel.config import Source
from sentinel.fetch import Fetched, Throttled
from sentinel.model import Failure, Outcome, Record
from sentinel.service.check.next_due import FIRST_RETRY
from sentinel.service.check.pages.batch import Batch, Visit
from sentinel.service.check.pages.due import page_due, source_due
from sentinel.service.check.pages.outcome import source_decision
from sentinel.service.check.pages.page_review import (
    end_page_review,
    is_about_a_page,
    save_page_review,
)
from sentinel.service.check.save_outcome import (
    ManualAction,
    Report,
    StoredFetch,
    hold,
    log_check,
    save_wrappers,
)
from sentinel.service.workspace import now
from sentinel.store.columns import to_json
from sentinel.store.queries import baselines, check_log, reviews, snapshots, sources
from sentinel.store.queries.pages import page_records, source_pages
from sentinel.store.queries.sources import NextCheck
from sentinel.store.schema import Crawl, ReviewStatus, StoredPage, StoredSource

Fetches = dict[int, StoredFetch | None]
"""For each page of a batch, by its number."""


class RecordTotals:
    """A source's count and digest of records, moved on page by page."""

    def __init__(self, source: StoredSource, key: Sequence[str]) -> None:
        self._source_id, self._key = source.id, key
        self.count, self._digest = source.record_count, source.records_digest or ""
        self._changed_at: datetime | None = None

    def replace(
        self, db: Connection, page: StoredPage, records: Sequence[Record], version: int | None
    ) -> None:
        if page_records.replace(db, page, records, self._key, version, now()):
            self.count += len(records) - page.record_count
            self._changed_at = now()
            self._digest = sha256(to_json([self._digest, page.id, records]).encode()).hexdigest()

    def save(self, db: Connection) -> None:
        sources.note_records(db, self._source_id, self.count, self._digest, self._changed_at)


def crawl_of(source: StoredSource) -> Crawl:
    return source.crawl or Crawl()


def is_failing(page: StoredPage) -> bool:
    return page.outcome is not None and not page.outcome.publishes


def counted(crawl: Crawl, visits: Iterable[Visit]) -> Crawl:
    """The counts once these visits are stored."""
    checked, failing = crawl.checked, crawl.failing
    for visit in visits:
        checked += visit.page.outcome is None
        failing += visit.fails - is_failing(visit.page)
    return replace(crawl, checked=checked, failing=failing)


def save_batch(
    db: Connection,
    settings: Source,
    batch: Batch,
    retry_at: datetime,
    action: ManualAction | None = None,
) -> Report:
    """After a repair or an `action`, the source's other failing pages are due at `retry_at`."""
    source, time, mend = batch.loaded.source, now(), batch.mend
    version, versions = source.wrapper_version, batch.loaded.versions
    if mend and mend.wrapper:
        version = save_wrappers(db, batch.loaded, mend, batch.state, time, action)
        assert version is not None
        versions = {version: mend.wrapper, **versions}
    totals, fetches = RecordTotals(source, settings.key), Fetches()
    for visit in batch.visits:
        wrapper = visit.decision.wrapper if visit.decision else None
        number = next((n for n, each in versions.items() if each == wrapper), None)
        due_at = page_due(settings, visit, time, is_alone=crawl_of(source).pages == 1)
        fetches[visit.page.id] = _save_page(db, settings, visit, number, totals, due_at)
    totals.save(db)
    crawl = _with_searches(counted(crawl_of(source), batch.visits), batch, time)
    crawl = replace(crawl, changed_over={} if mend else batch.changed_over())
    crawl = _retry_failing(db, batch, crawl, retry_at, action) if mend or action else crawl
    sources.note_crawl(db, source.id, crawl)
    replaced = _save_profile(db, batch, fetches[batch.good.page.id] if batch.good else None)
    if mend and batch.good:
        # With the page before its repair, the incident can be saved as a fixture.
        replaced.add(check_log.keep_with_last_good(db, batch.good.page))

    due_at = max([source_due(db, source.id, settings, crawl, time), *_pauses(batch, time)])
    decision = source_decision(db, settings, batch, crawl, time)
    if settings.push and decision.outcome is Outcome.UNAVAILABLE and decision.trouble:
        # No retry comes before the next period, which may be weeks away.
        due_at = min(due_at, max(time, decision.trouble.since + settings.patience))
    if decision.outcome.publishes:
        report = Report(source.name, decision.outcome, version, decision.reasons, totals.count)
        report = _save_healthy(db, batch, report, fetches, crawl, due_at, action)
    else:
        source = end_page_review(db, source, crawl, time)
        source = source.model_copy(update={"record_count": totals.count})
        report = hold(db, source, decision, _fetch_shown(batch, fetches), time, due_at)
    for page in (visit.page for visit in batch.visits if visit.decision):
        replaced |= {page.snapshot_id, page.good_snapshot_id}
    snapshots.drop_unused(db, {number for number in replaced if number})
    return report


def _save_healthy(
    db: Connection,
    batch: Batch,
    report: Report,
    fetches: Fetches,
    crawl: Crawl,
    due_at: datetime,
    action: ManualAction | None,
) -> Report:
    source, time = batch.loaded.source, now()
    good = [visit for visit in batch.visits if not visit.fails]
    shown = batch.good or (good[-1] if good else None)
    # A pushed page may have been fetched long before the others.
    times = (source.published_at, *(visit.at for visit in good))
    fetched_at = max(filter(None, times), default=None)
    if action or not is_about_a_page(source):
        ending = action.closes_as if action else ReviewStatus.RECOVERED
        reviews.close(db, source.review_id, ending, time)
    asked = fetches[batch.question[0].page.id] if batch.question else None
    review = None if action else save_page_review(db, batch, crawl, asked, time)
    if review and review.status is ReviewStatus.OPEN:
        report = replace(report, review=review.id)
    result = log_check(db, source, report, fetches[shown.page.id] if shown else None, time)
    version, review_id = report.wrapper_version, review.id if review else None
    sources.note_published(db, source.id, result, version, fetched_at, NextCheck(due_at), review_id)
    return report


def _save_page(
    db: Connection,
    settings: Source,
    visit: Visit,
    version: int | None,
    totals: RecordTotals,
    due_at: datetime | None,
) -> StoredFetch | None:
    page, decision, latest = visit.page, visit.decision, visit.latest
    columns: dict[str, object] = {
        "checked_at": visit.at,
        "dated_at": page.dated_at,
        "due_at": due_at,
    }
    snapshot_id = page.snapshot_id if latest else None
    if decision and latest and isinstance(visit.fetched, Fetched):
        snapshot_id = snapshots.save(db, page.source_id, visit.snapshot, page.url, latest.digest)
        columns["snapshot_id"] = snapshot_id
    elif settings.push and isinstance(visit.fetched, Failure):
        # Or a new wrapper would publish the version before as if it were this one.
        columns["snapshot_id"] = None
    if decision and visit.fails:
        outcome = Outcome.SUSPECT if visit.is_broken else Outcome.UNAVAILABLE
        columns |= {"outcome": outcome, "trouble": decision.trouble, "shortcut": None}
    else:
        assert latest is not None
        columns |= {"outcome": Outcome.OK, "trouble": None, "shortcut": latest}
        columns |= {"published_at": visit.at, "served_publicly": latest.public}
    if decision:
        columns["reasons"] = decision.reasons
    if decision and not visit.fails:
        records = [record | (page.inherited or {}) for record in decision.records]
        totals.replace(db, page, records, version)
        columns |= {"published_version": version, "record_count": len(records)}
        if decision.baseline:
            columns |= {"baseline": decision.baseline, "good_snapshot_id": snapshot_id}
    source_pages.change(db, page.id, **columns)
    return StoredFetch(snapshot_id, visit.at) if snapshot_id else None


def _save_profile(db: Connection, batch: Batch, good: StoredFetch | None) -> set[int | None]:
    """Gives the snapshot that the profile came from before."""
    source_id, profile = batch.loaded.source.id, batch.state.baseline
    if profile is None or (profile == batch.loaded.state.baseline and not good):
        return set()
    before = baselines.good_snapshot(db, source_id)
    snapshot_id = good.snapshot_id if good else before
    assert snapshot_id is not None
    baselines.save(db, source_id, profile, snapshot_id)
    return {before}


def _with_searches(crawl: Crawl, batch: Batch, time: datetime) -> Crawl:
    if not crawl.failing or batch.mend:
        return replace(crawl, searches=0, searched_at=None)
    if batch.searches:
        return replace(crawl, searches=crawl.searches + batch.searches, searched_at=time)
    return crawl


def _retry_failing(
    db: Connection, batch: Batch, crawl: Crawl, at: datetime, action: ManualAction | None
) -> Crawl:
    """The new wrapper may mend the other pages too. After "the page is fine", they start anew."""
    as_new = bool(action and batch.mend) and batch.state.wrapper == batch.loaded.state.wrapper
    judged = [visit.page.id for visit in batch.visits]
    count = source_pages.retry_failing(db, batch.loaded.source.id, judged, at, as_new=as_new)
    checked, failing = crawl.checked - count, crawl.failing - count
    return replace(crawl, checked=checked, failing=failing, mended_at=now())


def _pauses(batch: Batch, time: datetime) -> list[datetime]:
    """A site that asks for a pause means all of its pages."""
    fetched = (visit.fetched for visit in batch.visits)
    return [each.until or time + FIRST_RETRY for each in fetched if isinstance(each, Throttled)]


def _fetch_shown(batch: Batch, fetches: Fetches) -> StoredFetch | None:
    """The page that a reviewer is shown. It may have come in an earlier batch."""
    if (shown := batch.shown) is None:
        return None
    if shown.page.id in fetches:
        return fetches[shown.page.id]
    return StoredFetch(shown.page.snapshot_id, shown.at) if shown.page.snapshot_id else None
