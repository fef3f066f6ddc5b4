"""A wrapper as TOML, to paste into a source."""

from collections.abc import Mapping
from typing import Any

import tomlkit

from sentinel.extract import parse_wrapper
from sentinel.extract.syntax.paths import LAST_ATTRIBUTE, short_for
from sentinel.model import Field, Format, Wrapper


def wrapper_toml(wrapper: Wrapper) -> str:
    written = wrapper.to_dict() | {"fields": None}
    lines = [f"{key} = {toml_value(value)}" for key, value in written.items() if value]
    lines.append("[sources.fields]")
    for name, spec in wrapper.fields.items():
        lines.append(f"{toml_key(name)} = {toml_value(written_field(spec, wrapper.format))}")
    return "\n".join(lines) + "\n"


def written_field(spec: Field, form: Format, before: object = None) -> str | dict[str, Any]:
    """A field as the config writes it: in the manner of what stood `before`, or else short."""
    keys = spec.to_dict()
    if spec.attr and LAST_ATTRIBUTE.fullmatch(spec.path or ""):
        del keys["attr"]
    if isinstance(before, Mapping):
        return {
            key: keys.get(key, v) for key, v in before.items() if key in keys or v is False
        } | keys
    if isinstance(before, str) and "::attr" in before and keys.keys() == {"css", "attr"}:
        return f"{spec.css}::attr({spec.attr})"
    short = next(iter(keys.values()), None)
    return short if isinstance(short, str) and list(keys) == [short_for(short, form)] else keys


def toml_key(name: str) -> str:
    return tomlkit.key(name).as_string() if name.isprintable() else toml_value(name)


def toml_value(value: object) -> str:
    """On one line. Raises ValueError."""
    if isinstance(value, Mapping):
        pairs = ", ".join(f"{toml_key(key)} = {toml_value(each)}" for key, each in value.items())
        return f"{{ {pairs} }}" if value else "{}"
    if isinstance(value, list):
        return f"[{', '.join(map(toml_value, value))}]"
    if value is None:
        raise ValueError("it has a null, which TOML has not.")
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
