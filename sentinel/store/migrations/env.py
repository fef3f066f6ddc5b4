"""Alembic runs this, inside the transaction that the store has begun."""

from alembic import context

from sentinel.store.migrations import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
