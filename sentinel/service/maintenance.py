"""Pruning, backups and restores. The last two do not apply the config to the store."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from sqlalchemy import Connection

from sentinel.config import load_config
from sentinel.service.workspace import Refusal, Workspace, now
from sentinel.store import backup, retention
from sentinel.store.queries import outbox, template_groups
from sentinel.telemetry import warn

T = TypeVar("T")


async def prune(workspace: Workspace) -> dict[str, int]:
    """Delete the history that is not to be kept. Returns how many of each thing went.

    Its transactions are so short that checks go on between them.
    """
    limits = workspace.config.operations.retention
    history, feed = now() - limits.history, now() - limits.changes
    deleted = Counter(checks=0, snapshots=0, reviews=0, changes=0)

    async def step(change: Callable[..., T], *args: object, of_one_source: bool = False) -> T:
        def timed(db: Connection) -> tuple[T, float]:
            started = time.monotonic()
            return change(db, *args), time.monotonic() - started

        result, seconds = await (workspace.write_rows if of_one_source else workspace.write)(timed)
        # SQLite's lock is not fair: without a rest, another process might never get it.
        await asyncio.sleep(seconds)
        return result

    def overgrown() -> list[int]:
        with workspace.store.read() as db:
            return retention.overgrown(db, limits.checks, limits.snapshots)

    # It counts every check, so it stays off the thread that checks use.
    for source in await asyncio.to_thread(overgrown):
        finished = False
        while not finished:
            counts, finished = await step(
                retention.trim_source,
                source,
                limits.checks,
                limits.snapshots,
                history,
                of_one_source=True,
            )
            deleted.update(counts)
    while count := await step(retention.trim_reviews, history):
        deleted["reviews"] += count
    for channel in await step(outbox.forget_removed, now() - limits.channels):
        warn(
            "notify.forgotten",
            f'channel "{channel}" was removed, and nothing waits for it any more.',
        )
    while count := await step(retention.trim_changes, feed):
        deleted["changes"] += count
    await step(retention.trim_notices)
    await step(retention.trim_refusals, history)
    await step(template_groups.drop_unused_frames)
    return dict(deleted)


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
