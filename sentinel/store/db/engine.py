"""Opens the database, and hands out transactions."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from sqlalchemy import Connection, inspect, text
from sqlalchemy.exc import DBAPIError

from sentinel.store import migrations
from sentinel.store.db.backend import Access, Backend, StoreError
from sentinel.store.db.sqlite import Sqlite, file_of
from sentinel.store.queries.feed import change_feed


class Store:
    """An open database, migrated to the current schema."""

    def __init__(self, url: str, shown_as: str | None = None, *, may_upgrade: bool = True) -> None:
        """`shown_as` names the database in errors, where it is a copy of what the user knows."""
        self._backend = _backend_for(url)
        self.place = self._backend.place = shown_as or self._backend.place
        self._write_lock = threading.Lock()
        try:
            self._prepare(may_upgrade)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._backend.close()

    def probe(self) -> None:
        """Raise if the database is out of reach. Nothing waits for it until a probe finds it."""
        self._backend.probe()

    def is_read_only(self) -> bool:
        with self.read() as db:
            return self._backend.is_read_only(db)

    def read(self) -> AbstractContextManager[Connection]:
        """One consistent view, which blocks no writer."""
        return self._transaction("read")

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """All or nothing. The lock is taken first, so what is read stays true until the commit."""
        with self._write_lock, self._transaction("write") as db:
            if change_feed.has_new(db):
                change_feed.number_new(db)
            yield db

    @contextmanager
    def write_rows(self) -> Iterator[Connection]:
        """Like `write`, for a change that first updates the row of the one thing that it touches.

        That row is its lock, so on PostgreSQL such changes run side by side.
        """
        with self._write_lock, self._transaction("write_rows") as db:
            yield db

    @contextmanager
    def autocommit(self) -> Iterator[Connection]:
        """For statements that each stand alone. It spares a server two round trips."""
        with self._connect() as db:
            yield db
            db.commit()

    def number_changes(self) -> None:
        """Bring every event that has been stored so far into the change feed."""
        with self.read() as db:
            if not change_feed.has_new(db):
                return
        with self.write_rows() as db:
            change_feed.number_new(db)

    @contextmanager
    def read_with_feed(self, name: str) -> Iterator[Connection]:
        """Like `read`, at a moment when the feed has every event of that source."""
        while True:
            with self.read() as db:
                if not change_feed.has_new(db, name):
                    yield db
                    return
            self.number_changes()

    def optimize(self, db: Connection) -> None:
        """Refresh the query planner's statistics, where the tables have outgrown them."""
        self._backend.optimize(db)

    @contextmanager
    def _transaction(self, access: Access) -> Iterator[Connection]:
        with self._connect() as db:
            try:
                self._backend.begin(db, access)
            except DBAPIError as error:
                if not error.connection_invalidated:
                    raise
                # The server restarted while this connection lay idle. Nothing was done on it yet.
                db.rollback()
                self._backend.begin(db, access)
            yield db
            # A read too: a rollback would make psycopg forget its prepared statements.
            db.commit()

    @contextmanager
    def _connect(self) -> Iterator[Connection]:
        self._backend.require_available()
        try:
            with self._backend.engine.connect() as db:
                yield db
        except DBAPIError as error:
            cause = self._backend.explain(error.orig).rstrip(".")
            raise StoreError(f"{self.place}: {cause}{'' if cause[-1:] == '?' else '.'}") from error

    def _prepare(self, may_upgrade: bool) -> None:
        with self.read() as db:
            revision = self._known_revision(db)
        upgrade = revision != migrations.REVISIONS[-1]
        if upgrade and not may_upgrade:
            raise StoreError(
                f"{self.place}: is not set up for this release yet. `sentinel status` does that."
            )
        if upgrade and self.is_read_only():
            raise StoreError(
                f"{self.place}: is read-only, and this release must first bring its tables up to "
                "date. Run any command once with the right to write, or use a copy."
            )
        with self._connect() as db:
            self._backend.prepare(db, upgrade=upgrade)

    def _known_revision(self, db: Connection) -> str | None:
        tables = inspect(db).get_table_names()
        if not tables:
            return None
        if migrations.VERSION_TABLE not in tables:
            raise StoreError(f"{self.place}: is another program's database, and is left untouched.")
        revision: str | None = db.scalar(text(f"SELECT * FROM {migrations.VERSION_TABLE}"))
        if revision not in migrations.REVISIONS:
            raise StoreError(
                f"{self.place}: was written by a newer release (schema {revision}), and is left "
                "untouched. Upgrade Sentinel."
            )
        return revision


def _backend_for(url: str) -> Backend:
    if file := file_of(url):
        return Sqlite(file)
    try:
        from sentinel.store.db.postgres import Postgres
    except ImportError as error:
        raise StoreError(
            "PostgreSQL needs psycopg. Install Sentinel with its `postgres` "
            "extra, as in `pip install '.[postgres]'`."
        ) from error
    return Postgres(url)
