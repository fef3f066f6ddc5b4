"""Opens the database, and hands out transactions."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import URL, Connection, create_engine, event, inspect, text
from sqlalchemy.exc import DBAPIError

from sentinel.errors import SentinelError
from sentinel.store import migrations

BUSY_TIMEOUT_SECONDS = 30


class StoreError(SentinelError):
    """The database cannot be opened, read or written."""


class Store:
    def __init__(self, url: str) -> None:
        if not url.startswith("sqlite:///"):
            raise StoreError('This release stores in SQLite only. Use "sqlite:///sentinel.db".')
        self.path = Path(url.removeprefix("sqlite:///"))
        if not self.path.parent.is_dir():
            raise StoreError(f"{self.path}: its folder does not exist. Create it.")
        self._engine = create_engine(
            URL.create("sqlite", database=str(self.path)),
            # With no isolation level the driver begins nothing, so `read` and `write` can.
            connect_args={"timeout": BUSY_TIMEOUT_SECONDS, "isolation_level": None},
            hide_parameters=True,
            # Many readers at once must never leave the checks waiting for a connection.
            max_overflow=-1,
        )
        event.listen(self._engine, "connect", _set_pragmas)
        self._write_lock = threading.Lock()
        try:
            self._prepare()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """One consistent view, which blocks no writer."""
        with self._connect() as db:
            db.exec_driver_sql("BEGIN")
            yield db

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """All or nothing. The lock is taken first, so what is read stays true until the commit."""
        with self._write_lock, self._connect() as db:
            db.exec_driver_sql("BEGIN IMMEDIATE")
            yield db
            db.commit()

    def optimize(self, db: Connection) -> None:
        """Refresh the query planner's statistics, where the tables have outgrown them."""
        db.exec_driver_sql("PRAGMA optimize")

    @contextmanager
    def _connect(self) -> Iterator[Connection]:
        try:
            with self._engine.connect() as db:
                yield db
        except DBAPIError as error:
            raise StoreError(f"{self.path}: {error.orig}.") from error

    def _prepare(self) -> None:
        with self.read() as db:
            revision = self._known_revision(db)
        with self._connect() as db:
            _use_wal(db)
            if revision == migrations.REVISIONS[-1]:
                return
            # With foreign keys on, rebuilding a table would delete the rows that refer to it.
            db.exec_driver_sql("PRAGMA foreign_keys=OFF")
            db.exec_driver_sql("BEGIN IMMEDIATE")
            migrations.upgrade(db)
            if db.exec_driver_sql("PRAGMA foreign_key_check").first():
                raise StoreError(f"{self.path}: has broken references, so it was not upgraded.")
            db.commit()
            db.exec_driver_sql("PRAGMA foreign_keys=ON")

    def _known_revision(self, db: Connection) -> str | None:
        tables = inspect(db).get_table_names()
        if not tables:
            return None
        if migrations.VERSION_TABLE not in tables:
            raise StoreError(f"{self.path}: is another program's database. Change `database`.")
        revision: str | None = db.scalar(text(f"SELECT * FROM {migrations.VERSION_TABLE}"))
        if revision not in migrations.REVISIONS:
            raise StoreError(
                f"{self.path}: was written by a newer release (schema {revision}), and is left "
                "untouched. Upgrade Sentinel."
            )
        return revision


def _set_pragmas(connection: sqlite3.Connection, _: object) -> None:
    connection.execute("PRAGMA foreign_keys=ON")
    # In WAL mode a power cut can then undo the last checks, but never a part of one.
    connection.execute("PRAGMA synchronous=NORMAL")


def _use_wal(db: Connection) -> None:
    # SQLite does not wait for this lock, which matters when two processes create the file.
    deadline = time.monotonic() + BUSY_TIMEOUT_SECONDS
    while True:
        try:
            db.exec_driver_sql("PRAGMA journal_mode=WAL")
        except DBAPIError as error:
            if "locked" not in str(error.orig) or time.monotonic() > deadline:
                raise
            time.sleep(0.05)
        else:
            return
