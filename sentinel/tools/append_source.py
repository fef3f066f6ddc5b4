"""Appends a source to the config file. What the file already holds stays, byte for byte."""

import os
import re
import secrets
import sys
import tomllib
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote, urlsplit

import tomlkit
import webencodings

from sentinel.config import ConfigError, Source, parse_config, read_toml_text, wrapper_toml
from sentinel.config.fetching.today import without_days
from sentinel.config.settings import Request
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
    target = Path(os.path.realpath(path))
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with _locked(target.parent):
            addition, source = _with_source(_text_of(path), path, new, wrapper)
            before = target.read_bytes() if target.exists() else b""
            _replace(target, before + _in_style_of(before, addition))
    except OSError as error:
        raise ConfigError(f"{path}: cannot be written: {error.strerror}.") from error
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
            "Write each as a [[sources]] table."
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


def _in_style_of(before: bytes, addition: str) -> bytes:
    """`addition` in the encoding and with the line ends of the file so far."""
    text, encoding = webencodings.decode(before, "utf-8")
    endings = re.findall(r"\r\n?|\n", text)
    return addition.replace("\n", endings[-1] if endings else "\n").encode(encoding.name)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Two commands at once must not overwrite each other's source."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        # Some network file systems cannot lock.
        with suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _replace(target: Path, content: bytes) -> None:
    old = target.stat() if target.exists() else None
    if old:
        # A rename would succeed even on a file that is meant to be read-only.
        target.open("ab").close()
    draft = target.with_name(f".{target.name}.{secrets.token_hex(4)}")
    try:
        with draft.open("xb") as file:
            if old:
                # Before any content: the file may hold secrets.
                draft.chmod(old.st_mode)
                with suppress(OSError, AttributeError):
                    os.chown(draft, old.st_uid, old.st_gid)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
