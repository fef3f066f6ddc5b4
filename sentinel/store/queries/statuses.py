"""What is shown of sources: cheap enough to read, search and count for all of them at once."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Literal, NamedTuple, get_args

from sqlalchemy import Connection, Select, String, case, cast, func, select

from sentinel.model import Outcome
from sentinel.store.queries.selection import is_among
from sentinel.store.schema import REVIEWS, SOURCES, Crawl, ReviewStatus

State = Literal["review", "suspect", "unavailable", "repaired", "unchecked", "ok", "paused"]
"""Most urgent first."""
Origin = Literal["config", "api", "removed"]

URGENCY: tuple[State, ...] = get_args(State)
LEAST_GRACE = timedelta(minutes=1)
"""A check that is late by less than this is under way, not missing."""

_IS_PAUSED = SOURCES.c.paused | SOURCES.c.settings_digest.is_(None)
_IS_BROKEN = SOURCES.c.outcome.in_([outcome for outcome in Outcome if not outcome.publishes])
_FILE_IS_BEHIND = (
    SOURCES.c.file_behind & SOURCES.c.settings_digest.is_not(None) & SOURCES.c.definition.is_(None)
)
_STATE = case(
    (_IS_PAUSED, "paused"), else_=func.coalesce(cast(SOURCES.c.outcome, String), "unchecked")
)
_HAS_OPEN_REVIEW = (REVIEWS.c.id == SOURCES.c.review_id) & (REVIEWS.c.status == ReviewStatus.OPEN)
_STATUSES = select(
    SOURCES.c.id,
    SOURCES.c.name.label("source"),
    SOURCES.c.url,
    case(
        (SOURCES.c.definition.is_not(None), "api"),
        (SOURCES.c.settings_digest.is_not(None), "config"),
        else_="removed",
    ).label("origin"),
    _IS_PAUSED.label("paused"),
    SOURCES.c.outcome,
    SOURCES.c.reasons,
    SOURCES.c.wrapper_version,
    SOURCES.c.record_count.label("records"),
    SOURCES.c.published_at.label("fetched_at"),
    SOURCES.c.checked_at,
    case((~_IS_PAUSED, SOURCES.c.due_at)).label("due_at"),
    REVIEWS.c.id.label("review"),
    SOURCES.c.template_group.label("group"),
    SOURCES.c.crawl,
    SOURCES.c.preset,
    SOURCES.c.tags,
    _FILE_IS_BEHIND.label("file_behind"),
).outerjoin_from(SOURCES, REVIEWS, _HAS_OPEN_REVIEW)
_GAUGE_VALUES = (
    select(
        SOURCES.c.name,
        SOURCES.c.outcome,
        SOURCES.c.record_count,
        SOURCES.c.published_at,
        REVIEWS.c.id,
    )
    .outerjoin_from(SOURCES, REVIEWS, _HAS_OPEN_REVIEW)
    .where(~_IS_PAUSED)
    .order_by(SOURCES.c.id)
)


class GaugeValues(NamedTuple):
    """The part of a status that is measured at every scrape."""

    source: str
    outcome: Outcome | None
    records: int
    fetched_at: datetime | None
    review: int | None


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


def gauge_values(db: Connection) -> list[GaugeValues]:
    return [GaugeValues(*row) for row in db.execute(_GAUGE_VALUES).all()]


def of_source(db: Connection, source_id: int) -> Status:
    return _read(db, _STATUSES.where(SOURCES.c.id == source_id))[0]


def in_order(
    db: Connection, wanted: Filter | None = None, after: int = 0, limit: int | None = None
) -> list[Status]:
    """The statuses, oldest source first, an order that no check changes."""
    query = _narrowed(_STATUSES, wanted or Filter()).where(SOURCES.c.id > after)
    return _read(db, query.order_by(SOURCES.c.id).limit(limit))


def urgent_first(db: Connection, wanted: Filter, skip: int, limit: int) -> list[Status]:
    urgency = case({state: rank for rank, state in enumerate(URGENCY)}, value=_STATE)
    query = _narrowed(_STATUSES, wanted).order_by(urgency, SOURCES.c.name)
    return _read(db, query.offset(skip).limit(limit))


def count_by_state(db: Connection, wanted: Filter) -> dict[State, int]:
    states = _narrowed(select(_STATE.label("state")), wanted).subquery()
    rows = db.execute(select(states.c.state, func.count()).group_by(states.c.state))
    return dict.fromkeys(URGENCY, 0) | dict(rows.all())


def _narrowed(query: Select[*tuple[Any, ...]], wanted: Filter) -> Select[*tuple[Any, ...]]:
    for word in wanted.text.split():
        query = query.where(
            SOURCES.c.name.icontains(word, autoescape=True)
            | SOURCES.c.url.icontains(word, autoescape=True)
        )
    if wanted.state:
        query = query.where(_STATE == wanted.state)  # noqa: SIM300
    if wanted.group:
        query = query.where(SOURCES.c.template_group == wanted.group)
    if wanted.preset:
        query = query.where(SOURCES.c.preset == wanted.preset)
    if wanted.file_behind is not None:
        query = query.where(_FILE_IS_BEHIND if wanted.file_behind else ~_FILE_IS_BEHIND)
    return query.where(~SOURCES.c.deleted, is_among(wanted.names, wanted.tags))


def _read(db: Connection, query: Select[*tuple[Any, ...]]) -> list[Status]:
    return [Status(*row) for row in db.execute(query)]


def oldest_review(db: Connection) -> datetime | None:
    query = select(func.min(REVIEWS.c.opened_at)).join_from(REVIEWS, SOURCES)
    since: datetime | None = db.scalar(
        query.where(~_IS_PAUSED, REVIEWS.c.status == ReviewStatus.OPEN)
    )
    return since


def behind(db: Connection, due_before: datetime) -> list[tuple[str, datetime]]:
    """Sources that are broken or late, each with when its published records were fetched."""
    query = select(SOURCES.c.name, SOURCES.c.published_at).where(
        ~_IS_PAUSED,
        SOURCES.c.published_at.is_not(None),
        _IS_BROKEN | (SOURCES.c.due_at < due_before),
    )
    return [(name, fetched_at) for name, fetched_at in db.execute(query)]
