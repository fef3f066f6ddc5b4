"""The change feed. Its events are numbered without gaps, and none is seen before an earlier one.

Taking numbers locks one row until the commit. So where writers run side by side, they leave their
events in `new_changes`, and whoever needs the feed numbers all those at once.
"""

import json
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence, Set
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple, TypeVar

from sqlalchemy import Connection, bindparam, delete, func, insert, select, update

from sentinel.model import Record, hashable
from sentinel.store.columns import rows_as
from sentinel.store.queries.feed.link_tokens import Token, without
from sentinel.store.queries.overview.selection import Selection, is_among, is_pattern
from sentinel.store.schema import CHANGES, COUNTERS, NEW_CHANGES, SOURCES, ChangeKind, StoredChange

T = TypeVar("T")

NUMBERED_AT_ONCE = 2000
"""Each is a parameter, and a statement takes only so many."""

_COUNTER = COUNTERS.c.name == bindparam("stream")
_ADVANCE = (
    update(COUNTERS)
    .where(_COUNTER)
    .values(value=COUNTERS.c.value + bindparam("count"))
    .returning(COUNTERS.c.value)
)
_ADD = insert(CHANGES)
_ADD_NEW = insert(NEW_CHANGES).inline()
_NEW = select(NEW_CHANGES.c.id).order_by(NEW_CHANGES.c.id)
_IS_CHOSEN = NEW_CHANGES.c.id.in_(bindparam("chosen", expanding=True))
_NUMBER = insert(CHANGES).from_select(
    NEW_CHANGES.c.keys(),
    select(
        bindparam("after", type_=CHANGES.c.id.type)
        + func.row_number().over(order_by=NEW_CHANGES.c.id),
        *NEW_CHANGES.c.values()[1:],
    ).where(_IS_CHOSEN),
)


@dataclass(frozen=True)
class Difference:
    """One record that was added, changed or removed."""

    kind: ChangeKind
    key: Record | None
    """None if only its content identifies it."""
    record: Record
    """For a removal, the record that went."""
    previous: Record | None = None


class Entry(NamedTuple):
    """A published record, and the key under which a consumer holds it."""

    key: Record | None
    record: Record


def differences(
    before: Sequence[Record],
    after: Sequence[Record],
    key: Sequence[str],
    tokens: Set[Token] = frozenset(),
) -> list[Difference]:
    """How two lists of records differ, blind to order and to `tokens`, but not to repeats.

    Removals come first, so that a consumer never holds a key twice.
    """
    # Where nothing has gone, all is new however its links are read.
    bare = {id(each): without(each, tokens) for each in (*before, *after)} if before else {}

    def content(entry: Entry) -> Hashable:
        return entry.key is None, _content(bare.get(id(entry.record), entry.record))

    def identity(entry: Entry) -> Hashable:
        return _content(key_of(bare.get(id(entry.record), entry.record), key) or {})

    old, new = _entries(before, key), _entries(after, key)
    gone = list(unmatched(old, new, content))
    by_key = {identity(each): each for each in gone if each.key}
    arrived = []
    for each in unmatched(new, old, content):
        if each.key and (was := by_key.pop(identity(each), None)):
            arrived.append((was, Difference(ChangeKind.CHANGED, *each, was.record)))
        else:
            arrived.append((each, Difference(ChangeKind.ADDED, *each)))
    changed = {id(was) for was, _ in arrived}
    removed = [Difference(ChangeKind.REMOVED, *each) for each in gone if id(each) not in changed]
    return [*removed, *(difference for _, difference in arrived)]


def rekeyed(records: Sequence[Record], old: Sequence[str], new: Sequence[str]) -> list[Difference]:
    """The differences that move these records from one `key` to another."""
    pairs = zip(_entries(records, old), _entries(records, new), strict=True)
    moved = [(was, now) for was, now in pairs if was.key or now.key]
    return [
        *(Difference(ChangeKind.REMOVED, *was) for was, _ in moved),
        *(Difference(ChangeKind.ADDED, *now) for _, now in moved),
    ]


def key_of(record: Record, key: Sequence[str]) -> Record | None:
    """The values of the record's key. None if only its content identifies it."""
    values = {name: record.get(name) for name in key}
    return values if any(value is not None for value in values.values()) else None


def namesakes(records: Sequence[Record], of: Sequence[Record], key: Sequence[str]) -> list[Record]:
    """Those of the records whose key one of the others has."""
    wanted = {_content(values) for record in of if (values := key_of(record, key))}
    return [each for each in records if _content(key_of(each, key) or {}) in wanted]


def add(
    db: Connection,
    source_id: int,
    found: Sequence[Difference],
    wrapper_version: int | None,
    now: datetime,
    url: str | None = None,
) -> None:
    if not found:
        return
    shared = {"source_id": source_id, "wrapper_version": wrapper_version, "published_at": now}
    rows = [{"url": url, **vars(each), **shared} for each in found]
    if db.dialect.name == "sqlite":
        first = take_numbers(db, "changes", len(rows)) - len(rows) + 1
        db.execute(_ADD, [{"id": number, **row} for number, row in enumerate(rows, first)])
    else:
        db.execute(_ADD_NEW, rows)


def has_new(db: Connection, name: str | None = None) -> bool:
    """Whether any event, or any of the source with that name, has yet to get its number."""
    query = _NEW
    if name is not None:
        query = query.join(SOURCES, SOURCES.c.id == NEW_CHANGES.c.source_id)
        query = query.where(SOURCES.c.name == name)
    return db.scalar(query.limit(1)) is not None


def number_new(db: Connection) -> None:
    """Move the new events into the feed. Those of one source keep their order."""
    # The lock comes first, so that no other process has chosen the same events.
    last = take_numbers(db, "changes", 0)
    waiting = db.scalars(_NEW).all()
    for start in range(0, len(waiting), NUMBERED_AT_ONCE):
        chosen = {"chosen": waiting[start : start + NUMBERED_AT_ONCE]}
        db.execute(_NUMBER, chosen | {"after": last + start})
        db.execute(delete(NEW_CHANGES).where(_IS_CHOSEN), chosen)
    take_numbers(db, "changes", len(waiting))


def take_numbers(db: Connection, stream: str, count: int) -> int:
    """Advance the counter of `changes` or `notices`. Returns the last number taken."""
    # Not a sequence: the counter's row stays locked until the commit, so no later number can
    # become visible before an earlier one, and a transaction that fails leaves no gap.
    return int(db.execute(_ADVANCE, {"stream": stream, "count": count}).scalar_one())


def newest(db: Connection, stream: str = "changes") -> int:
    """The last number that was taken, or 0."""
    return int(
        db.execute(select(COUNTERS.c.value).where(_COUNTER), {"stream": stream}).scalar_one()
    )


def oldest(db: Connection) -> int | None:
    number: int | None = db.scalar(select(func.min(CHANGES.c.id)))
    return number


def is_cursor(db: Connection, number: int) -> bool:
    """Whether the feed can go on from this number: not inside the gap that a restore leaves."""
    beside = select(CHANGES.c.id).where(CHANGES.c.id.in_([number, number + 1]))
    return number == newest(db) or db.scalar(beside.limit(1)) is not None


def between(
    db: Connection, after: int, until: int, of: Selection | None, limit: int
) -> list[tuple[str, StoredChange]]:
    """The events in that range, with their sources' names, oldest first."""
    query = select(SOURCES.c.name, CHANGES).join_from(CHANGES, SOURCES)
    query = query.where(CHANGES.c.id > after, CHANGES.c.id <= until)
    if of and len(of.names) == 1 and not is_pattern(of.names[0]):
        # In this form, the index of one source's events is used.
        named = select(SOURCES.c.id).where(SOURCES.c.name == of.names[0]).correlate(None)
        query = query.where(CHANGES.c.source_id == named.scalar_subquery())
    if of:
        query = query.where(is_among(*of))
    rows = db.execute(query.order_by(CHANGES.c.id).limit(limit)).mappings()
    return [(row["name"], StoredChange.model_construct(**row)) for row in rows]


def latest(db: Connection, source_id: int, limit: int) -> list[StoredChange]:
    """The source's last events, newest first."""
    query = select(CHANGES).where(CHANGES.c.source_id == source_id).order_by(CHANGES.c.id.desc())
    return rows_as(StoredChange, db, query.limit(limit))


def unmatched(
    things: Sequence[T], others: Sequence[T], content_of: Callable[[T], Hashable] = lambda x: x
) -> Iterator[T]:
    """Those of `things` that are left when each of `others` has taken one twin away."""
    twins = Counter(map(content_of, others))
    for thing in things:
        content = content_of(thing)
        if twins[content]:
            twins[content] -= 1
        else:
            yield thing


def _content(record: Record) -> Hashable:
    # To Python, True is 1.
    return frozenset((name, hashable(v), isinstance(v, bool)) for name, v in record.items())


def _entries(records: Sequence[Record], key: Sequence[str]) -> list[Entry]:
    """A key stands for one record: of several, the first as JSON, which no reordering changes."""
    keys = [key_of(record, key) for record in records]
    places: dict[Hashable, list[int]] = {}
    for place, values in enumerate(keys):
        if values:
            places.setdefault(_content(values), []).append(place)
    for rivals in (each for each in places.values() if len(each) > 1):
        for place in sorted(rivals, key=lambda n: json.dumps(records[n], sort_keys=True))[1:]:
            keys[place] = None
    return list(map(Entry, keys, records))
