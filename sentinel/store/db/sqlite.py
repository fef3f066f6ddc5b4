"""SQLite, in WAL mode."""

import sqlite3
import time
from pathlib import Path

from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.exc import DBAPIError

from sentinel.store import migrations
from sentinel.store.db.backend import LONGEST_WAIT_SECONDS, Access, StoreError

SCHEME = "sqlite:///"
LARGEST_IDLE_LOG_BYTES = 64 * 2**20
"""The write-ahead log grows while a backup reads, and would otherwise stay that large."""


def file_of(url: str) -> Path | None:
    return Path(url.removeprefix(SCHEME)) if url.startswith(SCHEME) else None


class Sqlite:
    def __init__(self, path: Path) -> None:
        if not path.parent.is_dir():
            raise StoreError(f"{path}: its folder does not exist. Create it.")
        self.place = str(path)
        self.engine = create_engine(
            URL.create("sqlite", database=str(path)),
            connect_args={"timeout": LONGEST_WAIT_SECONDS, "isolation_level": None},
            hide_parameters=True,
            # Many readers at once must never leave the checks waiting for a connection.
            max_overflow=-1,
        )
        event.listen(self.engine, "connect", _set_pragmas)

    def begin(self, db: Connection, access: Access) -> None:
        db.exec_driver_sql("BEGIN" if access == "read" else "BEGIN IMMEDIATE")

    def prepare(self, db: Connection, *, upgrade: bool) -> None:
        _use_wal(db)
        if not upgrade:
            return
        # With foreign keys on, rebuilding a table would delete the rows that refer to it.
        db.exec_driver_sql("PRAGMA foreign_keys=OFF")
        self.begin(db, "write")
        migrations.upgrade(db)
        if db.exec_driver_sql("PRAGMA foreign_key_check").first():
            raise StoreError(f"{self.place}: has broken references, so it was not upgraded.")
        db.commit()
        db.exec_driver_sql("PRAGMA foreign_keys=ON")

    def optimize(self, db: Connection) -> None:
        db.exec_driver_sql("PRAGMA optimize")

    def explain(self, error: BaseException | None) -> str:
        return str(error)


def _set_pragmas(connection: sqlite3.Connection, _: object) -> None:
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
