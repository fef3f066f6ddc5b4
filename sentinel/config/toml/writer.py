"""A wrapper as TOML, to paste into a source."""

from typing import Any

import tomlkit

from sentinel.extract import parse_wrapper
from sentinel.extract.syntax.paths import short_for
from sentinel.model import Wrapper


def wrapper_toml(wrapper: Wrapper) -> str:
    written = wrapper.to_dict()
    fields = written.pop("fields")
    lines = [f"{key} = {_quoted(value)}" for key, value in written.items() if value]
    lines.append("[sources.fields]")
    for name, spec in fields.items():
        pairs = ", ".join(f"{key} = {_quoted(value)}" for key, value in spec.items())
        table = f"{{ {pairs} }}" if spec else "{}"
        short = next(iter(spec.values()), None)
        is_short = isinstance(short, str) and list(spec) == [short_for(short, wrapper.format)]
        value = _quoted(str(short)) if is_short else table
        lines.append(f"{tomlkit.key(name).as_string()} = {value}")
    return "\n".join(lines) + "\n"


def _quoted(value: str | float | list[Any]) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_quoted, value))}]"
    if not isinstance(value, str):
        return str(value).lower()
    if not value.isprintable():
        # tomlkit writes some control characters in forms that TOML 1.0 does not have.
        signs = (c if c.isprintable() and c not in '"\\' else f"\\U{ord(c):08X}" for c in value)
        return f'"{"".join(signs)}"'
    literal = "'" not in value and ("\\" in value or '"' in value)
    return tomlkit.string(value, literal=literal).as_string()


def wrapper_from_toml(data: dict[str, Any]) -> Wrapper:
    """The wrapper in parsed TOML, as `wrapper_toml` writes it or with a plain [fields] table."""
    if isinstance(data.get("sources"), dict):
        data |= data.pop("sources")
    return parse_wrapper(data)
