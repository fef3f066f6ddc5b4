"""Results as plain JSON values. A command's lines and the API's items are both made here."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from sentinel.model import Candidate
from sentinel.service.output.published import Published
from sentinel.service.output.wording import effects_of
from sentinel.service.review.actions import Rejection
from sentinel.service.review.queue import Review
from sentinel.service.review.rollback import RollbackPlan
from sentinel.service.workspace import now
from sentinel.store.queries.overview.statuses import Status
from sentinel.store.schema import (
    StoredAction,
    StoredChange,
    StoredCheck,
    StoredPage,
    StoredSource,
    StoredVersion,
)

Line = dict[str, Any]


def timestamp(time: datetime | None) -> str | None:
    return time.astimezone(UTC).isoformat(timespec="microseconds") if time else None


def status_line(status: Status) -> Line:
    line = {
        key: timestamp(value) if isinstance(value, datetime) else value
        for key, value in vars(status).items()
        if key not in ("id", "crawl")
    }
    crawl = status.crawl
    pages = {"pages": crawl.pages, "failing_pages": crawl.failing} if crawl else {}
    return line | pages | {"stale": status.is_stale(now())}


def page_line(page: StoredPage) -> Line:
    return {
        "url": page.url,
        "state": page.outcome or "unchecked",
        "reasons": page.reasons,
        "wrapper_version": page.published_version,
        "records": page.record_count,
        "fetched_at": timestamp(page.published_at),
        "checked_at": timestamp(page.checked_at),
        "due_at": timestamp(page.due_at),
        "snapshot": page.snapshot_id,
    }


def origin_line(table: Published) -> Line:
    """What every record of one source says of itself."""
    return {
        "source": table.status.source,
        "wrapper_version": table.wrapper_version,
        "fetched_at": timestamp(table.status.fetched_at),
        "stale": table.stale,
    }


def record_lines(table: Published) -> Iterator[Line]:
    origin = origin_line(table)
    if table.of_pages is None:
        return (origin | {"record": record} for record in table.records)
    return (
        origin
        | {
            "wrapper_version": each.wrapper_version,
            "fetched_at": timestamp(each.fetched_at),
            "stale": table.is_stale(each),
            "url": each.url,
            "record": each.record,
        }
        for each in table.of_pages
    )


def change_line(source: str, change: StoredChange) -> Line:
    return {
        "cursor": str(change.id),
        "source": source,
        "change": change.kind,
        "key": change.key,
        "record": change.record,
        "previous": change.previous,
        "wrapper_version": change.wrapper_version,
        "published_at": timestamp(change.published_at),
    } | ({"url": change.url} if change.url else {})


def changed_fields(change: StoredChange) -> list[str]:
    old, new = change.previous, change.record
    return [name for name in new | old if new.get(name) != old.get(name)] if old else []


def candidate_line(candidate: Candidate) -> Line:
    return {
        "confidence": candidate.confidence,
        "wrapper": candidate.wrapper.to_dict(),
        "records": candidate.records,
        "reasons": candidate.reasons,
    }


def review_line(review: Review) -> Line:
    stored = review.stored
    return {
        "id": stored.id,
        "source": review.source,
        "group": review.group,
        "status": stored.status,
        "opened_at": timestamp(stored.opened_at),
        "updated_at": timestamp(stored.updated_at),
        "snapshot": stored.snapshot_id,
        "newest_snapshot": review.newest_snapshot,
        "reasons": stored.reasons,
        "candidates": [candidate_line(candidate) for candidate in stored.candidates],
        "pages": [page_line(page) for page in review.pages],
        "answer": action_line(review.source, review.answer) if review.answer else None,
    }


def action_line(source: str, action: StoredAction) -> Line:
    return {
        "source": source,
        "action": action.kind,
        "actor": action.actor,
        "acted_at": timestamp(action.acted_at),
        "review": action.review_id,
        "wrapper_version": action.wrapper_version,
    }


def rejection_line(rejection: Rejection) -> Line:
    others = [
        {"id": each.stored.id, "source": each.source, "status": each.stored.status}
        for each in rejection.others
    ]
    return review_line(rejection.review) | {"others": others}


def rollback_line(plan: RollbackPlan) -> Line:
    return {
        "source": plan.source,
        "replaces": plan.replaces,
        "to": plan.to,
        "snapshot": plan.fetch.snapshot_id if plan.fetch else None,
        "wrapper": plan.wrapper.to_dict(),
        "records": plan.decision.records,
        "effects": effects_of(plan),
    }


def version_line(source: StoredSource, version: StoredVersion) -> Line:
    return {
        "source": source.name,
        "version": version.version,
        "current": version.version == source.wrapper_version,
        "author": version.author,
        "actor": version.actor,
        "reasons": version.reasons,
        "confidence": version.confidence,
        "created_at": timestamp(version.created_at),
        "wrapper": version.wrapper.to_dict(),
    }


def check_line(source: str, check: StoredCheck) -> Line:
    return {
        "source": source,
        "checked_at": timestamp(check.checked_at),
        "outcome": check.outcome,
        "wrapper_version": check.wrapper_version,
        "reasons": check.reasons,
        "records": check.record_count,
        "snapshot": check.snapshot_id,
    }
