"""Loads a config file: a Config, or an error with every problem in it."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from sentinel.config.fetching.env_vars import MissingVariable
from sentinel.config.follow_chain import follow_problems
from sentinel.config.includes import Table, Tables, patterns_in, read_tables
from sentinel.config.operations import Channel, Operations, Retention, fill_in_url
from sentinel.config.problems import (
    EXPECTED,
    SOURCE_KEYS,
    TOP_KEYS,
    explain,
    refuse_unknown_keys,
)
from sentinel.config.settings import Config, ConfigError, ProcessSettings, Source
from sentinel.config.source_list import MOST_UNPACKED, Packer, Remembered, SourceList
from sentinel.config.source_table import beside, build_source
from sentinel.config.toml.reader import parse_toml, read_toml_text
from sentinel.config.toml.writer import wrapper_from_toml
from sentinel.errors import WrapperError
from sentinel.model import Wrapper

S = TypeVar("S", bound=BaseModel)
Recall = Callable[[str], Remembered]
"""Gives what the database with that address remembers. It is asked only for a large config."""

HOST_NAME = re.compile(r"[\w.-]+|\[[0-9a-f:.]+\]", re.ASCII)
LISTEN = re.compile(r"(?:\[([0-9a-fA-F:.]+)\]|([\w.-]+)):([0-9]{1,5})")
LISTEN_ON = "127.0.0.1:8470"
MOST_PROBLEMS_SHOWN = 20
"""About a screen. One mistake can repeat in a thousand sources."""


def load_config(path: Path, recall: Recall | None = None) -> Config:
    """Read and validate a config file. Raises ConfigError."""
    require_file(path)
    return parse_config(read_toml_text(path), path, recall=recall)


def require_file(path: Path) -> None:
    if not path.exists():
        raise ConfigError(
            f"{path}: there is no such file. Run `sentinel init` to write one, or name yours "
            "with --config."
        )


def parse_config(
    text: str,
    path: Path,
    read: Callable[[Path], str] = read_toml_text,
    recall: Recall | None = None,
) -> Config:
    """Validate a config. `path` names it in errors, and the default database lies beside it.

    `read` gives the text of an included file.
    """
    data = parse_toml(text, path)
    try:
        refuse_unknown_keys(data, TOP_KEYS)
        database, listen = _database(data, path), listen_address(data.get("listen", LISTEN_ON))
        defaults = _defaults(data)
        allow_private, hosts = _allow_private(data), _allowed_hosts(data)
        process, operations = _process_settings(data, path), _operations(data)
    except ValidationError as error:
        raise ConfigError("\n".join(f"{path}: {why}" for _, why in explain(error))) from error
    except ValueError as error:
        raise ConfigError(f"{path}: {error}") from error
    tables = read_tables(data, path, read)
    presets = {name: _preset(table) for name, table in tables.presets.items()}
    remembered = None
    if len(tables.sources) > MOST_UNPACKED:
        remembered = recall(database) if recall else Remembered()
    build = partial(build_source, defaults=defaults, presets=presets, path=path)
    packer = Packer(build, (defaults, presets, path.absolute().parent), remembered)
    sources = _sources(tables, Table(path, ("defaults",), defaults), packer)
    layers = (defaults, *presets.values(), *(table.written for table in tables.sources))
    url_files = (layer.get("urls_file") for layer in layers)
    return Config(
        path,
        database,
        listen,
        sources,
        defaults,
        allow_private,
        hosts,
        process,
        operations,
        keys=frozenset(data),
        presets=presets,
        include=patterns_in(data, path),
        empty_includes=tables.empty,
        url_files=tuple(beside(path, file) for file in url_files if isinstance(file, str)),
        receipts=" ".join(packer.receipts),
    )


def read_wrapper(path: Path) -> Wrapper:
    """The wrapper in a TOML file: `item` and `fields`, as `sentinel wrappers show` prints them."""
    data = parse_toml(read_toml_text(path), path)
    try:
        return wrapper_from_toml(data)
    except WrapperError as error:
        raise WrapperError(f"{path}: {error}") from error


def _sources(tables: Tables, defaults: Table, packer: Packer) -> SourceList:
    entries: dict[str, Source | bytes] = {}
    written_in: dict[str, Table] = {}
    problems: list[str] = []
    for table in tables.sources:
        layers = tables.layers_of(table, defaults)
        try:
            entry = packer.entry(table.written, {key for each in layers for key in each.written})
        except ValidationError as error:
            for key, problem in explain(error):
                blamed = next((each for each in layers if key in each.written), table)
                problems.append(f"{blamed.label}: {problem}")
        except (ValueError, WrapperError) as error:
            hints = (f" Its preset is in {each.label}." for each in layers[1:-1])
            problems.append(f"{table.label}: {error}{''.join(hints)}")
        else:
            # A copy: the parser's own would keep the memory of all its tables in use.
            name = table.written["name"].encode().decode()
            entries.setdefault(name, entry)
            if (first := written_in.setdefault(name, table)) is not table:
                where = "" if first.file == table.file else f", in {first.file},"
                problems.append(
                    f"{table.label}: an earlier source{where} has this `name`. Rename one of them."
                )
    sources = packer.list_of(entries)
    problems = problems or [f"{written_in[n].label}: {why}" for n, why in follow_problems(sources)]
    if problems:
        raise ConfigError("\n".join(list(dict.fromkeys(problems))[:MOST_PROBLEMS_SHOWN]))
    return sources


def _preset(table: Table) -> dict[str, Any]:
    if "name" in table.written:
        raise ConfigError(f"{table.label}: a preset has no `name`. Is a [[sources]] line missing?")
    if "preset" in table.written:
        raise ConfigError(f"{table.label}: a preset cannot have a `preset`. Remove it.")
    try:
        refuse_unknown_keys(table.written, SOURCE_KEYS)
    except ValueError as error:
        raise ConfigError(f"{table.label}: {error}") from error
    return table.written


def _database(data: Mapping[str, Any], path: Path) -> str:
    url = data.get("database", "sqlite:///sentinel.db")
    try:
        if isinstance(url, str) and url.startswith(("${", "postgres")):
            url = re.sub(r"^postgres(ql)?(\+\w+)?://", "postgresql://", fill_in_url(url))
    except MissingVariable as error:
        raise ValueError(f"`database`: {error}") from error
    if isinstance(url, str) and url.startswith("postgresql://"):
        return url
    file = url.removeprefix("sqlite:///") if isinstance(url, str) else ""
    if file in (url, "", ":memory:"):
        raise ValueError(
            '`database` must name a file, as in "sqlite:///sentinel.db", or a server, as in '
            '"postgresql://sentinel@localhost/sentinel".'
        )
    return f"sqlite:///{beside(path, file)}"


def listen_address(written: object) -> tuple[str, int]:
    """The host and port of a text such as "127.0.0.1:8470". Raises ValueError."""
    found = LISTEN.fullmatch(str(written))
    if not found or int(found[3]) > 65535:
        raise ValueError('`listen` must be an address and a port, as in "127.0.0.1:8470".')
    return found[1] or found[2], int(found[3])


def _allow_private(data: Mapping[str, Any]) -> bool:
    allowed = data.get("allow_private_sources", False)
    if not isinstance(allowed, bool):
        raise ValueError(f"`allow_private_sources` {EXPECTED['bool_type']}")
    return allowed


def _allowed_hosts(data: Mapping[str, Any]) -> tuple[str, ...]:
    hosts = data.get("allowed_hosts", [])
    if not isinstance(hosts, list) or not all(
        isinstance(host, str) and HOST_NAME.fullmatch(host.lower()) for host in hosts
    ):
        raise ValueError(
            "`allowed_hosts` must be a list of host names with no scheme or port, as in "
            '["sentinel.example.org"].'
        )
    return tuple(host.lower() for host in hosts)


def _process_settings(data: Mapping[str, Any], path: Path) -> ProcessSettings:
    written = {key: data[key] for key in ProcessSettings.model_fields if key in data}
    # A bare name is looked up on PATH.
    if isinstance(program := written.get("chromium"), str) and Path(program).name != program:
        written["chromium"] = str(beside(path, program))
    return ProcessSettings.model_validate(written)


def _operations(data: Mapping[str, Any]) -> Operations:
    channels: dict[str, Channel] = {}
    for place, table in _tables(data, "notify", "channel"):
        channel = _section(Channel, table, place)
        if channels.setdefault(channel.name, channel) is not channel:
            raise ValueError(f"{place}: an earlier channel has this `name`. Rename one of them.")
    return Operations(
        notify=tuple(channels.values()),
        retention=_section(Retention, _table(data, "retention"), "[retention]"),
        **{key: data[key] for key in ("public_url",) if key in data},
    )


def _section(kind: type[S], table: Mapping[str, Any], place: str) -> S:
    try:
        refuse_unknown_keys(table, tuple(kind.model_fields), may_be_a_source_key=False)
        return kind.model_validate(table)
    except ValidationError as error:
        raise ValueError(f"{place}: {' '.join(why for _, why in explain(error))}") from None
    except ValueError as error:
        raise ValueError(f"{place}: {error}") from None


def _defaults(data: Mapping[str, Any]) -> dict[str, Any]:
    defaults = _table(data, "defaults")
    if "name" in defaults:
        raise ValueError("[defaults]: `name` has no default. Is a [[sources]] line missing?")
    try:
        refuse_unknown_keys(defaults, SOURCE_KEYS)
    except ValueError as error:
        raise ValueError(f"[defaults]: {error}") from error
    return defaults


def _table(data: Mapping[str, Any], key: str) -> dict[str, Any]:
    if not isinstance(table := data.get(key, {}), dict):
        raise ValueError(f"`{key}` must be a table. Start it with [{key}].")
    return table


def _tables(data: Mapping[str, Any], key: str, noun: str) -> list[tuple[str, dict[str, Any]]]:
    """Each table of a list, after the words that name it in an error."""
    tables = data.get(key, [])
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise ValueError(f"`{key}` must be a list of tables. Start each with [[{key}]].")
    return [
        (f'{noun} "{t["name"]}"' if isinstance(t.get("name"), str) else f"{noun} number {n}", t)
        for n, t in enumerate(tables, 1)
    ]
