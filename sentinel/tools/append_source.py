"""Appends a source to the config file. What the file already holds stays, byte for byte."""

import re
import tomllib
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote, urlsplit

import tomlkit

from sentinel.config import ConfigError, Source, parse_config, read_toml_text, wrapper_toml
from sentinel.config.fetching.today import without_days
from sentinel.config.settings import Request
from sentinel.config.toml.reader import as_text, read_toml_bytes
from sentinel.config.toml.saving import encoded_like, locked, replace_files
from sentinel.model import WHOLE_PAGE, Field, Wrapper

LONGEST_NAME = 40
"""Of a name that is made from an address, so that it fits in a table."""


@dataclass(frozen=True)
class NewSource:
    url: str
    name: str | None = None
    """Without one, the address gives one."""
    every: str | None = None
    encoding: str | None = None
    obey_robots: bool | None = None

    @property
    def request(self) -> dict[str, Any]:
        """The request settings that it sets itself."""
        given = {"encoding": self.encoding, "obey_robots": self.obey_robots}
        return {key: value for key, value in given.items() if value is not None}


def request_settings(path: Path, new: NewSource) -> dict[str, Any]:
    """How the source will be fetched. Raises now for whatever would stop `add_source` later."""
    text = _text_of(path)
    parse_config(text, path)
    shared = tomllib.loads(text).get("defaults", {})
    # The fields are not known yet, so a stand-in has those that a default `key` may name.
    key = shared.get("key")
    names = ["text", *map(str, key if isinstance(key, list) else [key or "text"])]
    _with_source(text, path, new, Wrapper(WHOLE_PAGE, dict.fromkeys(names, Field())))
    settings = {k: v for k, v in shared.items() if k in Request.model_fields and k != "url"}
    return settings | new.request


def add_source(path: Path, new: NewSource, wrapper: Wrapper) -> Source:
    """Creates the file if there is none. It is replaced in one step, or not at all."""
    with locked(path):
        addition, source = _with_source(_text_of(path), path, new, wrapper)
        before = read_toml_bytes(path) if path.exists() else b""
        text = as_text(before, path)
        line_end = ["\n", *re.findall(r"\r\n?|\n", text)][-1]
        replace_files({path: encoded_like(before, text + addition.replace("\n", line_end))})
    return source


def _text_of(path: Path) -> str:
    return read_toml_text(path) if path.exists() else ""


def _with_source(text: str, path: Path, new: NewSource, wrapper: Wrapper) -> tuple[str, Source]:
    """The text to append, and the source as the file will then declare it."""
    taken = parse_config(text, path).sources
    name = _free_name(new.url, taken) if new.name is None else new.name
    if name in taken:
        raise ConfigError(f'{path}: already has a source "{name}". Give another --name.')
    settings = {"name": name, "url": new.url.strip(), "every": new.every, **new.request}
    for key, value in settings.items():
        if isinstance(value, str) and not value.isprintable():
            raise ConfigError(f"the {key} holds a control character: {value!r}.")
    written = tomlkit.dumps({key: value for key, value in settings.items() if value is not None})
    gap = "" if not text or text.endswith("\n\n") else "\n" if text.endswith("\n") else "\n\n"
    try:
        tomllib.loads(f"{text}{gap}[[sources]]")
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(
            f"{path}: lists its sources as `sources = [...]`, to which nothing can be appended. "
            "Write each as a [[sources]] table, or remove the line if it lists none."
        ) from error
    addition = f"{gap}[[sources]]\n{written}{wrapper_toml(wrapper)}"
    return addition, parse_config(text + addition, path).sources[name]


def _free_name(url: str, taken: Collection[str]) -> str:
    """The last telling part of the path, or else the host."""
    parts: list[str] = []
    with suppress(ValueError):
        address = urlsplit(without_days(url.strip()))
        steps = [PurePosixPath(unquote(step)).stem for step in address.path.split("/")]
        parts = [(address.hostname or "").removeprefix("www."), *steps]
    words = ["-".join(re.findall(r"\w+", part.lower()))[:LONGEST_NAME] for part in parts]
    telling = [word for word in words if word not in ("", "index") and not word.isdigit()]
    stem = telling[-1] if telling else "source"
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(name for name in names if name not in taken)
