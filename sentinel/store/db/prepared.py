"""Statements that every check runs. On SQLite they go straight to the driver.

There, SQLAlchemy's work around a statement takes several times as long as the statement.
"""

import sqlite3
from collections.abc import Callable, Mapping, Sequence
from typing import Any, cast

from sqlalchemy import Connection, Delete, Dialect, Insert, Select, Update
from sqlalchemy.exc import DBAPIError

Statement = Select[*tuple[Any, ...]] | Insert | Update | Delete
Values = Mapping[str, Any]
Converter = Callable[[Any], Any] | None


class Prepared:
    """Its SQL must not depend on its values, as that of `in_` does."""

    def __init__(self, statement: Statement) -> None:
        self._statement = statement
        self._compiled: dict[tuple[str, ...], _Compiled] = {}

    def run(self, db: Connection, **values: Any) -> int:
        """How many rows it changed."""
        return self.run_each(db, [values])

    def run_each(self, db: Connection, rows: Sequence[Values]) -> int:
        """Each of `rows` has the same keys."""
        if not rows:
            return 0
        if db.dialect.name != "sqlite":
            return db.execute(self._statement, rows).rowcount
        compiled = self._for(db, rows[0])
        try:
            return _driver(db).executemany(compiled.sql, map(compiled.bind, rows)).rowcount
        except sqlite3.Error as error:
            raise DBAPIError(compiled.sql, None, error) from error

    def rows(self, db: Connection, **values: Any) -> Sequence[Sequence[Any]]:
        if db.dialect.name != "sqlite":
            return db.execute(self._statement, values).all()
        compiled = self._for(db, values)
        return compiled.read(on_driver(db, compiled.sql, compiled.bind(values)))

    def scalar(self, db: Connection, **values: Any) -> Any:
        """None without a row."""
        rows = self.rows(db, **values)
        return rows[0][0] if rows else None

    def _for(self, db: Connection, values: Values) -> "_Compiled":
        keys = tuple(values)
        if keys not in self._compiled:
            self._compiled[keys] = _Compiled(self._statement, db.dialect, keys)
        return self._compiled[keys]


class _Compiled:
    def __init__(self, statement: Statement, dialect: Dialect, keys: Sequence[str]) -> None:
        compiled = statement.compile(dialect=dialect, column_keys=list(keys))
        self.sql = compiled.string
        binds = [(name, compiled.binds[name]) for name in compiled.positiontup or ()]
        self._constants = {name: bind.value for name, bind in binds if not bind.required}
        self._writers: list[tuple[str, Converter]] = [
            (name, bind.type.dialect_impl(dialect).bind_processor(dialect)) for name, bind in binds
        ]
        self._readers: list[Converter] = [
            column.type.dialect_impl(dialect).result_processor(dialect, None)
            for column in statement.exported_columns
        ]

    def bind(self, values: Values) -> list[Any]:
        given = {**self._constants, **values}
        return [write(given[name]) if write else given[name] for name, write in self._writers]

    def read(self, rows: list[Any]) -> list[Any]:
        if not any(self._readers):
            return rows
        return [
            [read(value) if read else value for read, value in zip(self._readers, row, strict=True)]
            for row in rows
        ]


def on_driver(db: Connection, sql: str, values: Sequence[Any] = ()) -> list[Any]:
    """The rows of one statement on SQLite."""
    try:
        return _driver(db).execute(sql, values).fetchall()
    except sqlite3.Error as error:
        raise DBAPIError(sql, None, error) from error


def _driver(db: Connection) -> sqlite3.Connection:
    return cast(sqlite3.Connection, db.connection.dbapi_connection)
