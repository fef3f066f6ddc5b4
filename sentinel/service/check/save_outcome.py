"""Stores what a check, or a person, decided."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Connection

from sentinel.decide import advance
from sentinel.model import Candidate, Decision, Outcome, Snapshot, SourceState, Wrapper
from sentinel.service.check.load_state import LoadedSource
from sentinel.service.sources.sync_config import end_trouble
from sentinel.store.queries import (
    baselines,
    check_log,
    outbox,
    records,
    reviews,
    sources,
    wrapper_versions,
)
from sentinel.store.schema import Author, NoticeKind, ReviewStatus, StoredReview, StoredSource


@dataclass(frozen=True)
class StoredFetch:
    """A stored snapshot, and when the site served it."""

    snapshot_id: int
    fetched_at: datetime


@dataclass(frozen=True)
class Report:
    source: str
    outcome: Outcome
    wrapper_version: int | None
    reasons: tuple[str, ...]
    records: int
    """How many are published now."""
    review: int | None = None
    """The open review."""


@dataclass(frozen=True)
class ReviewAnswer:
    """A person's decision, as opposed to a check's."""

    actor: str
    verdict: ReviewStatus
    """What closes the open review."""
    author: Author = Author.REVIEW


def publish(
    db: Connection,
    known: LoadedSource,
    decision: Decision,
    snapshot: Snapshot,
    seen: StoredFetch,
    now: datetime,
    answer: ReviewAnswer | None = None,
) -> Report:
    source = known.source
    after = advance(known.state, decision, snapshot)
    version = _save_wrappers(db, known, decision, after, now, answer)
    records.replace(db, source, decision.records, known.key, version, now)
    if decision.baseline:
        baselines.save(db, source.id, decision.baseline, seen.snapshot_id)
    end_trouble(db, source, answer.verdict if answer else ReviewStatus.RECOVERED, now)
    report = Report(source.name, decision.outcome, version, decision.reasons, len(decision.records))
    log_check(db, source, report, seen, now, trouble=after.trouble)
    return report


def hold(
    db: Connection,
    source: StoredSource,
    decision: Decision,
    seen: StoredFetch | None,
    now: datetime,
) -> Report:
    """Leave the last good records published."""
    review = reviews.find(db, source.review_id)
    review_id = source.review_id
    is_open = review is not None and review.status is ReviewStatus.OPEN
    if decision.outcome is Outcome.REVIEW:
        snapshot_id = seen.snapshot_id if seen else None
        if review is None or is_open or _is_news(review, decision, snapshot_id):
            review_id = _ask(db, source, review if is_open else None, decision, snapshot_id, now)
            is_open = True
    report = Report(
        source.name,
        decision.outcome,
        source.wrapper_version,
        decision.reasons,
        source.record_count,
        review_id if is_open else None,
    )
    log_check(db, source, report, seen, now, trouble=decision.trouble, review_id=review_id)
    return report


def log_check(
    db: Connection,
    source: StoredSource,
    report: Report,
    seen: StoredFetch | None,
    now: datetime,
    **changes: Any,
) -> None:
    """Add the check to the history, make it the source's latest, and put any news in the outbox."""
    common = {"checked_at": now, "outcome": report.outcome, "reasons": report.reasons}
    published = seen if report.outcome.publishes else None
    version_before = source.published_version if published else source.wrapper_version
    check_log.add(
        db,
        notable=(report.outcome, report.wrapper_version) != (source.outcome, version_before),
        source_id=source.id,
        wrapper_version=report.wrapper_version,
        record_count=report.records if published else None,
        snapshot_id=seen.snapshot_id if seen else None,
        fetched_at=seen.fetched_at if seen else None,
        **common,
    )
    if seen:
        changes["snapshot_id"] = seen.snapshot_id
    if published:
        changes |= {
            "published_version": report.wrapper_version,
            "published_at": published.fetched_at,
        }
    if kind := _news(source, report):
        changes["announced"] = kind is NoticeKind.BROKE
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
    sources.update(db, source.id, **common, **changes)


def _news(source: StoredSource, report: Report) -> NoticeKind | None:
    """Trouble is news once it needs a person: most of it passes, or is repaired, before that."""
    if source.announced:
        return NoticeKind.RECOVERED if report.outcome.publishes else None
    if report.review is not None:
        return NoticeKind.BROKE
    # A first wrapper that is learned from examples mends nothing.
    mended = report.outcome is Outcome.REPAIRED and source.wrapper_version is not None
    return NoticeKind.REPAIRED if mended else None


def _save_wrappers(
    db: Connection,
    known: LoadedSource,
    decision: Decision,
    after: SourceState,
    now: datetime,
    answer: ReviewAnswer | None,
) -> int | None:
    """Store the wrappers of the next state. Gives the version that extracted the records."""
    source, before = known.source, known.state
    versions, current = dict(known.versions), source.wrapper_version
    if after.wrapper and after.wrapper != before.wrapper:
        author = answer.author if answer else Author.REPAIR if versions else Author.EXAMPLES
        actor = answer.actor if answer else None
        current = wrapper_versions.add(
            db, source.id, after.wrapper, author, decision.reasons, now, decision.confidence, actor
        )
        versions = {current: after.wrapper, **versions}

    def number_of(wrapper: Wrapper) -> int:
        return next(number for number, each in versions.items() if each == wrapper)

    if (after.wrapper, after.earlier, after.rejected) != (
        before.wrapper,
        before.earlier,
        before.rejected,
    ):
        earlier = tuple(map(number_of, after.earlier))
        sources.update(
            db,
            source.id,
            wrapper_version=current,
            earlier_versions=earlier,
            rejected=after.rejected,
        )
    return number_of(decision.wrapper) if decision.wrapper else current


def _is_news(rejected: StoredReview, decision: Decision, snapshot_id: int | None) -> bool:
    """Whether there is something to ask that the person has not turned down already."""
    if snapshot_id in (None, rejected.snapshot_id):
        return False
    return bool(decision.candidates) or rejected.snapshot_id is None


def _ask(
    db: Connection,
    source: StoredSource,
    review: StoredReview | None,
    decision: Decision,
    snapshot_id: int | None,
    now: datetime,
) -> int:
    """Open a review, or refresh the open one."""
    fresh: dict[str, Any] = {"reasons": decision.reasons, "updated_at": now}
    if review and snapshot_id is None:
        reviews.update(db, review.id, **fresh)
        return review.id
    fresh["snapshot_id"] = snapshot_id
    if review and (kept := _in_their_places(review.candidates, decision.candidates)) is not None:
        reviews.update(db, review.id, candidates=kept, **fresh)
        return review.id
    reviews.close(db, source.review_id, ReviewStatus.SUPERSEDED, now)
    opened_at = review.opened_at if review else now
    return reviews.add(
        db, source_id=source.id, opened_at=opened_at, candidates=decision.candidates, **fresh
    )


def _in_their_places(
    shown: tuple[Candidate, ...], found: tuple[Candidate, ...]
) -> tuple[Candidate, ...] | None:
    """The candidates brought up to date, or None if the best one is now another.

    A person may approve what they read a while ago, so under one review's number a candidate's
    number must never come to mean another wrapper.
    """
    if not shown:
        return found
    if not found or found[0].wrapper != shown[0].wrapper:
        return None
    return tuple(next((new for new in found if new.wrapper == old.wrapper), old) for old in shown)
