"""The files of an SQLite database, which can be read-only, or be deleted while they are open."""

import os
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

Identity = tuple[tuple[int, int] | None, ...]


def identity(path: Path) -> Identity:
    """Changes when the database, its log or its index is deleted or replaced."""
    return tuple(_inode(f"{path}{suffix}") for suffix in ("", "-wal", "-shm"))


def is_read_only(path: Path) -> bool:
    """A writer also makes its log in the folder."""
    effective = os.access in os.supports_effective_ids
    return path.exists() and not all(
        os.access(each, os.W_OK, effective_ids=effective) for each in (path, path.parent)
    )


def reading_address(path: Path) -> str:
    """Opens the database without making a file beside it, which its writer could not use."""
    # With no log, no writer is at work.
    return f"{path.absolute().as_uri()}?mode=ro{'' if _inode(f'{path}-wal') else '&immutable=1'}"


def rescue(connection: sqlite3.Connection, path: Path) -> Path | None:
    """Copy a deleted database from a connection that still has it open. None if that fails."""
    copy = path.with_stem(f"{path.stem}-rescued-{datetime.now(UTC):%Y%m%dT%H%M%S}")
    try:
        copy.touch(0o600, exist_ok=False)
    except OSError:
        return None
    try:
        with closing(sqlite3.connect(copy)) as target:
            connection.backup(target)
    except sqlite3.Error:
        copy.unlink()
        return None
    return copy


def _inode(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:
        return None
    return status.st_dev, status.st_ino
