"""Tells a config file that was emptied or cut short from one that was edited."""

from sqlalchemy import Connection

from sentinel.config import Config, ConfigError
from sentinel.store.queries import outbox, sources

MOST_NAMED = 5
"""Keeps a message to a line or two."""


def removed_sources(db: Connection, file: Config) -> list[str]:
    """The sources that the file no longer declares. Raises if it seems to have been cut short."""
    gone = sorted(sources.declared_in_file(db) - file.sources.keys())
    if gone and file.empty_includes:
        raise ConfigError(
            f"{file.path}: no longer declares {_named(gone)}, and includes "
            f'"{file.empty_includes[0]}", which gives nothing, so it was not applied. If files '
            "were lost or cut short, restore them. If this is meant, take that out of `include`, "
            "or write `sources = []` in such a file."
        )
    if file.sources or "sources" in file.keys:
        return gone
    # Taking the last source out of a file that keeps its settings is an ordinary edit.
    if len(gone) > 1 or (not file.keys and (gone or outbox.has_channels(db))):
        raise ConfigError(
            f"{file.path}: no longer declares {_named(gone) or 'its channels'}, or any source, so "
            "it was not applied. If it was cut short, restore it. If this is meant, write "
            "`sources = []` at its top."
        )
    return gone


def removal_notice(file: Config, gone: list[str]) -> str:
    return f"{file.path} no longer declares {_named(gone)}. Checks stop, and the history is kept."


def _named(names: list[str]) -> str:
    more = f" and {len(names) - MOST_NAMED:,} more" if len(names) > MOST_NAMED else ""
    return ", ".join(f'"{name}"' for name in names[:MOST_NAMED]) + more
