"""The review queue."""

from dataclasses import dataclass

from sqlalchemy import Connection

from sentinel.service.workspace import NotFound, Refusal, Workspace, source_named, sources_matching
from sentinel.store.queries import actions, reviews, snapshots
from sentinel.store.queries.incidents import incidents
from sentinel.store.queries.overview import statuses
from sentinel.store.queries.overview.selection import Selection
from sentinel.store.queries.pages import page_states, source_pages
from sentinel.store.schema import (
    ActionKind,
    ReviewStatus,
    StoredAction,
    StoredPage,
    StoredReview,
    StoredSource,
)

PAGES_SHOWN = 4
"""Enough to see whether a wrapper holds beyond one page, and few enough to read."""
WHY_CLOSED = {
    ReviewStatus.APPROVED: "it was approved already",
    ReviewStatus.ACCEPTED: "the page was accepted already",
    ReviewStatus.REJECTED: "it was rejected already",
    ReviewStatus.RECOVERED: "the source has recovered",
    ReviewStatus.SUPERSEDED: "the page or the source has changed since",
}


@dataclass(frozen=True)
class Review:
    """A stored review, with its source's name and template group."""

    source: str
    group: str | None
    stored: StoredReview
    pages: tuple[StoredPage, ...] = ()
    """Some of the broken pages, if the review is open and its source has many."""
    answer: StoredAction | None = None
    """The one that closed it, if a person did."""
    newest_snapshot: int | None = None
    """A check that opens no review, as on an error page, leaves this ahead of the review's."""
    can_reopen: bool = False

    @property
    def why_closed(self) -> str:
        why, answer = WHY_CLOSED[self.stored.status], self.answer
        return f"{why}, by {answer.actor} at {answer.acted_at:%Y-%m-%d %H:%M %Z}" if answer else why


def open_reviews(workspace: Workspace, of: Selection | None = None) -> list[Review]:
    """The open reviews, longest waiting first."""
    with workspace.store.read() as db:
        if of:
            sources_matching(db, *of)
        waiting = sorted(reviews.open_after(db, of=of), key=lambda each: each.opened_at)
        return [with_source(db, each) for each in waiting]


def find_review(workspace: Workspace, review_id: int) -> Review:
    with workspace.store.read() as db:
        return load_review(db, review_id)


def load_review(db: Connection, review_id: int) -> Review:
    stored = reviews.find(db, review_id)
    if stored is None:
        raise NotFound(f"there is no review {review_id}. `sentinel review list` shows the queue.")
    return with_source(db, stored)


def with_source(db: Connection, stored: StoredReview) -> Review:
    status = statuses.of_source(db, stored.source_id)
    is_open = stored.status is ReviewStatus.OPEN
    pages = page_states.in_order(db, status.id, "suspect", PAGES_SHOWN) if is_open else ()
    last = None if is_open else actions.last_on_review(db, status.id, stored.id)
    answer = last if last and last.kind is not ActionKind.REOPENED else None
    source = source_named(db, status.source)
    newest = newest_snapshot(db, source, stored.snapshot_id)
    can_reopen = stored.status is ReviewStatus.REJECTED and source.review_id == stored.id
    return Review(status.source, status.group, stored, tuple(pages), answer, newest, can_reopen)


def load_open_review(db: Connection, review_id: int) -> Review:
    review = load_review(db, review_id)
    if review.stored.status is ReviewStatus.OPEN:
        return review
    latest = statuses.of_source(db, review.stored.source_id).review
    way_out = f" See review {latest}." if latest else ""
    raise Refusal(f"review {review_id} is closed: {review.why_closed}.{way_out}")


def count_incidents(db: Connection) -> int:
    return len(incidents(db))


def newest_snapshot(db: Connection, source: StoredSource, shown: int | None) -> int | None:
    """Of many pages, that of the page which was `shown`."""
    if source.crawl is None or shown is None:
        return source.snapshot_id
    page = source_pages.find(db, source.id, snapshots.url_of(db, shown))
    return page.snapshot_id if page else None
