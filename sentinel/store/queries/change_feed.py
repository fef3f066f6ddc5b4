"""The change feed. Its events are numbered without gaps, in the order of their commits."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence, Set
from dataclasses import dataclass
from datetime import datetime
from typing import TypeVar

from sqlalchemy import Connection, bindparam, func, insert, select, update

from sentinel.model import Record, hashable
from sentinel.store.columns import rows_as
from sentinel.store.queries.link_tokens import Token, without
from sentinel.store.schema import CHANGES, COUNTERS, SOURCES, ChangeKind, StoredChange

T = TypeVar("T")

_COUNTER = COUNTERS.c.name == bindparam("stream")
_ADVANCE = (
    update(COUNTERS)
    .where(_COUNTER)
    .values(value=COUNTERS.c.value + bindparam("count"))
    .returning(COUNTERS.c.value)
)
_ADD = insert(CHANGES)


@dataclass(frozen=True)
class Difference:
    """One record that was added, changed or removed."""

    kind: ChangeKind
    record: Record
    """For a removal, the record that went."""
    previous: Record | None = None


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

    def content(record: Record) -> Hashable:
        return _content(bare.get(id(record), record))

    def identity(record: Record) -> Hashable:
        return _identity(bare.get(id(record), record), key)

    gone: dict[Hashable, deque[Record]] = defaultdict(deque)
    for record in unmatched(before, after, content):
        gone[identity(record)].append(record)
    arrived = [
        Difference(ChangeKind.CHANGED, record, namesakes.popleft())
        if (namesakes := gone.get(identity(record)))
        else Difference(ChangeKind.ADDED, record)
        for record in unmatched(after, before, content)
    ]
    removed = [Difference(ChangeKind.REMOVED, old) for left in gone.values() for old in left]
    return [*removed, *arrived]


def key_of(record: Record, key: Sequence[str]) -> Record | None:
    """The values of the record's key. None if only its content identifies it."""
    values = {name: record.get(name) for name in key}
    return values if any(value is not None for value in values.values()) else None


def add(
    db: Connection,
    source_id: int,
    found: Sequence[Difference],
    key: Sequence[str],
    wrapper_version: int | None,
    now: datetime,
    url: str | None = None,
) -> None:
    if not found:
        return
    last = take_numbers(db, "changes", len(found))
    shared = {"source_id": source_id, "wrapper_version": wrapper_version, "published_at": now}
    rows = [
        {"id": number, "key": key_of(each.record, key), "url": url, **vars(each), **shared}
        for number, each in enumerate(found, last - len(found) + 1)
    ]
    db.execute(_ADD, rows)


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
    db: Connection, after: int, until: int, source_id: int | None, limit: int
) -> list[tuple[str, StoredChange]]:
    """The events in that range, with their sources' names, oldest first."""
    query = select(SOURCES.c.name, CHANGES).join_from(CHANGES, SOURCES)
    query = query.where(CHANGES.c.id > after, CHANGES.c.id <= until)
    if source_id is not None:
        query = query.where(CHANGES.c.source_id == source_id)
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
    return frozenset((name, hashable(value)) for name, value in record.items())


def _identity(record: Record, key: Sequence[str]) -> Hashable:
    return _content(key_of(record, key) or record)
