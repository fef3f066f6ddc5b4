"""A config and its store, kept in step."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from difflib import get_close_matches
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from sqlalchemy import Connection

from sentinel.config import Config, Source, untrusted_source
from sentinel.errors import SentinelError
from sentinel.service.cut_config import removal_notice, removed_sources
from sentinel.service.definitions import Definitions
from sentinel.service.remembered_config import load_known_config
from sentinel.service.sync_config import apply_config
from sentinel.store import Store, StoreError
from sentinel.store.queries import outbox, sources
from sentinel.store.queries.overview.selection import is_pattern
from sentinel.store.schema import StoredSource
from sentinel.telemetry import warn

P = ParamSpec("P")
T = TypeVar("T")


class NotFound(SentinelError):
    """A name or a number that stands for nothing."""


class Refusal(SentinelError):
    """An action that cannot be taken as things stand."""


def now() -> datetime:
    return datetime.now(UTC)


class Workspace:
    """A loaded config and its open store. Async code runs its transactions through it."""

    def __init__(self, config: Config, store: Store) -> None:
        self.config = config
        """The file's, with the sources that were made through the API added."""
        self.store = store
        self._definitions = Definitions(config)
        # The event loop never waits for the database, and transactions run in their order.
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="store")

    def close(self) -> None:
        self._thread.shutdown()

    @property
    def file(self) -> Config:
        """The config file's own part of `config`."""
        return self._definitions.file

    def use(self, file: Config, *, apply: bool) -> None:
        """Switch to this config.

        Without `apply` the store stays as it is, even where it differs.
        """
        definitions = Definitions(file)
        with self.store.read() as db:
            config = definitions.joined(db)
            applied = sources.config_digest(db) == config.digest
            is_remembered = sources.receipts(db) == file.receipts
        if apply and not applied and self.store.is_read_only():
            config = self._as_applied(config)
        elif apply and not applied:
            with self.store.write() as db:
                gone = removed_sources(db, file)
                config = definitions.joined(db)
                apply_config(db, config, now())
                outbox.subscribe(db, streams_of(config), now())
            if gone:
                warn("config.sources_removed", removal_notice(file, gone))
        if apply and not is_remembered and not self.store.is_read_only():
            with self.store.write() as db:
                sources.set_receipts(db, file.receipts)
        self.config, self._definitions = config, definitions

    def _as_applied(self, config: Config) -> Config:
        """For a store that can only be read: the config without the sources that it lacks."""
        text = f"{self.store.place} is read-only, so the edits to {config.path} were not applied."
        warn("config.not_applied", text)
        with self.store.read() as db:
            known = sources.settings_digests(db)
        return replace(config, sources=config.sources.only(known.get))

    async def redefine(self, change: Callable[[Connection], None], actor: str) -> None:
        """Change the definitions in the store, and apply them in the same transaction."""

        def run() -> None:
            with self.store.write() as db:
                # Another process has applied a newer file, which this one must not undo.
                if sources.config_digest(db) != self.config.digest:
                    raise Refusal("the config has just changed, so nothing was stored. Try again.")
                change(db)
                config = self._definitions.joined(db)
                apply_config(db, config, now(), actor)
            self.config = config

        await asyncio.wrap_future(self._thread.submit(run))

    async def reload(self) -> None:
        """Apply the file as it is now. A bad one raises, and changes nothing."""
        await self.switch_to(
            await asyncio.to_thread(load_known_config, self.config.path), apply=True
        )

    async def switch_to(self, file: Config, *, apply: bool) -> None:
        await asyncio.wrap_future(self._thread.submit(self.use, file, apply=apply))

    async def read(
        self, query: Callable[Concatenate[Connection, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        return await self._within(self.store.read, lambda db: query(db, *args, **kwargs))

    async def write(
        self, change: Callable[Concatenate[Connection, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        return await self._within(self.store.write, lambda db: change(db, *args, **kwargs))

    async def write_rows(
        self, change: Callable[Concatenate[Connection, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Like `write`, in a transaction that on PostgreSQL locks only the rows that it changes."""
        return await self._within(self.store.write_rows, lambda db: change(db, *args, **kwargs))

    async def autocommit(
        self, query: Callable[Concatenate[Connection, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """For statements that need no transaction around them."""
        return await self._within(self.store.autocommit, lambda db: query(db, *args, **kwargs))

    async def number_changes(self) -> None:
        await asyncio.wrap_future(self._thread.submit(self.store.number_changes))

    async def _within(
        self,
        transaction: Callable[[], AbstractContextManager[Connection]],
        work: Callable[[Connection], T],
    ) -> T:
        def run() -> T:
            with transaction() as db:
                return work(db)

        return await asyncio.wrap_future(self._thread.submit(run))

    def settings_of(self, name: str) -> Source:
        """The settings of a declared source. For any other name, raises with the reason."""
        if settings := self.config.sources.get(name):
            return settings
        with self.store.read() as db:
            source = source_named(db, name)
        if source.definition:
            # Raises with the reason why today's config does not allow it.
            untrusted_source(source.definition, self.config)
        raise Refusal(
            f'source "{name}" is paused, since it was removed. Put it back in '
            f"{self.config.path.name}, or add it again."
        )

    def active_names(
        self, names: Sequence[str] = (), tags: Sequence[str] = (), *, paused_too: bool = False
    ) -> list[str]:
        """Like `chosen`, but each name must be that of a declared source."""
        for name in names:
            if not is_pattern(name):
                self.settings_of(name)
        return self.chosen(names, tags, paused_too=paused_too)

    def chosen(
        self, names: Sequence[str] = (), tags: Sequence[str] = (), *, paused_too: bool = False
    ) -> list[str]:
        """The sources that are named, or all. Unless named in full, paused ones are left out."""
        with self.store.read() as db:
            found = sources_matching(db, names, tags) if names or tags else self.config.sources
            paused = set() if paused_too else sources.paused(db)
        named, declared = set(names), self.config.sources
        return [n for n in found if n in named or (n in declared and n not in paused)]


def open_workspace(config_path: Path) -> AbstractContextManager[Workspace]:
    return workspace_for(load_known_config(config_path), apply=True)


@contextmanager
def workspace_for(config: Config, *, apply: bool) -> Iterator[Workspace]:
    with closing(Store(config.database)) as store, closing(Workspace(config, store)) as workspace:
        workspace.use(config, apply=apply)
        # On a database that is read-only, a command does without the newest events.
        with suppress(StoreError):
            store.number_changes()
        yield workspace


def streams_of(config: Config) -> set[outbox.Key]:
    """Each channel's name, with each stream that it follows."""
    return {
        (channel.name, "changes" if topic == "changes" else "notices")
        for channel in config.operations.notify
        for topic in channel.events
    }


def source_named(db: Connection, name: str) -> StoredSource:
    if name.isprintable() and (source := sources.find(db, name)) and not source.deleted:
        return source
    close = get_close_matches(name, sources.matching(db), 1)
    way_out = f'Did you mean "{close[0]}"?' if close else "`sentinel status` lists them."
    raise NotFound(f'there is no source "{name}". {way_out}')


def sources_matching(db: Connection, names: Sequence[str], tags: Sequence[str]) -> list[str]:
    """The sources with these names or patterns, and all these tags. A typing error is refused."""
    found: list[str] = []
    for name in names:
        if not (is_pattern(name) and name.isprintable()):
            found.append(source_named(db, name).name)
        elif matching := sources.matching(db, [name]):
            found += matching
        else:
            raise NotFound(f'no source matches "{name}". `sentinel status` lists them.')
    if tags:
        tagged = dict.fromkeys(sources.matching(db, tags=tags))
        found = [name for name in found if name in tagged] if names else list(tagged)
        if not found:
            wanted = " and ".join(f'the tag "{tag}"' for tag in tags)
            raise NotFound(f"no {'such ' * bool(names)}source has {wanted}.")
    return list(dict.fromkeys(found))
