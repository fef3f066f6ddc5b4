"""Values from the JSON-LD that a page embeds."""

import html
import json
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from html.entities import html5
from typing import Any

from selectolax.lexbor import LexborNode

from sentinel.extract.text import collapse
from sentinel.model import Field

Json = dict[str, Any]
SCRIPTS = 'script[type^="application/ld+json" i]'
START = re.compile(r"(?:(?<!CDATA)\[\s*)?\{")
AS_WRITTEN: dict[str, Any] = {"strict": False, "parse_float": str, "parse_int": str}
"""Numbers stay as written, so that a price of 9.50 keeps its zero."""
ENTITY = re.compile(r"&(#\d{1,7};|#[xX][\da-fA-F]{1,6};|\w+;)")
DEEPEST_PATH = 4
"""Deeper values describe other things than the page's subject."""


def read(scope: LexborNode) -> list[Json]:
    """The top-level objects of every JSON-LD script under `scope`."""
    objects: list[Json] = []
    for script in scope.css(SCRIPTS):
        for entry in _parsed(script.text()) or ():
            if isinstance(entry, dict):
                objects += [
                    entry,
                    *(o for o in _listed(entry.get("@graph")) if isinstance(o, dict)),
                ]
    return objects


def note_on(name: str, spec: Field, scopes: Iterable[LexborNode]) -> str | None:
    """What a field's author should know: that it passes over values, or over a damaged script."""
    for scope in scopes:
        count = len(set(lookup(read(scope), spec.jsonld or "")))
        if count > 1 and not spec.many:
            return f"`{name}` takes the first of {count} values. For all, set `many = true`."
        if not count and any(_parsed(each.text()) is None for each in scope.css(SCRIPTS)):
            return f"`{name}` is empty, and the page has JSON-LD that cannot be read."
    return None


@lru_cache(maxsize=64)
def _parsed(script: str) -> list[Any] | None:
    """The script's values, whatever stands around or between them. None if it is damaged."""
    values: list[Any] = []
    at = 0
    try:
        while start := START.search(script, at):
            try:
                value, at = json.JSONDecoder(**AS_WRITTEN).raw_decode(script, start.start())
            except ValueError:
                # This reads trailing commas, comments and single quotes too. Few pages need it.
                import chompjs

                value = chompjs.parse_js_object(script[start.start() :], loader_kwargs=AS_WRITTEN)
                at = len(script)
            values += _listed(value)
    except (ValueError, RecursionError):
        return values or None
    return values if values or not script.strip(" \t\r\n[]") else None


def lookup(objects: list[Json], path: str) -> list[str]:
    """The values at a path such as `offers.price`, in the first object that has any.

    The path may start with a `@type`.
    """
    steps = path.split(".")
    known = _by_id(objects)
    for entry in objects:
        found: list[Any] = [entry]
        for step in steps[steps[0] in _listed(entry.get("@type")) :]:
            if step.isdecimal():
                found = found[int(step) : int(step) + 1]
                continue
            whole = (known.get(str(o.get("@id")), {}) | o for o in found if isinstance(o, dict))
            found = [value for each in whole for value in _listed(each.get(step))]
        plain = (each.get("@value") if isinstance(each, dict) else each for each in found)
        if texts := list(filter(None, map(_text, plain))):
            return texts
    return []


def _by_id(objects: list[Json]) -> dict[str, Json]:
    """What is said, at any depth, about each thing that has an `@id`."""
    known: dict[str, Json] = {}
    pending: list[Any] = list(objects)
    while pending:
        value = pending.pop()
        if isinstance(value, list):
            pending += value
        elif isinstance(value, dict):
            pending += (inner for key, inner in value.items() if key != "@graph")
            if isinstance(value.get("@id"), str):
                known.setdefault(value["@id"], {}).update(value)
    return known


def leaves(objects: list[Json]) -> Iterator[tuple[str, str]]:
    """Every value, with the path that `lookup` takes to the first of its kind."""
    for entry in objects:
        kinds = [kind for kind in _listed(entry.get("@type")) if isinstance(kind, str)]
        yield from _leaves(entry, kinds[:1])


def _leaves(entry: Json, steps: list[str]) -> Iterator[tuple[str, str]]:
    for name, values in entry.items():
        if name.startswith("@") or "." in name:
            continue
        for value in _listed(values):
            if text := _text(value):
                yield ".".join([*steps, name]), text
            elif isinstance(value, dict) and len(steps) < DEEPEST_PATH:
                yield from _leaves(value, [*steps, name])


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _unescaped(entity: re.Match[str]) -> str:
    # `html.unescape` alone also takes the start of `&region=` for an entity.
    return html.unescape(entity[0]) if entity[1][0] == "#" or entity[1] in html5 else entity[0]


def _text(value: Any) -> str | None:
    if isinstance(value, bool):
        return json.dumps(value)
    if not isinstance(value, str):
        return None
    # JSON may escape half of a surrogate pair, which cannot be stored.
    return collapse(ENTITY.sub(_unescaped, value).encode(errors="replace").decode()).replace(
        "\0", ""
    )
