"""SQLite, in WAL mode."""

import sqlite3
import threading
import time
from contextlib import closing
from pathlib import Path

from sqlalchemy import URL, Connection, create_engine
from sqlalchemy.exc import DBAPIError
from sqlalchemy.pool import QueuePool

from sentinel.store import migrations
from sentinel.store.db import sqlite_files
from sentinel.store.db.backend import LONGEST_WAIT_SECONDS, Access, StoreError

SCHEME = "sqlite:///"
OLDEST_VERSION = (3, 35)
"""The first with RETURNING."""
LARGEST_IDLE_LOG_BYTES = 64 * 2**20
"""The write-ahead log grows while a backup reads, and would otherwise stay that large."""


def file_of(url: str) -> Path | None:
    return Path(url.removeprefix(SCHEME)) if url.startswith(SCHEME) else None


class Sqlite:
    def __init__(self, path: Path) -> None:
        if sqlite3.sqlite_version_info < OLDEST_VERSION:
            raise StoreError(
                f"{path}: this Python has SQLite {sqlite3.sqlite_version}, and Sentinel needs "
                f"{'.'.join(map(str, OLDEST_VERSION))} or later. Use a Python that has it, or "
                "PostgreSQL."
            )
        if not path.parent.is_dir():
            raise StoreError(f"{path}: its folder does not exist. Create it.")
        self.place = str(path)
        self._path, self._read_only = path, sqlite_files.is_read_only(path)
        self._opened: sqlite_files.Identity | None = None
        self._rescued: Path | None = None
        self._reopening = threading.Lock()
        self.engine = create_engine(
            URL.create("sqlite", database=str(path)),
            creator=self._connect,
            hide_parameters=True,
            # Many readers at once must never leave the checks waiting for a connection.
            max_overflow=-1,
        )

    def close(self) -> None:
        self.engine.dispose()

    def require_available(self) -> None:
        """SQLite would go on writing to files that were deleted, where nobody can read it."""
        if self._opened is not None and self._opened != sqlite_files.identity(self._path):
            with self._reopening:
                if self._opened != sqlite_files.identity(self._path):
                    self._reopen()

    def probe(self) -> None:
        self.require_available()

    def is_read_only(self, db: Connection) -> bool:
        return self._read_only

    def begin(self, db: Connection, access: Access) -> None:
        db.exec_driver_sql("BEGIN" if access == "read" else "BEGIN IMMEDIATE")

    def prepare(self, db: Connection, *, upgrade: bool) -> None:
        if not self._read_only:
            _use_wal(db)
        if upgrade:
            self._upgrade(db)
        self._note_files(db)

    def _upgrade(self, db: Connection) -> None:
        # With foreign keys on, rebuilding a table would delete the rows that refer to it.
        db.exec_driver_sql("PRAGMA foreign_keys=OFF")
        self.begin(db, "write")
        migrations.upgrade(db)
        if db.exec_driver_sql("PRAGMA foreign_key_check").first():
            raise StoreError(f"{self.place}: has broken references, so it was not upgraded.")
        db.commit()
        db.exec_driver_sql("PRAGMA foreign_keys=ON")

    def optimize(self, db: Connection) -> None:
        # A sample of each index, or checks would wait while a large store is read whole.
        db.exec_driver_sql("PRAGMA analysis_limit=1000")
        db.exec_driver_sql("PRAGMA optimize")

    def explain(self, error: BaseException | None) -> str:
        return str(error)

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            sqlite_files.reading_address(self._path) if self._read_only else self._path,
            LONGEST_WAIT_SECONDS,
            isolation_level=None,
            check_same_thread=False,
            uri=self._read_only,
        )
        _set_pragmas(connection)
        return connection

    def _note_files(self, db: Connection) -> None:
        # The first read makes the log, which then stays while the pool holds a connection.
        revision = db.exec_driver_sql(f"SELECT * FROM {migrations.VERSION_TABLE}").scalar()
        if revision != migrations.REVISIONS[-1]:
            raise StoreError(f"{self.place}: is now another release's database. Restart Sentinel.")
        self._opened, self._rescued = sqlite_files.identity(self._path), None

    def _reopen(self) -> None:
        pool, is_there = self.engine.pool, self._path.exists()
        assert isinstance(pool, QueuePool)
        # Connections to the old files and to the new ones must never be open together.
        if pool.checkedout():
            raise StoreError(f"{self.place}: its files were deleted or replaced while in use.")
        if pool.checkedin() and not is_there:
            with closing(pool.connect()) as held:
                assert isinstance(held.driver_connection, sqlite3.Connection)
                self._rescued = sqlite_files.rescue(held.driver_connection, self._path)
        self.engine.dispose()
        self._opened = ()
        if not is_there:
            way_out = (
                f"rename {self._rescued.name}, which has its data"
                if self._rescued
                else "restore a backup"
            )
            raise StoreError(
                f"{self.place}: was deleted or moved. To go on, put it back or {way_out}."
            )
        try:
            with self.engine.connect() as db:
                # Before anything is written: the file may be half copied.
                self._note_files(db)
                self.prepare(db, upgrade=False)
        except DBAPIError as error:
            raise StoreError(
                f"{self.place}: was replaced, and is unusable: {error.orig}."
            ) from error


def _set_pragmas(connection: sqlite3.Connection) -> None:
    connection.execute("PRAGMA foreign_keys=ON")
    # In WAL mode a power cut can then undo the last checks, but never a part of one.
    connection.execute("PRAGMA synchronous=NORMAL")
    connection.execute(f"PRAGMA journal_size_limit={LARGEST_IDLE_LOG_BYTES}")


def _use_wal(db: Connection) -> None:
    # SQLite does not wait for this lock, which matters when two processes create the file.
    deadline = time.monotonic() + LONGEST_WAIT_SECONDS
    while True:
        try:
            db.exec_driver_sql("PRAGMA journal_mode=WAL")
        except DBAPIError as error:
            if "locked" not in str(error.orig) or time.monotonic() > deadline:
                raise
            time.sleep(0.05)
        else:
            return
