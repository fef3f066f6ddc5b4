"""One source's changes as a person looks for them: by time, by words, or by record."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Text, func, or_, select, type_coerce

from sentinel.model import Record
from sentinel.store.columns import has_word, rows_as, to_json
from sentinel.store.schema import CHANGES, ChangeKind, StoredChange

_TEXTS = [type_coerce(column, Text) for column in (CHANGES.c.record, CHANGES.c.previous)]


@dataclass(frozen=True)
class ChangeFilter:
    since: datetime | None = None
    until: datetime | None = None
    """The first moment that is left out."""
    text: str = ""
    """Words that must each be in the record, before or after the change."""
    key: Record | None = None
    """Values that the record has, or had before the change. Any fields will do."""
    url: str = ""
    kind: ChangeKind | None = None


def newest_first(
    db: Connection, source_id: int, wanted: ChangeFilter, limit: int, before: int | None = None
) -> list[StoredChange]:
    query = select(CHANGES).where(*_conditions(source_id, wanted))
    if before is not None:
        query = query.where(CHANGES.c.id < before)
    return rows_as(StoredChange, db, query.order_by(CHANGES.c.id.desc()).limit(limit))


def count_by_kind(db: Connection, source_id: int, wanted: ChangeFilter) -> dict[ChangeKind, int]:
    query = select(CHANGES.c.kind, func.count()).where(*_conditions(source_id, wanted))
    return dict.fromkeys(ChangeKind, 0) | dict(db.execute(query.group_by(CHANGES.c.kind)).all())


def _conditions(source_id: int, wanted: ChangeFilter) -> list[ColumnElement[bool]]:
    found = [CHANGES.c.source_id == source_id]
    if wanted.since:
        found.append(CHANGES.c.published_at >= wanted.since)
    if wanted.until:
        found.append(CHANGES.c.published_at < wanted.until)
    if wanted.url:
        found.append(CHANGES.c.url == wanted.url)
    if wanted.kind:
        found.append(CHANGES.c.kind == wanted.kind)
    for word in wanted.text.split():
        found.append(or_(*(has_word(text, word, _in_json) for text in _TEXTS)))
    for name, value in (wanted.key or {}).items():
        found.append(or_(*(_has_value(text, name, value) for text in _TEXTS)))
    return found


def _in_json(text: str) -> str:
    return to_json(text)[1:-1]


def _has_value(record: ColumnElement[str], name: str, value: Any) -> ColumnElement[bool]:
    """By the JSON's text, which both databases can search. Inside a string, a quote is escaped."""
    pair = f"{to_json(name)}:{to_json(value)}"
    places = (f"{start}{pair}{end}" for start in "{," for end in ",}")
    # Not LIKE, which in SQLite is blind to case.
    return or_(*(func.replace(record, place, "") != record for place in places))
