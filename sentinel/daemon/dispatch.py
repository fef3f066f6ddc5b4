"""Gets due sources checked, in a process that is alone with its store."""

from typing import Protocol

import structlog

from sentinel.daemon.periodic import PAUSE_AFTER_CRASH_SECONDS, PeriodicTasks
from sentinel.service.check.checker import Checker
from sentinel.service.leases import LEASE_TIME, Discarded, Overtaken
from sentinel.service.workspace import Workspace, now
from sentinel.store import StoreError
from sentinel.store.queries import sources

PAUSE_AFTER_EDIT_SECONDS = 1
"""Long enough for this process to load the edited config."""

log = structlog.get_logger()


class Dispatcher(Protocol):
    checker: Checker

    async def dispatch(self) -> None:
        """See to it that each due source gets its check."""


class LocalDispatcher:
    def __init__(self, workspace: Workspace, checker: Checker, tasks: PeriodicTasks) -> None:
        self.checker = checker
        self._workspace = workspace
        self._tasks = tasks

    async def dispatch(self) -> None:
        for name in await self._workspace.read(sources.due, now()):
            self._tasks.launch(name, attempt_check, self.checker, self._tasks, name)


async def attempt_check(checker: Checker, tasks: PeriodicTasks, name: str) -> None:
    """Check a source if it is due. After an error it stays due, and a pause stops a loop."""
    try:
        await checker.check_if_due(name)
    except Overtaken as error:
        if isinstance(error, Discarded):
            log.warning("check.discarded", source=name)
        await tasks.pause(PAUSE_AFTER_EDIT_SECONDS)
    except StoreError as error:
        # The page may have been fetched, and a full disk must not make us hammer its site.
        await tasks.wait_for_store(error, LEASE_TIME.total_seconds())
    except Exception:
        log.exception("check.crashed", source=name)
        await tasks.pause(PAUSE_AFTER_CRASH_SECONDS)
