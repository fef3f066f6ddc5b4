"""`${NAME}` in a setting stands for an environment variable, and `$${` for a plain `${`."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from sentinel.errors import SentinelError

REFERENCE = re.compile(r"\$\$\{|\$\{([A-Za-z_][A-Za-z0-9_]*)\}")
SECRET_NAME = re.compile(r"auth|cookie|key|pass|pwd|secret|sess|sid\b|token", re.IGNORECASE)
"""Names of headers, cookies and form fields whose values are secret even if written out."""


class MissingVariable(SentinelError):
    """A reference to a variable that this process does not have."""


def variable(name: str) -> str:
    """An environment variable's value. Raises MissingVariable."""
    # A value that was read from a file often keeps its line end.
    if value := os.environ.get(name, "").rstrip("\r\n"):
        return value
    hint = " For the day, write ${today:%Y-%m-%d}." if name.lower() == "today" else ""
    raise MissingVariable(f"The environment variable {name} is not set, or is empty.{hint}")


def expand(value: Any, escape: Callable[[str], str] = str) -> Any:
    """`value` with its references filled in, at any depth."""
    return map_texts(
        value, lambda text: REFERENCE.sub(lambda m: escape(variable(m[1])) if m[1] else "${", text)
    )


def map_texts(value: Any, change: Callable[[str], str]) -> Any:
    """`value` with every text changed, at any depth."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, Mapping):
        return {key: map_texts(inner, change) for key, inner in value.items()}
    return [map_texts(inner, change) for inner in value] if isinstance(value, list) else value


def named_texts(value: Any, name: str = "") -> Iterator[tuple[str, str]]:
    """Every text in `value`, with the key that it stands under."""
    if isinstance(value, str):
        yield name, value
    elif isinstance(value, Mapping):
        for key, inner in value.items():
            yield from named_texts(inner, key)
    elif isinstance(value, list):
        for inner in value:
            yield from named_texts(inner, name)


def names_in(value: Any) -> list[str]:
    """The variables that a setting refers to."""
    found = (name for _, text in named_texts(value) for name in REFERENCE.findall(text))
    return list(dict.fromkeys(filter(None, found)))


def has_broken_reference(value: Any) -> bool:
    return any("${" in REFERENCE.sub("", text) for _, text in named_texts(value))
