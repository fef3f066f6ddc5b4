"""What is shown of sources: cheap enough to read, search and count for all of them at once."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Literal
from urllib.parse import quote

from sqlalchemy import ColumnElement, Connection, Select, String, case, cast, extract, func, select

from sentinel.model import Outcome
from sentinel.store.columns import has_word
from sentinel.store.queries.overview.selection import is_among
from sentinel.store.schema import REVIEWS, SOURCES, Crawl, ReviewStatus

State = Literal["review", "suspect", "unavailable", "repaired", "unchecked", "ok", "paused"]
Origin = Literal["config", "api", "removed"]

LEAST_GRACE = timedelta(minutes=1)
"""A check that is late by less than this is under way, not missing."""

IS_PAUSED = SOURCES.c.paused | SOURCES.c.settings_digest.is_(None)
IS_BROKEN = SOURCES.c.outcome.in_([outcome for outcome in Outcome if not outcome.publishes])
FILE_IS_BEHIND = (
    SOURCES.c.file_behind & SOURCES.c.settings_digest.is_not(None) & SOURCES.c.definition.is_(None)
)
_STATE = case(
    (IS_PAUSED, "paused"), else_=func.coalesce(cast(SOURCES.c.outcome, String), "unchecked")
)
_ORIGIN = case(
    (SOURCES.c.definition.is_not(None), "api"),
    (SOURCES.c.settings_digest.is_not(None), "config"),
    else_="removed",
)
_HAS_OPEN_REVIEW = (REVIEWS.c.id == SOURCES.c.review_id) & (REVIEWS.c.status == ReviewStatus.OPEN)
STATUSES = select(
    SOURCES.c.id,
    SOURCES.c.name.label("source"),
    SOURCES.c.url,
    _ORIGIN.label("origin"),
    IS_PAUSED.label("paused"),
    SOURCES.c.outcome,
    SOURCES.c.reasons,
    SOURCES.c.wrapper_version,
    SOURCES.c.record_count.label("records"),
    SOURCES.c.published_at.label("fetched_at"),
    SOURCES.c.checked_at,
    case((~IS_PAUSED, SOURCES.c.due_at)).label("due_at"),
    REVIEWS.c.id.label("review"),
    SOURCES.c.template_group.label("group"),
    SOURCES.c.crawl,
    SOURCES.c.preset,
    SOURCES.c.tags,
    FILE_IS_BEHIND.label("file_behind"),
).outerjoin_from(SOURCES, REVIEWS, _HAS_OPEN_REVIEW)


@dataclass(frozen=True)
class Status:
    """A source's health, schedule and published records, as commands and the API show them."""

    id: int
    source: str
    url: str
    origin: Origin
    paused: bool
    outcome: Outcome | None
    reasons: tuple[str, ...]
    wrapper_version: int | None
    records: int
    fetched_at: datetime | None
    checked_at: datetime | None
    due_at: datetime | None
    review: int | None
    group: str | None
    crawl: Crawl | None
    preset: str | None
    tags: tuple[str, ...]
    file_behind: bool
    """Whether the config file has other selectors than those in use."""

    @property
    def broken(self) -> bool:
        return not self.paused and self.outcome is not None and not self.outcome.publishes

    @property
    def state(self) -> str:
        return "paused" if self.paused else self.outcome or "unchecked"

    def is_stale(self, now: datetime) -> bool:
        """Whether the last check published nothing, or checks have stopped."""
        if self.broken or self.due_at is None or self.fetched_at is None:
            return True
        return is_overdue(self.fetched_at, self.due_at, now)


def is_overdue(fetched_at: datetime, due_at: datetime, now: datetime) -> bool:
    """Whether a check is later than the time between two checks, or the clock has stepped back."""
    return now - due_at > max(LEAST_GRACE, due_at - fetched_at) or fetched_at - now > LEAST_GRACE


def overdue_at(now: datetime) -> ColumnElement[bool]:
    """`is_overdue` in SQL, to the second."""
    fetched_at, due_at = SOURCES.c.published_at, SOURCES.c.due_at
    next_due = 2 * extract("epoch", due_at) - extract("epoch", fetched_at)
    is_late = (due_at < now - LEAST_GRACE) & (next_due < int(now.timestamp()))
    return is_late | (fetched_at > now + LEAST_GRACE)


@dataclass(frozen=True)
class Filter:
    text: str = ""
    """Words that must each be in the name or the address."""
    state: State | None = None
    group: str | None = None
    names: tuple[str, ...] = ()
    """Names or patterns, of which one must match."""
    tags: tuple[str, ...] = ()
    """It must have all of them."""
    preset: str | None = None
    file_behind: bool | None = None
    origin: Origin | None = None
    stale_at: datetime | None = None
    """Only those that are stale at this time."""


def of_source(db: Connection, source_id: int) -> Status:
    return _read(db, STATUSES.where(SOURCES.c.id == source_id))[0]


def in_order(
    db: Connection, wanted: Filter | None = None, after: int = 0, limit: int | None = None
) -> list[Status]:
    """The statuses, oldest source first, an order that no check changes."""
    query = narrowed(STATUSES, wanted or Filter()).where(SOURCES.c.id > after)
    return _read(db, query.order_by(SOURCES.c.id).limit(limit))


def narrowed(query: Select[*tuple[Any, ...]], wanted: Filter) -> Select[*tuple[Any, ...]]:
    for word in wanted.text.split():
        query = query.where(has_word(SOURCES.c.name, word) | has_word(SOURCES.c.url, word, quote))
    if wanted.state:
        query = query.where(_STATE == wanted.state)  # noqa: SIM300
    if wanted.origin:
        query = query.where(_ORIGIN == wanted.origin)  # noqa: SIM300
    if wanted.stale_at:
        is_new = SOURCES.c.published_at.is_(None)
        query = query.where(IS_PAUSED | IS_BROKEN | is_new | overdue_at(wanted.stale_at))
    if wanted.group:
        query = query.where(SOURCES.c.template_group == wanted.group)
    if wanted.preset:
        query = query.where(SOURCES.c.preset == wanted.preset)
    if wanted.file_behind is not None:
        query = query.where(FILE_IS_BEHIND if wanted.file_behind else ~FILE_IS_BEHIND)
    return query.where(~SOURCES.c.deleted, is_among(wanted.names, wanted.tags))


def _read(db: Connection, query: Select[*tuple[Any, ...]]) -> list[Status]:
    return [Status(*row) for row in db.execute(query)]


def oldest_review(db: Connection) -> datetime | None:
    query = select(func.min(REVIEWS.c.opened_at)).join_from(REVIEWS, SOURCES)
    since: datetime | None = db.scalar(
        query.where(~IS_PAUSED, REVIEWS.c.status == ReviewStatus.OPEN)
    )
    return since


def unchanged(db: Connection, since: datetime, limit: int) -> list[tuple[str, datetime]]:
    """Healthy sources whose records last changed before then, with when, oldest first."""
    query = select(SOURCES.c.name, SOURCES.c.changed_at).where(
        ~IS_PAUSED, ~IS_BROKEN, SOURCES.c.changed_at < since
    )
    return [
        (name, at) for name, at in db.execute(query.order_by(SOURCES.c.changed_at).limit(limit))
    ]
