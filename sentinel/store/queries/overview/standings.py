"""Where each source stands, since when, and how many stand there: what the overview shows."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, get_args

from sqlalchemy import ColumnElement, Connection, String, case, cast, func, select

from sentinel.store.columns import row_as
from sentinel.store.queries.overview import statuses
from sentinel.store.queries.overview.statuses import Filter, Status
from sentinel.store.schema import ACTIONS, SOURCES, ActionKind, StoredAction

Standing = Literal[
    "review",
    "suspect",
    "unavailable",
    "overdue",
    "repaired",
    "unchecked",
    "ok",
    "paused",
    "removed",
]
"""Most urgent first. Unlike a state, it tells the overdue and the removed from the rest."""
Order = Literal["urgency", "name", "age", "records"]

URGENCY: tuple[Standing, ...] = get_args(Standing)
BROKEN: tuple[Standing, ...] = ("review", "suspect", "unavailable")
STALE: tuple[Standing, ...] = (*BROKEN, "overdue", "paused")


@dataclass(frozen=True)
class Situation:
    """A source's status, with its standing."""

    status: Status
    standing: Standing
    since: datetime | None
    """When it went wrong or was stopped. None if it did not, or if that is not known."""
    stopped_by: str | None
    """Who paused or removed it. None if the config no longer allows its settings."""
    done: ActionKind | None = None
    """What a person did, where `repaired` stands for their edit."""


def count(db: Connection, wanted: Filter, now: datetime) -> dict[Standing, int]:
    each = statuses.narrowed(select(_standing(now).label("standing")), wanted).subquery()
    rows = db.execute(select(each.c.standing, func.count()).group_by(each.c.standing))
    return dict.fromkeys(URGENCY, 0) | dict(rows.all())


def count_behind(db: Connection, wanted: Filter) -> int:
    query = statuses.narrowed(select(func.count()).where(statuses.FILE_IS_BEHIND), wanted)
    return int(db.execute(query).scalar_one())


def count_tags(db: Connection) -> dict[str, int]:
    """Of the sources that are declared, in the order of the alphabet."""
    query = select(SOURCES.c.tags, func.count()).where(SOURCES.c.settings_digest.is_not(None))
    found: Counter[str] = Counter()
    for tags, sources in db.execute(query.group_by(SOURCES.c.tags)):
        found.update(dict.fromkeys(tags or (), sources))
    return dict(sorted(found.items()))


def listed(
    db: Connection,
    wanted: Filter,
    among: Collection[Standing],
    order: Order,
    stretch: range,
    now: datetime,
) -> list[Situation]:
    standing, age = _standing(now), SOURCES.c.published_at
    urgency = case({name: rank for rank, name in enumerate(URGENCY)}, value=standing)
    orders: dict[Order, tuple[Any, ...]] = {
        "urgency": (urgency, case((standing.in_(STALE), age)).nulls_first()),
        "name": (),
        "age": (age.nulls_first(),),
        "records": (SOURCES.c.record_count.desc(),),
    }
    query = statuses.narrowed(select(SOURCES.c.id).where(standing.in_(among)), wanted)
    query = query.order_by(*orders[order], SOURCES.c.name).offset(stretch.start).limit(len(stretch))
    return situations(db, db.scalars(query).all(), now)


def situations(db: Connection, ids: Collection[int], now: datetime) -> list[Situation]:
    """In the order of `ids`."""
    query = statuses.STATUSES.add_columns(_standing(now), SOURCES.c.trouble, SOURCES.c.paused)
    found = {}
    for *columns, standing, trouble, by_hand in db.execute(query.where(SOURCES.c.id.in_(ids))):
        status, since, actor = Status(*columns), None, None
        if standing in BROKEN:
            since = trouble.since if trouble else None
        elif standing == "overdue":
            since = min(status.due_at or now, now)
        elif standing == "removed" or by_hand:
            kind = ActionKind.REMOVED if standing == "removed" else ActionKind.PAUSED
            action = _last_action(db, status.id, kind)
            since, actor = (action.acted_at, action.actor) if action else (None, "")
        edit = _last_action(db, status.id, ActionKind.EDITED) if standing == "repaired" else None
        done = edit.kind if edit and edit.wrapper_version == status.wrapper_version else None
        found[status.id] = Situation(status, standing, since, actor, done)
    return [found[number] for number in ids]


def _last_action(db: Connection, source_id: int, kind: ActionKind) -> StoredAction | None:
    query = select(ACTIONS).where(ACTIONS.c.source_id == source_id, ACTIONS.c.kind == kind)
    return row_as(StoredAction, db, query.order_by(ACTIONS.c.id.desc()).limit(1))


def _standing(now: datetime) -> ColumnElement[str]:
    outcome = cast(SOURCES.c.outcome, String)
    return case(
        (SOURCES.c.settings_digest.is_(None) & SOURCES.c.definition.is_(None), "removed"),
        (statuses.IS_PAUSED, "paused"),
        (outcome.in_(BROKEN), outcome),
        (statuses.overdue_at(now), "overdue"),
        else_=func.coalesce(outcome, "unchecked"),
    )
