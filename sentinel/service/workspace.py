"""A config and its store, kept in step."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, closing, contextmanager
from datetime import UTC, datetime
from difflib import get_close_matches
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from sqlalchemy import Connection

from sentinel.config import Config, load_config
from sentinel.errors import SentinelError
from sentinel.service.edits import apply_config
from sentinel.store import Store, sources
from sentinel.store.tables import StoredSource

P = ParamSpec("P")
T = TypeVar("T")


class NotFound(SentinelError):
    """A name or a number that stands for nothing."""


class Refusal(SentinelError):
    """An action that cannot be taken as things stand."""


def now() -> datetime:
    return datetime.now(UTC)


class Workspace:
    def __init__(self, config: Config, store: Store) -> None:
        self.config = config
        self.store = store
        # A thread of its own, so that neither the event loop nor slow name lookups wait on it.
        self._thread = ThreadPoolExecutor(1, "store")

    def close(self) -> None:
        self._thread.shutdown()

    def apply(self, config: Config) -> None:
        with self.store.read() as db:
            applied = sources.config_digest(db) == config.digest
        if not applied:
            with self.store.write() as db:
                apply_config(db, config, now())
        self.config = config

    async def reload(self) -> None:
        """Apply the file as it is now. A bad one raises, and changes nothing."""
        config = await asyncio.to_thread(load_config, self.config.path)
        await asyncio.get_running_loop().run_in_executor(self._thread, self.apply, config)

    async def read(
        self, query: Callable[Concatenate[Connection, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        return await self._within(self.store.read, lambda db: query(db, *args, **kwargs))

    async def write(
        self, change: Callable[Concatenate[Connection, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        return await self._within(self.store.write, lambda db: change(db, *args, **kwargs))

    async def _within(
        self,
        transaction: Callable[[], AbstractContextManager[Connection]],
        work: Callable[[Connection], T],
    ) -> T:
        def run() -> T:
            with transaction() as db:
                return work(db)

        return await asyncio.get_running_loop().run_in_executor(self._thread, run)

    def active_names(self, names: Sequence[str] = ()) -> list[str]:
        """`names`, each of which must be in the config; or all that are."""
        for name in names:
            if name not in self.config.sources:
                with self.store.read() as db:
                    source_named(db, name)
                raise Refusal(f'source "{name}" is paused. Put it back in {self.config.path}.')
        return list(dict.fromkeys(names or self.config.sources))


@contextmanager
def open_workspace(config_path: Path) -> Iterator[Workspace]:
    config = load_config(config_path)
    with closing(Store(config.database)) as store, closing(Workspace(config, store)) as workspace:
        workspace.apply(config)
        yield workspace


def source_named(db: Connection, name: str) -> StoredSource:
    if name.isprintable() and (source := sources.find(db, name)):
        return source
    close = get_close_matches(name, sources.settings_digests(db), 1)
    way_out = f'Did you mean "{close[0]}"?' if close else "`sentinel status` lists them."
    raise NotFound(f'there is no source "{name}". {way_out}')
