"""Puts a source's row in a state that would take a test long to reach."""

from sqlalchemy import update

from sentinel.store.schema import SOURCES


def set_columns(db, source_id, **columns):
    db.execute(update(SOURCES).where(SOURCES.c.id == source_id), columns)
