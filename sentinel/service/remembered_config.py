"""Loads a config with the help of its store, which spares a large one most of its validation."""

from contextlib import closing
from pathlib import Path

from sentinel.config import Config, load_config
from sentinel.config.source_list import Remembered
from sentinel.store import Store
from sentinel.store.db.sqlite import file_of
from sentinel.store.queries import sources


def load_known_config(path: Path) -> Config:
    """Like `load_config`. Sources that were valid before, and are unedited, are not built yet."""
    return load_config(path, _remembered)


def _remembered(database: str) -> Remembered:
    if (file := file_of(database)) and not file.exists():
        return Remembered()
    with closing(Store(database)) as store, store.read() as db:
        return Remembered(set(sources.receipts(db).split()), sources.settings_digests(db))
