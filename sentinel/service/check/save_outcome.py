"""Stores what a check, or a person, decided."""

from dataclasses import dataclass
from datetime import datetime
from operator import attrgetter
from typing import Any

from sqlalchemy import Connection

from sentinel.decide import advance
from sentinel.model import Decision, Outcome, Snapshot, SourceState, Wrapper
from sentinel.service.check.load_state import LoadedSource
from sentinel.store.queries import (
    baselines,
    check_log,
    outbox,
    records,
    reviews,
    sources,
    wrapper_versions,
)
from sentinel.store.queries.sources import CheckResult, NextCheck
from sentinel.store.schema import Author, NoticeKind, ReviewStatus, StoredReview, StoredSource


@dataclass(frozen=True)
class StoredFetch:
    """A stored snapshot, and when the site served it."""

    snapshot_id: int
    fetched_at: datetime


@dataclass(frozen=True)
class Report:
    """What came of a check, or of a person's decision."""

    source: str
    outcome: Outcome
    wrapper_version: int | None
    reasons: tuple[str, ...]
    records: int
    """How many are published now."""
    review: int | None = None
    """The open review."""


@dataclass(frozen=True)
class ManualAction:
    """Who published by hand, and how."""

    actor: str
    closes_as: ReviewStatus
    """The status that the open review gets."""
    author: Author = Author.REVIEW


def publish(
    db: Connection,
    loaded: LoadedSource,
    decision: Decision,
    snapshot: Snapshot,
    fetch: StoredFetch,
    now: datetime,
    by: NextCheck | ManualAction,
) -> Report:
    """Replace the published records, and store what was learned. A check brings its next one."""
    source = loaded.source
    action, next_check = (by, None) if isinstance(by, ManualAction) else (None, by)
    after = advance(loaded.state, decision, snapshot)
    version = save_wrappers(db, loaded, decision, after, now, action)
    report = Report(source.name, decision.outcome, version, decision.reasons, len(decision.records))
    reviews.close(db, source.review_id, action.closes_as if action else ReviewStatus.RECOVERED, now)
    store_published(db, source, loaded.key, decision, report, fetch, now, next_check)
    return report


def store_published(
    db: Connection,
    source: StoredSource,
    key: tuple[str, ...],
    decision: Decision,
    report: Report,
    fetch: StoredFetch | None,
    now: datetime,
    next_check: NextCheck | None = None,
) -> None:
    """The one way that records and baselines change. Without `fetch`, none stay published."""
    tally = records.replace_rows(db, source, decision.records, key, report.wrapper_version, now)
    if fetch and decision.baseline:
        baselines.save(db, source.id, decision.baseline, fetch.snapshot_id)
    # A rollback restores an old page, which must not count as the newest.
    result = log_check(db, source, report, fetch if report.outcome.publishes else None, now)
    version, fetched_at = (report.wrapper_version, fetch.fetched_at) if fetch else (None, None)
    sources.note_published(db, source.id, result, version, fetched_at, next_check, tally=tally)


def republish(db: Connection, source: StoredSource, now: datetime, next_check: NextCheck) -> Report:
    """Store a check that got the last verified page again: its records only get younger."""
    assert source.snapshot_id is not None
    # Notes on the data still hold. The reasons for a repair are past.
    notes = source.reasons if source.outcome is Outcome.OK else ()
    report = Report(source.name, Outcome.OK, source.published_version, notes, source.record_count)
    result = log_check(db, source, report, StoredFetch(source.snapshot_id, now), now)
    sources.note_published(db, source.id, result, source.published_version, now, next_check)
    return report


def hold(
    db: Connection,
    source: StoredSource,
    decision: Decision,
    fetch: StoredFetch | None,
    now: datetime,
    due_at: datetime,
) -> Report:
    """Store a check that leaves the last good records published, and any review that it needs."""
    review = reviews.find(db, source.review_id)
    review_id = source.review_id
    is_open = review is not None and review.status is ReviewStatus.OPEN
    if decision.outcome is Outcome.REVIEW:
        snapshot_id = fetch.snapshot_id if fetch else None
        if review is None or is_open or _is_news(review, decision, snapshot_id):
            open_one = review if is_open else None
            review_id = open_review(db, source, open_one, decision, snapshot_id, now)
            is_open = True
    report = Report(
        source.name,
        decision.outcome,
        source.wrapper_version,
        decision.reasons,
        source.record_count,
        review_id if is_open else None,
    )
    result = log_check(db, source, report, fetch, now)
    sources.note_held(db, source.id, result, decision.trouble, review_id, due_at)
    return report


def log_check(
    db: Connection, source: StoredSource, report: Report, fetch: StoredFetch | None, now: datetime
) -> CheckResult:
    """Add the check to the history, and any news to the outbox. The caller updates the source."""
    published = report.outcome.publishes
    version_before = source.published_version if published else source.wrapper_version
    check_log.add(
        db,
        source_id=source.id,
        checked_at=now,
        outcome=report.outcome,
        reasons=report.reasons,
        notable=(report.outcome, report.wrapper_version) != (source.outcome, version_before),
        wrapper_version=report.wrapper_version,
        record_count=report.records if published else None,
        snapshot_id=fetch.snapshot_id if fetch else None,
        fetched_at=fetch.fetched_at if fetch else None,
    )
    if report.wrapper_version != version_before:
        wrapper_versions.compare_with_file(db, source.name, report.wrapper_version)
    if kind := _news(source, report):
        outbox.add(
            db,
            kind,
            source.name,
            now,
            group=source.template_group,
            reasons=report.reasons,
            review_id=report.review,
            wrapper_version=report.wrapper_version,
        )
    snapshot_id = fetch.snapshot_id if fetch else source.snapshot_id
    announced = kind is NoticeKind.BROKE if kind else source.announced
    return CheckResult(now, report.outcome, report.reasons, snapshot_id, announced)


def _news(source: StoredSource, report: Report) -> NoticeKind | None:
    """Trouble is news once it needs a person: most of it passes, or is repaired, before that."""
    if source.announced:
        return NoticeKind.RECOVERED if report.outcome.publishes else None
    if report.review is not None and not report.outcome.publishes:
        return NoticeKind.BROKE
    # A first wrapper that is learned from examples mends nothing.
    mended = report.outcome is Outcome.REPAIRED and source.wrapper_version is not None
    return NoticeKind.REPAIRED if mended else None


def save_wrappers(
    db: Connection,
    loaded: LoadedSource,
    decision: Decision,
    after: SourceState,
    now: datetime,
    action: ManualAction | None,
) -> int | None:
    """Store the wrappers of the next state. Gives the version that extracted the records."""
    source, before = loaded.source, loaded.state
    versions, current = dict(loaded.versions), source.wrapper_version
    if after.wrapper and after.wrapper != before.wrapper:
        author = action.author if action else Author.REPAIR if versions else Author.EXAMPLES
        actor = action.actor if action else None
        current = wrapper_versions.add(
            db, source.id, after.wrapper, author, decision.reasons, now, decision.confidence, actor
        )
        versions = {current: after.wrapper, **versions}

    def number_of(wrapper: Wrapper) -> int:
        return next(number for number, each in versions.items() if each == wrapper)

    wrappers_of = attrgetter("wrapper", "earlier", "rejected")
    if wrappers_of(after) != wrappers_of(before):
        earlier = tuple(map(number_of, after.earlier))
        sources.switch_wrapper(db, source.id, current, earlier, after.rejected)
        wrapper_versions.compare_with_file(db, source.name, current)
    return number_of(decision.wrapper) if decision.wrapper else current


def _is_news(rejected: StoredReview, decision: Decision, snapshot_id: int | None) -> bool:
    """Whether there is something to ask that the person has not turned down already."""
    return snapshot_id not in (None, rejected.snapshot_id) and not decision.asked_before


def open_review(
    db: Connection,
    source: StoredSource,
    review: StoredReview | None,
    decision: Decision,
    snapshot_id: int | None,
    now: datetime,
) -> int:
    """The number of the review that asks this: the open `review`, or a new one in its place."""
    reasons = decision.reasons
    fresh: dict[str, Any] = {
        "reasons": reasons,
        "cause": reviews.cause_of(reasons),
        "updated_at": now,
    }
    if snapshot_id is not None or review is None:
        fresh |= {"snapshot_id": snapshot_id, "candidates": decision.candidates}
    if review and (snapshot_id is None or decision.asked_before):
        reviews.update(db, review.id, **fresh)
        return review.id
    # Under a new number, so that an answer to what was seen before cannot land on this.
    reviews.close(db, source.review_id, ReviewStatus.SUPERSEDED, now)
    opened_at = review.opened_at if review else now
    return reviews.add(
        db, source_id=source.id, opened_at=opened_at, first_snapshot_id=snapshot_id, **fresh
    )
