"""The tables that only PostgreSQL has. They hold work in progress, and no backup includes them."""

from pathlib import Path

from procrastinate.schema import SchemaManager
from sqlalchemy import Connection, text

from sentinel.store.db.backend import StoreError
from sentinel.store.db.engine import Store

_OURS = """
    CREATE TABLE IF NOT EXISTS queue_migrations (name text PRIMARY KEY);
    CREATE UNLOGGED TABLE IF NOT EXISTS host_turns (
        host text PRIMARY KEY,
        last_request timestamptz NOT NULL,
        open jsonb NOT NULL
    )
"""


def prepare(store: Store) -> None:
    """Create or migrate the queue's tables. Procrastinate does not note its own version."""
    files = sorted(Path(SchemaManager.get_migrations_path()).glob("*.sql"))
    while True:
        # One for each migration: some cannot be used before they are committed.
        with store.write() as db:
            _run_script(db, _OURS)
            applied = set(db.scalars(text("SELECT name FROM queue_migrations")))
            if applied - {file.name for file in files}:
                raise StoreError(
                    f"{store.place}: its queue was set up by a newer Procrastinate, and is left "
                    "untouched. Upgrade this installation."
                )
            missing = [file for file in files if file.name not in applied]
            if not missing:
                return
            _run_script(
                db, missing[0].read_text("utf-8") if applied else SchemaManager.get_schema()
            )
            done = [{"name": file.name} for file in (missing[:1] if applied else missing)]
            db.execute(text("INSERT INTO queue_migrations VALUES (:name)"), done)


def _run_script(db: Connection, script: str) -> None:
    db.exec_driver_sql(script, execution_options={"no_parameters": True})
