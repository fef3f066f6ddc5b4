"""The review of one held page, while its source publishes the others. There is one at a time."""

from dataclasses import replace
from datetime import datetime

from sqlalchemy import Connection

from sentinel.config import Source
from sentinel.model import Decision, Outcome
from sentinel.service.check.pages.batch import Batch, Visit
from sentinel.service.check.save_outcome import StoredFetch, open_review
from sentinel.store.queries import outbox, reviews, snapshots, sources
from sentinel.store.queries.pages import source_pages
from sentinel.store.schema import (
    Crawl,
    NoticeKind,
    ReviewStatus,
    StoredPage,
    StoredReview,
    StoredSource,
)

MOST_DISMISSED = 50
"""Causes. Far more than one site has, so that the source's row stays small."""


def is_about_a_page(source: StoredSource) -> bool:
    """Whether the source's review is about one of its pages."""
    return bool(source.review_id and source.crawl and source.crawl.page_review == source.review_id)


def page_to_ask_about(
    db: Connection, settings: Source, batch: Batch, now: datetime
) -> tuple[Visit | None, StoredReview | None]:
    """A held page that needs a review. With the open review, if that has an older version of it."""
    source = batch.loaded.source
    review, page = _reviewed(db, source)
    if review and page and review.status is ReviewStatus.OPEN:
        visit = next((each for each in batch.visits if each.page.id == page.id), None)
        if visit is None or visit.fails:
            is_new = visit and visit.needs_person(settings, now) and _differs(db, visit, review)
            return (visit, review) if is_new else (None, None)
    dismissed = _dismissed(source.crawl or Crawl(), review)
    held = (visit for visit in batch.visits if visit.needs_person(settings, now))
    return next((visit for visit in held if not _is_dismissed(visit, dismissed)), None), None


def save_page_review(
    db: Connection, batch: Batch, crawl: Crawl, fetch: StoredFetch | None, now: datetime
) -> StoredReview | None:
    """Keep, end or open it, once the batch's pages are stored. A rejected one is kept too."""
    source = batch.loaded.source
    review, page = _reviewed(db, source)
    is_held = page is not None and not (page.outcome and page.outcome.publishes)
    is_open = review is not None and review.status is ReviewStatus.OPEN
    if review and is_held and not batch.question and not batch.mend:
        return review
    if review is None and batch.question is None:
        return None
    crawl = replace(crawl, page_review=None, dismissed=_dismissed(crawl, review))
    continues = is_open and is_held and not batch.mend
    if review and not continues:
        ending = ReviewStatus.SUPERSEDED if is_held else ReviewStatus.RECOVERED
        reviews.close(db, review.id, ending, now)
    if batch.question and fetch:
        visit, decision = batch.question
        review = review if continues else None
        number = open_review(db, source, review, decision, fetch.snapshot_id, now)
        crawl = replace(crawl, page_review=number)
        # Pages that were held at the last message follow one answer after another.
        if not (crawl.told_at and _since(visit) <= crawl.told_at):
            crawl = replace(crawl, told_at=now)
            news = {"reasons": decision.reasons, "review_id": number}
            outbox.add(db, NoticeKind.HELD, source.name, now, **news)
    sources.note_crawl(db, source.id, crawl)
    return reviews.find(db, crawl.page_review)


def end_page_review(
    db: Connection, source: StoredSource, crawl: Crawl, now: datetime
) -> StoredSource:
    """The source as a whole is in trouble, and an answer about one page must not settle that."""
    review, _ = _reviewed(db, source)
    if review is None:
        return source
    reviews.close(db, review.id, ReviewStatus.SUPERSEDED, now)
    ended = replace(crawl, page_review=None, dismissed=_dismissed(crawl, review))
    sources.note_crawl(db, source.id, ended)
    return source.model_copy(update={"review_id": None})


def question_on(visit: Visit) -> Decision:
    """What the review says, without candidates."""
    assert visit.decision is not None
    held = f"This page is held, and the others are published: {visit.page.url}"
    return Decision(Outcome.REVIEW, (held, *visit.decision.reasons))


def _reviewed(
    db: Connection, source: StoredSource
) -> tuple[StoredReview | None, StoredPage | None]:
    review = reviews.find(db, source.review_id) if is_about_a_page(source) else None
    if not (review and review.snapshot_id):
        return review, None
    return review, source_pages.find(db, source.id, snapshots.url_of(db, review.snapshot_id))


def _differs(db: Connection, visit: Visit, review: StoredReview) -> bool:
    assert review.snapshot_id is not None
    return snapshots.load(db, review.snapshot_id).pages != visit.snapshot.pages


def _dismissed(crawl: Crawl, review: StoredReview | None) -> dict[str, datetime]:
    dismissed = dict(crawl.dismissed)
    if review and review.cause and review.status is ReviewStatus.REJECTED:
        dismissed[review.cause] = review.updated_at
    return dict(sorted(dismissed.items(), key=lambda each: each[1])[-MOST_DISMISSED:])


def _is_dismissed(visit: Visit, dismissed: dict[str, datetime]) -> bool:
    """A rejection answers for all pages that were then held for the same cause."""
    rejected_at = dismissed.get(reviews.cause_of(question_on(visit).reasons))
    return rejected_at is not None and _since(visit) <= rejected_at


def _since(visit: Visit) -> datetime:
    return visit.page.trouble.since if visit.page.trouble else visit.at
