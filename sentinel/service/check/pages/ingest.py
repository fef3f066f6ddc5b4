"""Judges a batch of pages, repairs their wrapper if enough are broken, and stores it all."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import structlog
from sqlalchemy import Connection

from sentinel.decide.pages.health import is_broken
from sentinel.decide.pages.repair import (
    MOST_SEARCHES,
    fixes_for,
    pages_to_agree,
    repair_pages,
)
from sentinel.fetch import Fetched
from sentinel.model import Candidate, Decision, Failure, Outcome, Record
from sentinel.service.check.follow_up import beside_review
from sentinel.service.check.ingest import count_and_log
from sentinel.service.check.judge import Judge
from sentinel.service.check.load_state import load_source
from sentinel.service.check.pages.batch import Batch, Visit
from sentinel.service.check.pages.judging import judge_page, judge_pages
from sentinel.service.check.pages.page_review import is_about_a_page, page_to_ask_about, question_on
from sentinel.service.check.pages.push_order import newer_by
from sentinel.service.check.pages.samples import as_broken, reviewed_page, samples
from sentinel.service.check.pages.save import counted, crawl_of, save_batch
from sentinel.service.check.save_outcome import Report
from sentinel.service.leases import Lease
from sentinel.service.workspace import Refusal, now
from sentinel.store.queries import snapshots, sources
from sentinel.store.queries.overview import statuses
from sentinel.store.queries.pages import page_records, source_pages
from sentinel.store.schema import StoredPage, StoredSource
from sentinel.telemetry import Metrics
from sentinel.workers.runner import OverLimit

FREE_SEARCHES = 12
"""After so many in vain, a broken site must not cost a search for every batch."""
PAUSE_BETWEEN_SEARCHES = timedelta(minutes=10)
OUTDATED = "A newer version of this page has arrived already, so this one was not read."

log = structlog.get_logger()


@dataclass(frozen=True)
class PageResult:
    """What came of one pushed page."""

    report: Report
    """With the page's own outcome and reasons."""
    records: list[Record] | None
    """The page's verified records."""


class PageIngester:
    """Judges and stores pages of a leased source, however they were obtained."""

    def __init__(self, judge: Judge, metrics: Metrics) -> None:
        self._judge = judge
        self._metrics = metrics

    async def ingest(self, lease: Lease, visits: Sequence[Visit], retry_at: datetime) -> Report:
        """Store the batch, and keep the lease. A repair makes broken pages due at `retry_at`."""
        read, before = lease.workspace.read, replace(lease)
        loaded = await read(load_source, lease.source, lease.settings, with_page=False)
        batch = Batch(loaded, loaded.state, list(visits))
        await self._decide_all(lease, batch, visits)
        await self._settle_doubts(lease, batch)
        batch.hold_shared_faults()
        if crawl_of(lease.source).pages > 1 and any(visit.is_broken for visit in visits):
            await self._repair(lease, batch)
        _promote_page_fix(lease, batch)
        await self._keep_review(lease, batch)
        await self._ask_about_a_page(lease, batch)
        report = await lease.save(save_batch, lease.settings, batch, retry_at)
        count_and_log(self._metrics, before, report)
        return report

    async def ingest_page(
        self, lease: Lease, url: str, fetched: Fetched | Failure, at: datetime
    ) -> PageResult:
        """Take in the version of one page that was current at that time."""
        read = lease.workspace.read
        known = await read(source_pages.find, lease.source.id, url)
        dated_at, at = at, min(at, now())
        if known and (lead := newer_by(known, dated_at, now())) <= timedelta():
            is_repeat = await read(_is_newest, known, fetched)
            # One fetch that is sent twice must not confirm a repair.
            if is_repeat and known.outcome:
                return await read(_result, lease.source, url)
            if not is_repeat and lead < timedelta():
                report = (await read(_result, lease.source, url)).report
                outdated = replace(report, outcome=Outcome.UNAVAILABLE, reasons=(OUTDATED,))
                return PageResult(outdated, None)
            dated_at, at = known.dated_at or dated_at, known.checked_at or at
        page = await lease.save(_pushed_page, lease, url)
        page.dated_at = dated_at
        report = await self.ingest(lease, [Visit(page, fetched, at)], now())
        result = await read(_result, lease.source, url)
        is_repair = report.outcome is Outcome.REPAIRED and result.records is not None
        return replace(result, report=report) if is_repair else result

    async def _ask_about_a_page(self, lease: Lease, batch: Batch) -> None:
        """One search finds what to offer. It is never committed without a person."""
        read, crawl = lease.workspace.read, counted(crawl_of(lease.source), batch.visits)
        is_healthy = crawl.pages > 1 and not is_broken(crawl.failing, crawl.checked)
        if batch.mend or not (is_healthy and any(visit.fails for visit in batch.visits)):
            return
        visit, review = await read(page_to_ask_about, lease.settings, batch, now())
        if visit is None:
            return
        question, state = question_on(visit), visit.state_in(batch.state)
        if review:
            question = replace(question, candidates=review.candidates)
            question = await beside_review(
                self._judge, lease, state, visit.snapshot, question, review
            )
        if not question.asked_before:
            (held,), found = await read(as_broken, batch, [visit]), tuple[Candidate, ...]()
            with suppress(OverLimit):
                found = await self._judge.repair(fixes_for, held, batch.state.baseline)
            log.info("pages.searched", source=lease.source.name, cause="review", searches=1)
            allowed = (each for each in found if len(each.records) <= lease.settings.max_records)
            question = replace(question, candidates=tuple(allowed))
        batch.question = visit, question

    async def _decide_all(self, lease: Lease, batch: Batch, visits: Sequence[Visit]) -> None:
        await judge_pages(self._judge, lease, batch, visits)
        odd = batch.set_aside_odd_ones() if batch.state.baseline is None else []
        self._take_in(lease, batch, visits)
        if odd:
            await self._decide_all(lease, batch, odd)

    def _take_in(self, lease: Lease, batch: Batch, visits: Sequence[Visit]) -> None:
        for visit in visits:
            if visit.decision and visit.decision.outcome is Outcome.REPAIRED:
                batch.commit(visit, visit.decision)
            elif visit.is_broken and crawl_of(lease.source).pages == 1:
                batch.shown, batch.finding = visit, visit.decision
            batch.learn(visit)

    async def _settle_doubts(self, lease: Lease, batch: Batch) -> None:
        """One at a time: what one search clears is known markup on the next page."""
        profile = batch.state.baseline
        for visit in batch.visits:
            if visit.is_in_doubt and batch.state.baseline != profile:
                await judge_page(self._judge, lease, batch, visit)
                batch.learn(visit)
            if not visit.is_in_doubt:
                continue
            if batch.searches >= MOST_SEARCHES or not _may_search(lease):
                return
            await judge_page(self._judge, lease, batch, visit, settle=True)
            log.info("pages.searched", source=lease.source.name, cause="doubt", searches=1)
            batch.learn(visit)
            batch.searches += visit.is_broken

    async def _keep_review(self, lease: Lease, batch: Batch) -> None:
        """A review stays on its page, whichever pages the latest search has taken."""
        if batch.finding is None or batch.mend or is_about_a_page(lease.source):
            return
        review, visit = await lease.workspace.read(reviewed_page, batch)
        if visit:
            state = visit.state_in(batch.state)
            found = await beside_review(
                self._judge, lease, state, visit.snapshot, batch.finding, review
            )
            if found.asked_before:
                batch.shown, batch.finding = visit, found

    async def _repair(self, lease: Lease, batch: Batch) -> None:
        crawl = counted(crawl_of(lease.source), batch.visits)
        is_down = is_broken(crawl.failing, crawl.checked)
        # A review must not open without candidates.
        has_review = lease.source.review_id and not is_about_a_page(lease.source)
        if not (_may_search(lease) or (is_down and not has_review)):
            return
        visits = await lease.workspace.read(samples, batch)
        needed = pages_to_agree(crawl.pages)
        if len(visits) < needed and not is_down:
            return
        broken = await lease.workspace.read(as_broken, batch, visits)
        batch.searches += MOST_SEARCHES
        try:
            repair = await self._judge.repair(repair_pages, broken, batch.state.baseline, needed)
        except OverLimit as error:
            batch.finding = Decision(Outcome.SUSPECT, (str(error),))
            return
        batch.searches += repair.searches - MOST_SEARCHES
        log.info(
            "pages.searched", source=lease.source.name, cause="break", searches=repair.searches
        )
        shown, most = visits[repair.shown], lease.settings.max_records
        published = {n: d for n, d in repair.published.items() if len(d.records) <= most}
        assert shown.decision is not None
        if repair.shown not in published:
            candidates = tuple(each for each in repair.candidates if len(each.records) <= most)
            batch.shown = shown
            batch.finding = Decision(Outcome.SUSPECT, repair.reasons, candidates=candidates)
            return
        repaired = replace(
            published[repair.shown],
            outcome=Outcome.REPAIRED,
            reasons=(*shown.decision.reasons, *repair.reasons),
            confidence=repair.candidates[0].confidence,
        )
        batch.commit(shown, repaired)
        for number, decision in published.items():
            visits[number].decision = decision
            batch.learn(visits[number])
            if all(visit is not visits[number] for visit in batch.visits):
                batch.visits.append(visits[number])
        batch.searches = 0
        await self._decide_all(lease, batch, [each for each in batch.visits if each.fails])
        await self._settle_doubts(lease, batch)
        batch.hold_shared_faults()


def _promote_page_fix(lease: Lease, batch: Batch) -> None:
    """The fix for one page becomes the wrapper once the source would be broken without it."""
    checked = counted(crawl_of(lease.source), batch.visits).checked
    for version, count in batch.changed_over().items():
        visits = batch.first_read_by(version)
        if visits and visits[0].decision and not batch.mend and is_broken(count, checked):
            why = f"{count:,} of {checked:,} pages now need version {version}, the fix for one."
            repaired = replace(visits[0].decision, outcome=Outcome.REPAIRED, reasons=(why,))
            batch.commit(visits[0], repaired)


def _may_search(lease: Lease) -> bool:
    crawl = crawl_of(lease.source)
    has_paused = crawl.searched_at is None or now() - crawl.searched_at > PAUSE_BETWEEN_SEARCHES
    return crawl.searches < FREE_SEARCHES or has_paused


def _pushed_page(db: Connection, lease: Lease, url: str) -> StoredPage:
    source, most = lease.source, lease.settings.max_urls
    crawl, page = replace(crawl_of(source), pushed_at=now()), source_pages.find(db, source.id, url)
    if page is None and crawl.pages >= most:
        raise Refusal(f'source "{source.name}" has {most:,} pages already. Raise `max_urls`.')
    sources.note_crawl(db, source.id, replace(crawl, pages=crawl.pages + (page is None)))
    return page or source_pages.add_pushed(db, source.id, url)


def _is_newest(db: Connection, page: StoredPage, fetched: Fetched | Failure) -> bool:
    """Whether this is the version of the page that is stored already."""
    if isinstance(fetched, Failure) or page.snapshot_id is None:
        return False
    return snapshots.load(db, page.snapshot_id).pages == fetched.snapshot.pages


def _result(db: Connection, source: StoredSource, url: str) -> PageResult:
    """The page's stored outcome, with its records if that published them."""
    page, status = source_pages.find(db, source.id, url), statuses.of_source(db, source.id)
    assert page is not None
    outcome, version, records = page.outcome or Outcome.SUSPECT, status.wrapper_version, None
    if outcome.publishes:
        version, records = page.published_version, page_records.of_page(db, page)
    elif outcome is Outcome.SUSPECT and status.review and status.broken:
        outcome = Outcome.REVIEW
    report = Report(source.name, outcome, version, page.reasons, status.records, status.review)
    return PageResult(report, records)
