"""Backups. One is always an SQLite file, whichever database it came from or goes to."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import Connection, Table, delete, func, insert, select, tuple_, update

from sentinel.store import migrations
from sentinel.store.db.backend import LONGEST_WAIT_SECONDS, StoreError
from sentinel.store.db.engine import Store
from sentinel.store.db.sqlite import SCHEME, file_of
from sentinel.store.queries import sessions
from sentinel.store.queries.feed import change_feed
from sentinel.store.schema import CHECKS, COUNTERS, FACTS, PAGES, SOURCES, SUBSCRIPTIONS, metadata

MARK = "backup"
"""The fact that tells a backup, which may be old, from a store that is being moved."""
ROWS_AT_ONCE = 500
"""Bounds the memory of a copy."""
PAGES_AT_ONCE = 20
"""Fewer than other rows, since a page can take megabytes."""
# More than any feed produces, and the numbers still fit a JSON number.
EVENTS_A_SECOND = 100_000


def back_up(url: str, target: Path) -> None:
    """Copy the store as it stands at one moment. `target` appears whole or not at all."""
    try:
        with TemporaryDirectory(prefix=".sentinel-backup-", dir=target.parent) as folder:
            partial_copy = Path(folder, "partial.db")
            if file := file_of(url):
                _copy_file(file, partial_copy)
            else:
                _dump(url, partial_copy, str(target))
            with closing(sqlite3.connect(partial_copy, isolation_level=None)) as db:
                db.execute("PRAGMA journal_mode=DELETE")
                db.execute(f"INSERT OR REPLACE INTO {FACTS.name} VALUES (?, '')", [MARK])
            partial_copy.chmod(0o600)
            with partial_copy.open("rb") as written:
                os.fsync(written.fileno())
            partial_copy.replace(target)
    except (OSError, sqlite3.Error) as error:
        cause = getattr(error, "strerror", None) or error
        raise StoreError(f"{target}: cannot be written: {cause}.") from error


def restore(file: Path, url: str) -> int:
    """Fill an unused store from a backup or another SQLite store. Returns its number of sources."""
    # Through a copy, as an older file must be upgraded, and the file itself must not change.
    with TemporaryDirectory(prefix="sentinel-restore-") as folder:
        copy = Path(folder, "copy.db")
        _copy_file(file, copy)
        with (
            closing(Store(f"{SCHEME}{copy}", shown_as=str(file))) as origin,
            closing(Store(url)) as store,
            origin.read() as old,
            store.write() as new,
        ):
            made = select(SOURCES.c.id).where(SOURCES.c.definition.is_not(None))
            if new.scalar(select(CHECKS.c.id).limit(1)) or new.scalar(made.limit(1)):
                raise StoreError(
                    f"{store.place}: holds data already, so nothing was changed. Point `database` "
                    "at a new file or an empty database."
                )
            _copy_tables(old, new)
            _start_afresh(new)
            return new.execute(select(func.count()).select_from(SOURCES)).scalar_one()


def is_backup(file: Path) -> bool:
    """Whether the file is a backup that was never opened as a store, which sets WAL mode."""
    try:
        with _reading(file) as db:
            marked = db.execute(f"SELECT 1 FROM {FACTS.name} WHERE name = ?", [MARK]).fetchall()
            return bool(marked) and db.execute("PRAGMA journal_mode").fetchone() != ("wal",)
    except sqlite3.Error:
        return False


def _reading(file: Path) -> closing[sqlite3.Connection]:
    address = f"{file.absolute().as_uri()}?mode=ro"
    return closing(sqlite3.connect(address, LONGEST_WAIT_SECONDS, uri=True))


def _copy_file(file: Path, copy: Path) -> None:
    if not file.is_file():
        raise StoreError(f"{file}: there is no such file.")
    try:
        with _reading(file) as origin, closing(sqlite3.connect(copy)) as db:
            ours = "SELECT 1 FROM sqlite_master WHERE name = ?"
            if not origin.execute(ours, [migrations.VERSION_TABLE]).fetchall():
                raise StoreError(f"{file}: is neither a Sentinel database nor a backup of one.")
            origin.backup(db)
            if db.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                raise StoreError(f"{file}: is damaged, so it was not copied.")
    except sqlite3.Error as error:
        raise StoreError(f"{file}: cannot be copied: {error}.") from error


def _dump(url: str, partial_copy: Path, shown_as: str) -> None:
    with (
        closing(Store(url)) as store,
        closing(Store(f"{SCHEME}{partial_copy}", shown_as)) as copy,
        store.read() as old,
        copy.write() as new,
    ):
        _copy_tables(old, new)


def _copy_tables(old: Connection, new: Connection) -> None:
    if new.dialect.name == "postgresql":
        new.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
    for table in reversed(metadata.sorted_tables):
        new.execute(delete(table))
    for table in metadata.sorted_tables:
        for rows in _batches(old, table):
            new.execute(insert(table), rows)
        if new.dialect.name == "postgresql" and (number := table.autoincrement_column) is not None:
            sequence = func.pg_get_serial_sequence(table.name, number.name)
            new.execute(select(func.setval(sequence, func.max(number))))


def _batches(db: Connection, table: Table) -> Iterator[list[dict[str, object]]]:
    """Small ones, so that a store of any size fits in memory."""
    key = list(table.primary_key)
    first = select(table).order_by(*key).limit(PAGES_AT_ONCE if table is PAGES else ROWS_AT_ONCE)
    query = first
    while rows := [dict(row) for row in db.execute(query).mappings()]:
        yield rows
        query = first.where(tuple_(*key) > tuple(rows[-1][column.name] for column in key))


def _start_afresh(db: Connection) -> None:
    """Whoever held a lease is gone, and a backup's feed must not reuse the numbers it has lost."""
    db.execute(update(SOURCES).values(lease=None, leased_until=None))
    db.execute(update(SUBSCRIPTIONS).values(lease=None, busy_until=None))
    # It may hold a session that was signed out since.
    sessions.end_all(db)
    if db.execute(delete(FACTS).where(FACTS.c.name == MARK)).rowcount:
        beyond = int(time.time() * EVENTS_A_SECOND)
        db.execute(update(COUNTERS).where(COUNTERS.c.value < beyond).values(value=beyond))
    change_feed.number_new(db)
