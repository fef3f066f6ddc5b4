"""Keeps a running process on the current config. A bad file leaves the old one running."""

import asyncio
import signal

import structlog

from sentinel.config import Config, ConfigError
from sentinel.config.includes import included_files
from sentinel.errors import SentinelError
from sentinel.service.output.outbox_delivery import require_usable_channels
from sentinel.service.remembered_config import load_known_config
from sentinel.service.workspace import Workspace
from sentinel.store import StoreError
from sentinel.store.db.sqlite import file_of
from sentinel.store.queries import outbox, sources

CONFIG_SECONDS = 1
"""How often to look. It costs one small query."""

log = structlog.get_logger()


class SighupFlag:
    """Notes a SIGHUP. It is made first of all, so that an early one neither kills nor gets lost."""

    def __init__(self) -> None:
        self.pending = False
        signal.signal(signal.SIGHUP, self._note)

    def _note(self, *_: object) -> None:
        self.pending = True


class Reloader:
    """Reloads the config when asked to, or when the store shows that another process has."""

    def __init__(self, workspace: Workspace, sighup: SighupFlag, *, applies: bool) -> None:
        """A daemon `applies` its file to the store. A worker only reads its own."""
        self._workspace = workspace
        self._sighup = sighup
        self._applies = applies
        self._alone = file_of(workspace.config.database) is not None
        self._at_start = _read_at_start_only(workspace.config)
        self._loaded_stamp = _stamp(workspace.config)
        self._loaded_lists = self._seen_lists = _lists_stamp(workspace.config)
        self._last_attempt: object = None
        self._refusal: str | None = None
        self._out_of_step = False

    @property
    def successful(self) -> bool:
        return self._refusal is None and not self._out_of_step

    async def follow(self) -> None:
        """Reload on SIGHUP, for a new `urls_file`, and after another process has."""
        workspace = self._workspace
        applied = await workspace.autocommit(sources.config_digest)
        requested, self._sighup.pending = self._sighup.pending, False
        requested |= self._applies and self._has_new_list()
        if not requested and applied in (None, workspace.config.digest):
            self._out_of_step, self._last_attempt = False, None
            return
        stamp = _stamp(workspace.config)
        if not requested and self._last_attempt == (applied, stamp):
            return
        try:
            await self._reload(stamp, requested=requested)
        except StoreError:
            self._sighup.pending |= requested
            raise
        except SentinelError as error:
            if requested or str(error) != self._refusal:
                log.error("config.not_reloaded", error=str(error))
            self._refusal = str(error)
        else:
            self._refusal = None
            self._report(await workspace.read(sources.config_digest))
        self._last_attempt = None if self.successful else (applied, stamp)

    def _has_new_list(self) -> bool:
        """Whether a `urls_file` has changed and then stood still: half of one removes pages."""
        config, seen = self._workspace.config, self._seen_lists
        self._seen_lists = _lists_stamp(config)
        if self._seen_lists != seen or seen == self._loaded_lists:
            return False
        self._loaded_lists = seen
        if is_edited := _stamp(config) != self._loaded_stamp:
            error = "A `urls_file` has changed, and so has the config. Send SIGHUP to apply both."
            log.warning("config.not_reloaded", error=error)
        return not is_edited

    async def _reload(self, stamp: object, *, requested: bool) -> None:
        workspace = self._workspace
        file = await asyncio.to_thread(load_known_config, workspace.config.path)
        if requested and self._applies:
            # Not otherwise: an edit that the store has already must be followed.
            await asyncio.to_thread(require_usable_channels, file)
        edited_here = stamp != self._loaded_stamp or file.digest != workspace.file.digest
        # On PostgreSQL, two daemons with different files would undo each other's for ever.
        if self._applies and (requested or edited_here or self._alone):
            await workspace.switch_to(file, apply=True)
            await workspace.write(outbox.end_pauses)
        else:
            await workspace.switch_to(file, apply=False)
        self._loaded_stamp = stamp

    def _report(self, applied: str | None) -> None:
        config = self._workspace.config
        self._out_of_step = applied not in (None, config.digest)
        if self._out_of_step:
            error = (
                f"{config.path}: differs from the config that was last applied to the database, so "
                "this process leaves the sources that differ alone. Give every process the same "
                "file, and send SIGHUP to a daemon."
            )
            log.error("config.differs", error=error)
        else:
            log.info("config.reloaded", sources=len(config.sources))
        current = _read_at_start_only(config)
        if keys := [key for key, value in current.items() if value != self._at_start[key]]:
            log.warning("config.restart_needed", keys=keys)


def _read_at_start_only(config: Config) -> dict[str, object]:
    return {"database": config.database, "listen": config.listen, **dict(config.process)}


def _lists_stamp(config: Config) -> object:
    try:
        return [((status := file.stat()).st_mtime_ns, status.st_size) for file in config.url_files]
    except OSError as error:
        return str(error)


def _stamp(config: Config) -> object:
    """Changes when one of its files does, or appears or goes."""
    try:
        files = (config.path, *included_files(config.include, config.path))
        return [(file, (status := file.stat()).st_mtime_ns, status.st_size) for file in files]
    except (OSError, ConfigError) as error:
        return str(error), config.path.exists() and config.path.stat().st_mtime_ns
