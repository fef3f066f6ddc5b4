"""The files of one config: the main one, and those that its `include` names."""

import glob
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sentinel.config.problems import TOP_KEYS
from sentinel.config.settings import ConfigError
from sentinel.config.source_table import beside
from sentinel.config.toml.reader import parse_toml
from sentinel.extract.syntax.wrappers import unknown_key

INCLUDED_KEYS = ("presets", "sources")
PATH_KEYS = ("ca_file", "examples_file", "urls_file")
WILDCARD = re.compile(r"[*?[]")


@dataclass(frozen=True)
class Table:
    """The settings of a source, of a preset or of [defaults], and where they are written."""

    file: Path
    place: tuple[str | int, ...]
    """The keys that lead to it, such as ("sources", 3)."""
    written: dict[str, Any]

    @property
    def label(self) -> str:
        """What names it in an error."""
        if self.place[0] != "sources":
            return f"{self.file}: [{'.'.join(map(str, self.place))}]"
        if isinstance(name := self.written.get("name"), str):
            return f'{self.file}: source "{name}"'
        return f"{self.file}: source number {int(self.place[1]) + 1}"


@dataclass(frozen=True)
class Tables:
    """The presets and the sources of all files, in the order in which they are read."""

    presets: Mapping[str, Table]
    sources: Sequence[Table]
    empty: tuple[str, ...] = ()
    """The patterns that match no file, and the included files that have no key."""

    def layers_of(self, source: Table, defaults: Table) -> list[Table]:
        """The tables that a source's settings come from. The first that has a key gives it."""
        name = source.written.get("preset", defaults.written.get("preset"))
        preset = self.presets.get(name) if isinstance(name, str) else None
        return [source, preset, defaults] if preset else [source, defaults]


def read_tables(main: Mapping[str, Any], path: Path, read: Callable[[Path], str]) -> Tables:
    """`main` is the parsed file at `path`, and `read` gives another's text. Raises ConfigError."""
    presets: dict[str, Table] = {}
    sources: list[Table] = []
    patterns = patterns_in(main, path)
    empty = [each for each in patterns if not any(_matches(each, path))]
    for file in (path, *included_files(patterns, path)):
        data = main if file == path else _included(file, read(file), path)
        if not data and file != path:
            empty.append(str(file))
        listed, named = data.get("sources", []), data.get("presets", {})
        if not isinstance(listed, list) or not all(isinstance(each, dict) for each in listed):
            raise ConfigError(
                f"{file}: `sources` must be a list of tables. Start each with [[sources]]."
            )
        if not isinstance(named, dict) or not all(isinstance(t, dict) for t in named.values()):
            raise ConfigError(f"{file}: a preset needs a name. Start each with [presets.NAME].")
        if file != path:
            _anchor_paths([*listed, *named.values()], file)
        sources += (Table(file, ("sources", n), table) for n, table in enumerate(listed))
        for name, written in named.items():
            preset = Table(file, ("presets", name), written)
            if (first := presets.setdefault(name, preset)) is not preset:
                raise ConfigError(f"{preset.label}: {first.file} has it too. Rename one of them.")
    return Tables(presets, sources, tuple(empty))


def patterns_in(main: Mapping[str, Any], path: Path) -> tuple[str, ...]:
    written = main.get("include", [])
    patterns = [written] if isinstance(written, str) else written
    if not isinstance(patterns, list) or not all(
        isinstance(each, str) and each.strip() and each.isprintable() for each in patterns
    ):
        raise ConfigError(f'{path}: `include` must be a list of files, as in ["sources/*.toml"].')
    return tuple(patterns)


def included_files(patterns: Sequence[str], path: Path) -> list[Path]:
    """Each file once: pattern by pattern, and by name within one. Raises ConfigError."""
    files = {path.resolve(): path}
    for pattern in patterns:
        full = Path(pattern).expanduser()
        # A mistyped folder would otherwise pause all its sources without a word.
        fixed = path.parent / next(p for p in (full, *full.parents) if not WILDCARD.search(str(p)))
        if not fixed.exists():
            raise ConfigError(f"{path}: `include` names {fixed}, which does not exist.")
        if fixed.is_dir() and not WILDCARD.search(pattern):
            meant = f"{pattern.rstrip('/')}/*.toml"
            raise ConfigError(f'{path}: `include` names the folder {fixed}. Write "{meant}".')
        for file in _matches(pattern, path):
            files.setdefault(file.resolve(), file)
    return list(files.values())[1:]


def _matches(pattern: str, path: Path) -> Iterator[Path]:
    full = str(Path(pattern).expanduser())
    # Unlike pathlib's, this leaves out hidden files, such as an editor's.
    for found in sorted(glob.glob(full, root_dir=path.parent, recursive=True)):  # noqa: PTH207
        if not (file := path.parent / found).is_dir():
            yield file


def _included(file: Path, text: str, main: Path) -> dict[str, Any]:
    data = parse_toml(text, file)
    hints = dict.fromkeys(TOP_KEYS, f"Only {main.name} can have it.")
    if problem := unknown_key(data, INCLUDED_KEYS, hints):
        raise ConfigError(f"{file}: {problem}")
    return data


def _anchor_paths(tables: Iterable[dict[str, Any]], file: Path) -> None:
    """A relative path starts at the folder of the file that writes it."""
    for table in tables:
        for key in PATH_KEYS:
            if isinstance(table.get(key), str):
                table[key] = str(beside(file, table[key]))
