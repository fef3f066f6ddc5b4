"""Backing up and restoring. Neither applies the config to the store, as other commands do."""

from pathlib import Path

from sentinel.config import load_config
from sentinel.service.workspace import Refusal
from sentinel.store import backup


def back_up(config_path: Path, target: Path, *, replace: bool) -> None:
    database = load_config(config_path).database
    if target.exists():
        # Even --force must not hit the live database or the config, after a slip of the hand.
        if not backup.is_backup(target):
            raise Refusal(f"{target}: exists, and is no backup. Choose another name.")
        if not replace:
            raise Refusal(f"{target}: exists. Choose another name, or replace it with --force.")
    backup.back_up(database, target)


def restore(config_path: Path, file: Path) -> int:
    """Fill the config's database from `file`. Returns the number of sources."""
    return backup.restore(file, load_config(config_path).database)
