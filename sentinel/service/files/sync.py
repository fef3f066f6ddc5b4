"""Writes the selectors that are in use into the config files."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from difflib import unified_diff
from pathlib import Path

from sqlalchemy import Connection

from sentinel.config import Config, ConfigError, parse_config
from sentinel.config.includes import Table, read_tables
from sentinel.config.toml.editor import TomlText
from sentinel.config.toml.reader import LINE_END, as_text, parse_toml, read_toml_bytes
from sentinel.config.toml.saving import encoded_like, replace_files
from sentinel.model import Wrapper
from sentinel.service.cut_config import removed_sources
from sentinel.service.definitions import Definitions
from sentinel.service.files.placement import Member, write_wrappers
from sentinel.service.sync_config import wrapper_under
from sentinel.service.workspace import Refusal, sources_matching
from sentinel.store import Store, StoreError
from sentinel.store.db.sqlite import file_of
from sentinel.store.queries import sources
from sentinel.store.queries.pages import page_states


class Files:
    """The config files as they were read, and as a sync leaves them."""

    def __init__(self) -> None:
        self._read: dict[Path, bytes] = {}
        self._edited: dict[Path, TomlText] = {}

    def text(self, path: Path) -> str:
        """With any edits, and with plain line ends."""
        return LINE_END.sub("\n", str(self._edited.get(path) or self._as_read(path)))

    def editor(self, path: Path) -> TomlText:
        if path not in self._edited:
            self._edited[path] = TomlText(self._as_read(path))
        return self._edited[path]

    @property
    def changed(self) -> list[Path]:
        return [path for path, text in self._edited.items() if str(text) != self._as_read(path)]

    def difference(self, path: Path) -> Iterator[str]:
        old = LINE_END.split(self._as_read(path))
        return unified_diff(old, self.text(path).split("\n"), str(path), str(path), lineterm="")

    def save(self) -> None:
        for path, content in self._read.items():
            if read_toml_bytes(path) != content:
                raise Refusal(f"{path} has just been edited, so nothing was written. Try again.")
        replace_files({p: encoded_like(self._read[p], str(self._edited[p])) for p in self.changed})

    def _as_read(self, path: Path) -> str:
        if path not in self._read:
            self._read[path] = read_toml_bytes(path)
        return as_text(self._read[path], path)


@dataclass(frozen=True)
class Sync:
    files: Files
    behind: Mapping[str, Wrapper]
    """The sources whose selectors it writes."""
    broken: Sequence[str]
    """Those that wait for a repair, so that no selectors are right for them yet."""
    mixed: Sequence[str]
    """Those with pages that only another version than the current one reads."""


def prepare_sync(path: Path, names: Sequence[str] = (), tags: Sequence[str] = ()) -> Sync:
    """What a sync would write. The store is only read, so the files may be any checkout's."""
    files = Files()
    config = parse_config(files.text(path), path, files.text)
    with closing(_existing_store(config)) as store, store.read() as db:
        # A file that was cut short would otherwise pass as up to date.
        removed_sources(db, config)
        chosen = set(sources_matching(db, names, tags) if names or tags else config.sources)
        in_use = _wrappers_in_use(db, config)
        behind = {name: wrapper for name, wrapper in in_use.items() if name in chosen}
        members = _members(db, config, files, in_use, chosen) if behind else {}
        broken = [name for name in sources.with_break(db) if name in chosen]
        mixed = [name for name in page_states.with_other_versions(db) if name in chosen]
    if behind:
        write_wrappers(list(members.values()), files.editor)
        _verify(files, config, members)
    return Sync(files, behind, broken, mixed)


def sources_behind(config: Config) -> list[str]:
    """Those whose selectors a sync would write. Raises StoreError if the store cannot say."""
    with closing(_existing_store(config, may_upgrade=False)) as store, store.read() as db:
        return list(_wrappers_in_use(db, config))


def _wrappers_in_use(db: Connection, config: Config) -> dict[str, Wrapper]:
    """Those that differ from the files', as they are once the files' last edits are applied."""
    applied, marked = sources.settings_digests(db), sources.with_file_behind(db)
    found = {}
    for name, digest in config.sources.digests():
        may_differ = name in marked or applied.get(name, digest) != digest
        if may_differ and (source := sources.find(db, name)):
            settings = config.sources[name]
            if (wrapper := wrapper_under(db, source, settings)) and wrapper != settings.wrapper:
                found[name] = wrapper
    return found


def _existing_store(config: Config, *, may_upgrade: bool = True) -> Store:
    if (file := file_of(config.database)) and not file.exists():
        raise StoreError(f"{file}: there is no such database, and the repairs are kept there.")
    return Store(config.database, may_upgrade=may_upgrade)


def _members(
    db: Connection,
    config: Config,
    files: Files,
    in_use: Mapping[str, Wrapper],
    chosen: Collection[str],
) -> dict[str, Member]:
    """The sources whose wrappers a sync must get right. One that has never worked just follows."""
    path = config.path
    tables = read_tables(parse_toml(files.text(path), path), path, files.text)
    defaults = Table(path, ("defaults",), dict(config.defaults))
    own = {name: Table(path, (), written) for name, written in sources.definitions(db).items()}
    own |= {table.written["name"]: table for table in tables.sources}
    worked, members = sources.with_published(db), {}
    for name, settings in Definitions(config).joined(db).sources.items():
        wanted = in_use.get(name, settings.wrapper)
        if wanted and (name in worked or name in in_use):
            layers = tables.layers_of(own[name], defaults)
            members[name] = Member(
                layers, settings.wrapper, wanted, settings.trusted and name in chosen
            )
    return members


def _verify(files: Files, before: Config, members: Mapping[str, Member]) -> None:
    """Any other wrapper in the files would count as a person's edit, and be trusted."""
    try:
        after = parse_config(files.text(before.path), before.path, files.text)
    except ConfigError as error:
        raise ConfigError(
            f"nothing was written, since the result is not valid:\n{error}"
        ) from error
    for name, member in members.items():
        if member.may_change and after.sources[name].wrapper != member.wanted:
            raise Refusal(
                f'nothing was written: the wrapper of "{name}" cannot be put together with the '
                f"settings that it shares. Paste the output of `sentinel wrappers show {name}`."
            )
