"""A source that was made through the API, as a [[sources]] table for a file to take over."""

import re
from typing import Any

from sqlalchemy import Connection

from sentinel.config import Config, wrapper_toml
from sentinel.config.fetching.env_vars import map_texts
from sentinel.config.fetching.request import SECRET_KEYS
from sentinel.config.fetching.today import DAY
from sentinel.config.toml.writer import toml_key, toml_value
from sentinel.extract.syntax.paths import FORMAT_KEYS
from sentinel.service.workspace import Refusal, source_named
from sentinel.store.queries import wrapper_versions

WRAPPER_KEYS = ("item", "next", "fields", *FORMAT_KEYS)


def source_toml(db: Connection, config: Config, name: str) -> str:
    """Its settings as they were given, with the wrapper in use."""
    source = source_named(db, name)
    if source.definition is None:
        raise Refusal(f'source "{name}" was not made through the API or the web UI, or is removed.')
    settings, wrapper = config.sources.get(name), wrapper_versions.in_use(db, source)
    table = {"name": name} | {
        key: map_texts(value, _escaped) if key in SECRET_KEYS else value
        for key, value in source.definition.items()
    }
    is_inherited = (
        settings and settings.wrapper == wrapper and not {"item", "fields"} & table.keys()
    )
    if wrapper is None or is_inherited:
        return _as_table(name, table)
    shared = config.presets.get(source.preset or "", {}).get("fields", {})
    left_out = (f"{toml_key(field)} = false\n" for field in shared if field not in wrapper.fields)
    rest = {key: value for key, value in table.items() if key not in WRAPPER_KEYS}
    return _as_table(name, rest) + wrapper_toml(wrapper) + "".join(left_out)


def _as_table(name: str, table: dict[str, Any]) -> str:
    try:
        lines = [f"{toml_key(key)} = {toml_value(value)}\n" for key, value in table.items()]
    except ValueError as error:
        raise Refusal(f'source "{name}" cannot be written as TOML: {error}') from None
    return "".join(["[[sources]]\n", *lines])


def _escaped(text: str) -> str:
    """What its maker wrote as plain text must not come to name one of the operator's secrets."""

    def plain(start: re.Match[str]) -> str:
        day = DAY.match(text, start.start())
        return start[0] if day and day[2] else start[0].replace("${", "$${")

    return re.sub(r"\$?\$\{", plain, text)
