"""Applies [retention], in transactions so short that checks go on between them."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable
from typing import TypeVar

from sqlalchemy import Connection

from sentinel.service.workspace import Workspace, now
from sentinel.store import retention

T = TypeVar("T")


async def prune(workspace: Workspace) -> dict[str, int]:
    """Delete the history that is not to be kept. Returns how many of each thing went."""
    limits = workspace.config.operations.retention
    history, feed = now() - limits.history, now() - limits.changes
    deleted = Counter(checks=0, snapshots=0, reviews=0, changes=0)

    async def step(change: Callable[..., T], *args: object) -> T:
        def timed(db: Connection) -> tuple[T, float]:
            started = time.monotonic()
            return change(db, *args), time.monotonic() - started

        result, seconds = await workspace.write(timed)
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
                retention.trim_source, source, limits.checks, limits.snapshots, history
            )
            deleted.update(counts)
    while count := await step(retention.trim_reviews, history):
        deleted["reviews"] += count
    while count := await step(retention.trim_changes, feed):
        deleted["changes"] += count
    await step(retention.trim_notices)
    return dict(deleted)
