"""From the bytes of a config file to a Config, or to every reason why not."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import webencodings
from pydantic import BaseModel, ValidationError

from sentinel.config.env_vars import MissingVariable
from sentinel.config.operations import Channel, Operations, Retention, fill_in_url
from sentinel.config.settings import Config, ConfigError, ProcessSettings, Source
from sentinel.errors import WrapperError
from sentinel.extract import parse_wrapper
from sentinel.extract.wrapper_syntax import unknown_key
from sentinel.files.examples import read_examples
from sentinel.files.text import FileError, FileReader
from sentinel.model import Wrapper

S = TypeVar("S", bound=BaseModel)

TOP_KEYS = (
    "database",
    "listen",
    "allow_private_sources",
    "allowed_hosts",
    *ProcessSettings.model_fields,
    *Operations.model_fields,
    "defaults",
    "sources",
)
WRAPPER_KEYS = ("item", "fields")
DERIVED = ("wrapper", "trusted", "public_only")
SOURCE_KEYS = (
    *(k for k in Source.model_fields if k not in DERIVED),
    *WRAPPER_KEYS,
    "examples_file",
)
# A source that has one key of a group inherits none of the others.
ALTERNATIVES = (
    {"every", "cron"},
    {"post_form", "post_json"},
    {"next", "page_url"},
    {"examples", "examples_file"},
)
HOST_NAME = re.compile(r"[\w.-]+|\[[0-9a-f:.]+\]", re.ASCII)
LISTEN = re.compile(r"(?:\[([0-9a-fA-F:.]+)\]|([\w.-]+)):([0-9]{1,5})")
LISTEN_ON = "127.0.0.1:8470"
MOST_PROBLEMS_SHOWN = 20
SYNTAX_HINTS = {
    "[“”„‘’]": 'Replace the curly quotes with straight ones (").',
    "[\u00a0\u200b\u3000\ufeff]": "The line has an invisible or non-breaking space: type it again.",
    r"\\": "Put text with a backslash in single quotes.",
    r"^\s*\[sources\]": "Start each source with [[sources]].",
    r"""=\s*[^\s"'\[{]""": "Put text in quotes.",
}
EXPECTED = {
    "bool_type": "must be true or false, without quotes.",
    "int_type": "must be a whole number, without quotes.",
    "float_type": "must be a number, without quotes.",
    "string_type": "must be text in quotes.",
    "dict_type": 'must be a table, as in { Accept-Language = "en" }.',
    "tuple_type": 'must be a list, as in ["docket"].',
    "byte_size": 'must be a size, such as "10MB".',
    "byte_size_unit": 'must be a size, such as "10MB".',
    "model_type": "must be a table, in { braces }.",
    "path_type": "must be a file's path in quotes.",
    "extra_forbidden": "is an unknown key. Remove it.",
    "too_short": "is empty.",
    "missing": "is missing. Add it.",
}


def load_config(path: Path) -> Config:
    if not path.exists():
        raise ConfigError(
            f"{path}: there is no such file. Run `sentinel init` to write one, or name yours "
            "with --config."
        )
    return parse_config(read_toml_text(path), path)


def parse_config(text: str, path: Path) -> Config:
    """`path` names the file in errors, and the default database lies beside it."""
    data = _parse_toml(text, path)
    try:
        _refuse_unknown(data, TOP_KEYS)
        database, listen = _database(data, path), listen_address(data.get("listen", LISTEN_ON))
        defaults, tables = _defaults(data), _source_tables(data)
        allow_private, hosts = _allow_private(data), _allowed_hosts(data)
        machine, operations = _machine(data, path), _operations(data)
    except ValidationError as error:
        raise ConfigError("\n".join(f"{path}: {why}" for _, why in explain(error))) from error
    except ValueError as error:
        raise ConfigError(f"{path}: {error}") from error
    sources: dict[str, Source] = {}
    problems: list[str] = []
    for number, table in enumerate(tables, 1):
        name = table.get("name")
        place = f'source "{name}"' if isinstance(name, str) else f"source number {number}"
        try:
            source = build_source(table, defaults, path)
        except ValidationError as error:
            for key, problem in explain(error):
                inherited = key in defaults and key not in table
                problems.append(f"{'[defaults]' if inherited else place}: {problem}")
        except (ValueError, WrapperError) as error:
            problems.append(f"{place}: {error}")
        else:
            if sources.setdefault(source.name, source) is not source:
                problems.append(f"{place}: an earlier source has this `name`. Rename one of them.")
    if problems:
        shown = list(dict.fromkeys(problems))[:MOST_PROBLEMS_SHOWN]
        raise ConfigError("\n".join(f"{path}: {problem}" for problem in shown))
    return Config(
        path, database, listen, sources, defaults, allow_private, hosts, machine, operations
    )


def read_wrapper(path: Path) -> Wrapper:
    """Takes a source's `item` and `fields`, or the output of `sentinel wrappers show`."""
    data = _parse_toml(read_toml_text(path), path)
    if isinstance(data.get("sources"), dict):
        data |= data.pop("sources")
    try:
        return parse_wrapper(data)
    except WrapperError as error:
        raise WrapperError(f"{path}: {error}") from error


def read_toml_text(path: Path) -> str:
    """The text of a TOML file as any editor saves it, with plain line ends."""
    try:
        text: str = webencodings.decode(path.read_bytes(), "utf-8", "strict")[0]
    except OSError as error:
        raise ConfigError(f"{path}: cannot be read: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ConfigError(f"{path}: line {line} is not UTF-8. Save the file as UTF-8.") from error
    if "\0" in text:
        raise ConfigError(f"{path}: has NUL bytes, as UTF-16 does. Save the file as UTF-8.")
    return re.sub(r"\r+\n?", "\n", text)


def _parse_toml(text: str, path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        found = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(found[1]) - 1 if found else -1]
        hints = (hint for pattern, hint in SYNTAX_HINTS.items() if re.search(pattern, line))
        raise ConfigError(f"{path}: not valid TOML: {error}. {next(hints, '')}".strip()) from error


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
    return f"sqlite:///{_beside(path, file)}"


def listen_address(written: object) -> tuple[str, int]:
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


def _machine(data: Mapping[str, Any], path: Path) -> ProcessSettings:
    written = {key: data[key] for key in ProcessSettings.model_fields if key in data}
    # A bare name is looked up on PATH.
    if isinstance(program := written.get("chromium"), str) and Path(program).name != program:
        written["chromium"] = str(_beside(path, program))
    return ProcessSettings.model_validate(written)


def _operations(data: Mapping[str, Any]) -> Operations:
    tables, retention = data.get("notify", []), data.get("retention", {})
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise ValueError("`notify` must be a list of tables. Start each with [[notify]].")
    if not isinstance(retention, dict):
        raise ValueError("`retention` must be a table. Start it with [retention].")
    channels: dict[str, Channel] = {}
    for number, table in enumerate(tables, 1):
        name = table.get("name")
        place = f'channel "{name}"' if isinstance(name, str) else f"channel number {number}"
        channel = _section(Channel, table, place)
        if channels.setdefault(channel.name, channel) is not channel:
            raise ValueError(f"{place}: an earlier channel has this `name`. Rename one of them.")
    return Operations(
        notify=tuple(channels.values()),
        retention=_section(Retention, retention, "[retention]"),
        **{key: data[key] for key in ("public_url",) if key in data},
    )


def _section(kind: type[S], table: Mapping[str, Any], place: str) -> S:
    try:
        _refuse_unknown(table, tuple(kind.model_fields), may_be_a_source_key=False)
        return kind.model_validate(table)
    except ValidationError as error:
        raise ValueError(f"{place}: {' '.join(why for _, why in explain(error))}") from None
    except ValueError as error:
        raise ValueError(f"{place}: {error}") from None


def _beside(config: Path, file: str) -> Path:
    return config.absolute().parent / Path(file).expanduser()


def _defaults(data: Mapping[str, Any]) -> dict[str, Any]:
    defaults = data.get("defaults", {})
    if not isinstance(defaults, dict):
        raise ValueError("`defaults` must be a table. Start it with [defaults].")
    if "name" in defaults:
        raise ValueError("[defaults]: `name` has no default. Is a [[sources]] line missing?")
    try:
        _refuse_unknown(defaults, SOURCE_KEYS)
    except ValueError as error:
        raise ValueError(f"[defaults]: {error}") from error
    return defaults


def _source_tables(data: Mapping[str, Any]) -> list[dict[str, Any]]:
    tables = data.get("sources", [])
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise ValueError("`sources` must be a list of tables. Start each with [[sources]].")
    return tables


def build_source(
    table: dict[str, Any],
    defaults: Mapping[str, Any],
    path: Path,
    marks: Mapping[str, bool] | None = None,
) -> Source:
    """`path` is the config file's. `marks` are the settings that nobody can write."""
    _refuse_unknown(table, SOURCE_KEYS)
    replaced = {key for group in ALTERNATIVES if group & table.keys() for key in group}
    if table.get("render") is False:
        replaced.add("wait_for")
    settings = {key: value for key, value in defaults.items() if key not in replaced} | table
    if isinstance(settings.get("ca_file"), str):
        settings["ca_file"] = _beside(path, settings["ca_file"])
    if "examples_file" in settings:
        if "examples" in settings:
            raise ValueError("it has both `examples` and `examples_file`. Keep one.")
        settings["examples"] = _examples_in(settings.pop("examples_file"), path)
    if isinstance(defaults.get("headers"), dict) and isinstance(table.get("headers"), dict):
        own = {name.lower() for name in table["headers"]}
        shared = {k: v for k, v in defaults["headers"].items() if k.lower() not in own}
        settings["headers"] = shared | table["headers"]
    if written := {key: settings.pop(key) for key in WRAPPER_KEYS if key in settings}:
        try:
            settings["wrapper"] = parse_wrapper(written | {"next": settings.get("next")})
        except WrapperError as error:
            raise WrapperError(f"{error}{_misplaced_setting_hint(written, error)}") from error
    return Source.model_validate({**settings, **(marks or {})})


def _examples_in(file: object, config: Path) -> list[dict[str, str]]:
    if not isinstance(file, str):
        raise ValueError(f"`examples_file` {EXPECTED['path_type']}")
    try:
        rows = read_examples(_beside(config, file), FileReader(note=lambda _: None))
    except FileError as error:
        raise ValueError(f"`examples_file`: {error}") from error
    return [{name: value or "" for name, value in row.items()} for row in rows]


def _misplaced_setting_hint(written: Mapping[str, Any], error: WrapperError) -> str:
    """TOML reads every key below [sources.fields] as a field."""
    fields = written.get("fields")
    for key in fields if isinstance(fields, dict) else ():
        blamed = f"`fields.{key}`" in str(error) or f"`{key}` is missing" in str(error)
        if blamed and key in SOURCE_KEYS and key not in ("name", "url"):
            return f" If `{key}` is meant as a setting, move it above [sources.fields]."
    return ""


def _refuse_unknown(
    table: Mapping[str, Any], known: tuple[str, ...], *, may_be_a_source_key: bool = True
) -> None:
    """Raises ValueError, which says where a misplaced key belongs."""
    misplaced = SOURCE_KEYS if may_be_a_source_key else ()
    hints = dict.fromkeys(misplaced, "Move it below [defaults] or [[sources]].")
    hints |= dict.fromkeys(TOP_KEYS, "Move it to the top of the file, above every [table].")
    if problem := unknown_key(table, known, hints):
        raise ValueError(problem)


def explain(error: ValidationError) -> Iterable[tuple[str, str]]:
    """Each problem's key, and a sentence about it. Never pydantic's own, which quotes secrets."""
    for detail in error.errors():
        path = [part for part in detail["loc"] if isinstance(part, str) and "[" not in part]
        if detail["type"] == "value_error":
            problem = str(detail["ctx"]["error"])
        else:
            problem = EXPECTED.get(detail["type"], f"{detail['msg'].removeprefix('Input ')}.")
        yield (path[0], f"`{'.'.join(path)}` {problem}") if path else ("", problem)
