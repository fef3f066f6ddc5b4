"""The broken pages that a repair is sought on, and pages as they were stored."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import Connection

from sentinel.decide.pages.repair import CONFIRMING_PAGES, MOST_SAMPLES, BrokenPage
from sentinel.fetch import Fetched
from sentinel.model import Decision, Failure, Outcome
from sentinel.service.check.pages.batch import Batch, Visit
from sentinel.service.workspace import now
from sentinel.store.queries import baselines, reviews, snapshots, wrapper_versions
from sentinel.store.queries.pages import source_pages
from sentinel.store.schema import LastVerifiedFetch, StoredPage, StoredReview

NO_VERSION = "What was last pushed for this address was no page."
CONSIDERED = 10 * MOST_SAMPLES
"""Of the pages that earlier batches found broken. Some of a large site's stay so for good."""


def stored_visit(db: Connection, page: StoredPage) -> Visit:
    """The page's newest stored version, as of when it came."""
    if not (page.snapshot_id and page.checked_at):
        return Visit(page, Failure(NO_VERSION), page.checked_at or now())
    snapshot = snapshots.load(db, page.snapshot_id)
    latest = LastVerifiedFetch(snapshots.digest_of(snapshot, page.url), page.checked_at, {})
    return Visit(page, Fetched(snapshot), page.checked_at, latest=latest)


def samples(db: Connection, batch: Batch) -> list[Visit]:
    """The most telling of the broken pages, of this batch and of earlier ones."""
    here = {visit.page.id: visit for visit in batch.visits}
    pages = [visit.page for visit in batch.visits if visit.is_broken]
    for known in (True, False):
        earlier = source_pages.suspects(db, batch.loaded.source.id, CONSIDERED, known=known)
        pages += [page for page in earlier if page.id not in here]
    return [here.get(page.id) or _held_visit(db, page) for page in _most_telling(pages)]


def reviewed_page(db: Connection, batch: Batch) -> tuple[StoredReview | None, Visit | None]:
    """The source's review, and the newest version of its page if that is still broken."""
    source = batch.loaded.source
    review = reviews.find(db, source.review_id)
    url = snapshots.url_of(db, review.snapshot_id) if review and review.snapshot_id else None
    if visit := next((each for each in batch.visits if each.page.url == url), None):
        return review, visit if visit.is_broken else None
    page = source_pages.find(db, source.id, url) if url else None
    is_broken = page and page.outcome is Outcome.SUSPECT and page.snapshot_id
    return review, stored_visit(db, page) if page and is_broken else None


def as_broken(db: Connection, batch: Batch, visits: Sequence[Visit]) -> list[BrokenPage]:
    """Each with its own good page, or else the source's."""
    broken, shared = [], wrapper_versions.of_preset(db, batch.loaded.source)
    for visit in visits:
        state, source_id = visit.state_in(batch.state), visit.page.source_id
        good_page = state.good_page or baselines.good_page(db, source_id, visit.good_snapshot)
        broken.append(
            BrokenPage(replace(state, good_page=good_page, shared=shared), visit.snapshot)
        )
    return broken


def _held_visit(db: Connection, page: StoredPage) -> Visit:
    held = Decision(Outcome.SUSPECT, page.reasons, trouble=page.trouble)
    return replace(stored_visit(db, page), decision=held)


def _most_telling(pages: list[StoredPage]) -> list[StoredPage]:
    """Known pages before new ones, the last to break first, and a few that have each field."""
    time = now()
    pages.sort(key=lambda p: (not p.baseline, time - (p.trouble.since if p.trouble else time)))
    seen, chosen = Counter[str](), {}
    for page in pages:
        rows = page.baseline.rows if page.baseline else ()
        names = {name for row in rows for name, value in row.items() if value}
        if any(seen[name] < CONFIRMING_PAGES for name in names):
            chosen[page.id] = page
            seen.update(names)
    return list((chosen | {page.id: page for page in pages}).values())[:MOST_SAMPLES]
