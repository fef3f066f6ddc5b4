"""Reads a TOML file as editors save it, and explains its syntax errors."""

import re
import tomllib
from pathlib import Path
from typing import Any

import webencodings

from sentinel.config.settings import ConfigError

LINE_END = re.compile(r"\r+\n?|\n")
SYNTAX_HINTS = {
    "[“”„‘’]": 'Replace the curly quotes with straight ones (").',
    "[\u00a0\u200b\u3000\ufeff]": "The line has an invisible or non-breaking space: type it again.",
    r"\\": "Put text with a backslash in single quotes.",
    r"^\s*\[sources\]": "Start each source with [[sources]].",
    r"""=\s*[^\s"'\[{]""": "Put text in quotes.",
}


def read_toml_text(path: Path) -> str:
    """The text of a TOML file as any editor saves it, with plain line ends."""
    return LINE_END.sub("\n", as_text(read_toml_bytes(path), path))


def read_toml_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise ConfigError(f"{path}: cannot be read: {error.strerror}.") from error


def as_text(content: bytes, path: Path) -> str:
    try:
        text: str = webencodings.decode(content, "utf-8", "strict")[0]
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ConfigError(f"{path}: line {line} is not UTF-8. Save the file as UTF-8.") from error
    if "\0" in text:
        raise ConfigError(f"{path}: has NUL bytes, as UTF-16 does. Save the file as UTF-8.")
    return text


def parse_toml(text: str, path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        found = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(found[1]) - 1 if found else -1]
        hints = (hint for pattern, hint in SYNTAX_HINTS.items() if re.search(pattern, line))
        raise ConfigError(f"{path}: not valid TOML: {error}. {next(hints, '')}".strip()) from error
