"""Notices that the clock has stepped back, and brings the store's times in line with it."""

import time
from datetime import timedelta

import structlog
from sqlalchemy import Connection

from sentinel.service.leases import LEASE_TIME
from sentinel.service.workspace import Workspace, now
from sentinel.store import clock

log = structlog.get_logger()


class ClockWatch:
    """Compares the clock with the monotonic one, and at first with the store's newest times."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._is_new = True
        self._wall, self._monotonic = now(), time.monotonic()

    async def follow(self) -> None:
        """After a store error, the next call sees the same step."""
        wall, monotonic = now(), time.monotonic()
        elapsed = timedelta(seconds=monotonic - self._monotonic)
        step = self._wall + elapsed - wall
        if step > clock.LEAST_STEP or (self._is_new and await self._store_is_ahead()):
            await self._workspace.write(self._move_back, step)
        self._wall, self._monotonic, self._is_new = wall, monotonic, False

    async def _store_is_ahead(self) -> bool:
        return (
            await self._workspace.read(lambda db: clock.lead(db, now(), LEASE_TIME))
            > clock.LEAST_STEP
        )

    def _move_back(self, db: Connection, seen: timedelta) -> None:
        moment, step = now(), clock.lead(db, now(), LEASE_TIME)
        last_look = moment - timedelta(seconds=time.monotonic() - self._monotonic)
        # Another process may have seen the same step, and it must count once.
        if not clock.was_moved_since(db, last_look, moment):
            step = max(step, seen)
        if step > clock.LEAST_STEP:
            clock.move_back(db, step, moment)
            log.warning("clock.stepped_back", seconds=round(step.total_seconds()))
