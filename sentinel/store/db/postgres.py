"""PostgreSQL, through psycopg. The address goes to libpq as written, so all its options work."""

import os
import re
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.types.string import StrDumperUnknown
from sqlalchemy import Connection, create_engine

from sentinel.store import migrations
from sentinel.store.db.backend import LONGEST_WAIT_SECONDS, Access, StoreError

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
        self.engine = create_engine(
            "postgresql+psycopg://",
            creator=self._connect,
            use_native_hstore=False,
            hide_parameters=True,
            max_overflow=-1,
        )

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
        migrations.upgrade(db)
        db.commit()

    def optimize(self, db: Connection) -> None:
        """Autovacuum does this."""

    def explain(self, error: BaseException | None) -> str:
        # The server's details quote rows and statements.
        primary = error.diag.message_primary if isinstance(error, psycopg.Error) else None
        return " ".join((primary or str(error)).split())

    def _connect(self) -> psycopg.Connection[Any]:
        connection = psycopg.connect(autocommit=True, **self.options)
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
