"""Keeps a running process on the current config. A bad file leaves the old one running."""

import structlog

from sentinel.config import Config
from sentinel.errors import SentinelError
from sentinel.service.delivery import require_usable_channels
from sentinel.service.workspace import Workspace
from sentinel.store import StoreError, outbox, sources

log = structlog.get_logger()


class Reloader:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._at_start = _read_at_start_only(workspace.config)
        self._requested = False
        self.problem: str | None = None
        """Why the last attempt failed."""

    def request(self) -> None:
        self._requested = True

    async def follow(self) -> None:
        """Reload on request, and when a command has applied an edited file to the store."""
        workspace = self._workspace
        applied = await workspace.read(sources.config_digest)
        requested, self._requested = self._requested, False
        if not requested and applied == workspace.config.digest:
            return
        try:
            # An edit that the store has already must be followed, or its sources would stall.
            await workspace.reload(require_usable_channels if requested else None)
            await workspace.write(outbox.end_pauses)
        except StoreError:
            self._requested |= requested
            raise
        except SentinelError as error:
            if requested or str(error) != self.problem:
                log.error("config.not_reloaded", error=str(error))
            self.problem = str(error)
            return
        self.problem = None
        log.info("config.reloaded", sources=len(workspace.config.sources))
        current = _read_at_start_only(workspace.config)
        if keys := [key for key, value in current.items() if value != self._at_start[key]]:
            log.warning("config.restart_needed", keys=keys)


def _read_at_start_only(config: Config) -> dict[str, object]:
    return {"database": config.database, "listen": config.listen, **dict(config.machine)}
