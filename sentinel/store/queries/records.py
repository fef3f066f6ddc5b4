"""The published records."""

import json
from collections.abc import Iterable, Sequence
from datetime import datetime
from hashlib import sha256

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from sentinel.model import Record
from sentinel.store.columns import to_json
from sentinel.store.queries import sources
from sentinel.store.queries.feed import change_feed
from sentinel.store.queries.feed.link_tokens import changing_tokens
from sentinel.store.schema import RECORDS, StoredSource

_OF_SOURCE = RECORDS.c.source_id == bindparam("source")
_LINES = select(RECORDS.c.data).where(_OF_SOURCE).order_by(RECORDS.c.position)
_EDIT = update(RECORDS).where(_OF_SOURCE, RECORDS.c.position == bindparam("place"))
_ADD = insert(RECORDS)
_CUT = delete(RECORDS).where(_OF_SOURCE, RECORDS.c.position >= bindparam("place"))


def replace(
    db: Connection,
    source: StoredSource,
    records: Sequence[Record],
    key: Sequence[str],
    wrapper_version: int | None,
    now: datetime,
) -> None:
    """Replace the published records, and write the differences to the feed."""
    if tally := replace_rows(db, source, records, key, wrapper_version, now):
        sources.note_records(db, source.id, *tally)


def replace_rows(
    db: Connection,
    source: StoredSource,
    records: Sequence[Record],
    key: Sequence[str],
    wrapper_version: int | None,
    now: datetime,
) -> sources.Tally | None:
    """Like `replace`, for a caller that updates the source's row anyway. None if they stay."""
    lines = [to_json(record) for record in records]
    digest = sha256("\n".join(lines).encode()).hexdigest()
    if digest == source.records_digest:
        return None
    before = db.scalars(_LINES, {"source": source.id}).all()
    _write(db, source.id, before, lines)
    found = differences(before, lines, key)
    change_feed.add(db, source.id, found, wrapper_version, now)
    return sources.Tally(len(lines), digest, now if found else source.changed_at or now)


def differences(
    before: Sequence[str], lines: Sequence[str], key: Sequence[str]
) -> list[change_feed.Difference]:
    """How two lists of records differ, each record being a line of JSON."""
    # Most lines stay, and only those that share a key with one that does not need comparing.
    gone_lines = list(change_feed.unmatched(before, lines))
    gone = _parsed(gone_lines)
    arrived = _parsed(change_feed.unmatched(lines, before))
    tokens = changing_tokens(gone, arrived) if gone else set()
    if tokens and len(gone) < len(before):
        tokens = changing_tokens(_parsed(before), _parsed(lines))
    stayed = _parsed(change_feed.unmatched(before, gone_lines)) if key else []
    shared = change_feed.namesakes(stayed, [*gone, *arrived], key)
    return change_feed.differences([*gone, *shared], [*arrived, *shared], key, tokens)


def _write(db: Connection, source_id: int, before: Sequence[str], lines: Sequence[str]) -> None:
    """Touches only the positions that differ."""
    edited = [
        {"source": source_id, "place": n, "data": line}
        for n, (old, line) in enumerate(zip(before, lines, strict=False))
        if old != line
    ]
    added = [
        {"source_id": source_id, "position": n, "data": line}
        for n, line in enumerate(lines[len(before) :], len(before))
    ]
    if edited:
        db.execute(_EDIT, edited)
    if added:
        db.execute(_ADD, added)
    if len(lines) < len(before):
        db.execute(_CUT, {"source": source_id, "place": len(lines)})


def _parsed(lines: Iterable[str]) -> list[Record]:
    records: list[Record] = json.loads(f"[{','.join(lines)}]")
    return records


def load(db: Connection, source_id: int, start: int = 0, limit: int | None = None) -> list[Record]:
    query = select(RECORDS.c.data).where(
        RECORDS.c.source_id == source_id, RECORDS.c.position >= start
    )
    return _parsed(db.scalars(query.order_by(RECORDS.c.position).limit(limit)))
