"""PostgreSQL, through psycopg. The address goes to libpq as written, so all its options work."""

import math
import os
import re
from collections.abc import Callable
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.types.string import StrDumperUnknown
from sqlalchemy import Connection, create_engine

from sentinel.store import migrations
from sentinel.store.db.backend import LONGEST_WAIT_SECONDS, Access, StoreError
from sentinel.store.db.postgres_waits import BoundedConnection, NoAnswer

LOCK = int.from_bytes(b"sentinel")
# Less than the others wait, so a process that freezes while it holds a lock fails none of them.
LONGEST_IDLE_SECONDS = 15
_BEGIN_WRITE = (
    "BEGIN ISOLATION LEVEL READ COMMITTED; "
    f"SET LOCAL lock_timeout = '{LONGEST_WAIT_SECONDS}s'; "
    f"SET LOCAL idle_in_transaction_session_timeout = '{LONGEST_IDLE_SECONDS}s'; "
)
BEGIN: dict[Access, str] = {
    "read": "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
    "write": f"{_BEGIN_WRITE}SELECT pg_advisory_xact_lock({LOCK})",
    "write_rows": f"{_BEGIN_WRITE}SELECT pg_advisory_xact_lock_shared({LOCK})",
}
# Without the timeouts, a server that vanishes holds a connection for a quarter of an hour.
DEFAULTS = {
    "fallback_application_name": "sentinel",
    "connect_timeout": "10",
    "keepalives_idle": "15",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "30000",
}
PROBE_SECONDS = 5
"""For `SELECT 1`. A scrape that waits for the verdict still ends within Prometheus's ten."""
LONGEST_SILENCE_SECONDS = 4 * LONGEST_WAIT_SECONDS
"""For any statement but a migration's: time to wait for a lock, and then to work."""
# Each check stores a baseline, and the server's usual compression is several times slower.
_PREFER_LZ4 = """
    SELECT set_config(name, 'lz4', false) FROM pg_settings
    WHERE name = 'default_toast_compression' AND 'lz4' = ANY(enumvals)
"""
_IS_READ_ONLY = """
    SELECT pg_is_in_recovery() OR current_setting('default_transaction_read_only')::bool
        OR NOT coalesce(has_table_privilege(to_regclass('sources'), 'UPDATE'), true)
"""
# Anything else would have libpq take a part of the password for a host, and quote it in errors.
UNAMBIGUOUS = re.compile(r"postgres(ql)?://([^@/?]*@)?[^@]*")


class Postgres:
    """The backend for a server, where writers take turns under one advisory lock."""

    def __init__(self, url: str) -> None:
        self.options = _parse(url)
        host, port, name = (
            self.options.get(key) or os.environ.get(variable, "")
            for key, variable in (("host", "PGHOST"), ("port", "PGPORT"), ("dbname", "PGDATABASE"))
        )
        self.place = f"postgresql://{host}{f':{port}' if port else ''}/{name}"
        self._is_silent = False
        self._longest_silence: float = LONGEST_SILENCE_SECONDS
        self._prober: BoundedConnection | None = None
        self.engine = create_engine(
            "postgresql+psycopg://",
            creator=self._connect,
            use_native_hstore=False,
            hide_parameters=True,
            max_overflow=-1,
        )

    def close(self) -> None:
        self.engine.dispose()
        if self._prober:
            self._prober.close()

    def require_available(self) -> None:
        if self._is_silent:
            raise StoreError(f"{self.place}: {NoAnswer()}.")

    def probe(self) -> None:
        """On a connection of its own, since all the others may be waiting."""
        try:
            if self._prober is None or self._prober.closed:
                self._prober = self._open(lambda: PROBE_SECONDS)
            self._prober.execute("SELECT 1")
            self._is_silent = False
        except psycopg.Error as error:
            # Any other error is quick, and each transaction meets it by itself.
            self._is_silent = isinstance(error, NoAnswer | psycopg.errors.ConnectionTimeout)
        self.require_available()

    def is_read_only(self, db: Connection) -> bool:
        return bool(db.exec_driver_sql(_IS_READ_ONLY).scalar())

    def begin(self, db: Connection, access: Access) -> None:
        db.exec_driver_sql(BEGIN[access])

    def prepare(self, db: Connection, *, upgrade: bool) -> None:
        if not upgrade:
            return
        encoding = db.exec_driver_sql("SHOW server_encoding").scalar()
        if encoding not in ("UTF8", "SQL_ASCII"):
            raise StoreError(
                f"{self.place}: its encoding is {encoding}, which cannot hold every page's text. "
                "Create it with `createdb --encoding=UTF8 --template=template0`."
            )
        self.begin(db, "write")
        self._longest_silence = math.inf
        migrations.upgrade(db)
        db.commit()
        self._longest_silence = LONGEST_SILENCE_SECONDS

    def optimize(self, db: Connection) -> None:
        """Autovacuum does this."""

    def explain(self, error: BaseException | None) -> str:
        # The server's details quote rows and statements.
        primary = error.diag.message_primary if isinstance(error, psycopg.Error) else None
        return " ".join((primary or str(error)).split())

    def _connect(self) -> psycopg.Connection[Any]:
        if self._is_silent:
            raise NoAnswer
        connection = self._open(lambda: 0 if self._is_silent else self._longest_silence)
        connection.execute(_PREFER_LZ4)
        return connection

    def _open(self, longest_silence: Callable[[], float]) -> BoundedConnection:
        connection = BoundedConnection.connect(autocommit=True, **self.options)
        connection.longest_silence = longest_silence
        connection.adapters.register_dumper(str, _TextDumper)
        return connection


class _TextDumper(StrDumperUnknown):
    """PostgreSQL refuses NUL. JSON columns escape it, so only a header or a search can hold one."""

    def dump(self, obj: str) -> bytes:
        return obj.replace("\0", "\ufffd").encode(errors="replace")


def _parse(url: str) -> dict[str, Any]:
    try:
        options = conninfo_to_dict(url) if UNAMBIGUOUS.fullmatch(url) else None
    except (psycopg.Error, ValueError):
        # Its message quotes the address.
        options = None
    if options is None or not re.fullmatch("[0-9,]*", str(options.get("port", ""))):
        raise StoreError(
            "`database` is no PostgreSQL address, or has an unknown option. Write "
            '"postgresql://USER:${PASSWORD}@HOST:5432/NAME". In a password that is written out, '
            "put %40 for @, %2F for /, %3F for ?, %25 for % and %20 for a space."
        )
    return DEFAULTS | options | {"client_encoding": "utf8"}
