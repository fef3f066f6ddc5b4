"""Values from the JSON-LD that a page embeds."""

import html
import json
from collections.abc import Iterator
from typing import Any

from selectolax.lexbor import LexborNode

from sentinel.extract.text import collapse

Json = dict[str, Any]
DEEPEST_PATH = 4
"""Deeper values describe other things than the page's subject."""


def read(scope: LexborNode) -> list[Json]:
    """The top-level objects of every JSON-LD script under `scope`."""
    objects: list[Json] = []
    for script in scope.css('script[type="application/ld+json" i]'):
        try:
            # Numbers stay as written, so that a price of 9.50 keeps its zero.
            data = json.loads(script.text(), strict=False, parse_float=str, parse_int=str)
        except (ValueError, RecursionError):
            continue
        for entry in _listed(data):
            if isinstance(entry, dict):
                objects += [
                    entry,
                    *(o for o in _listed(entry.get("@graph")) if isinstance(o, dict)),
                ]
    return objects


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


def _text(value: Any) -> str | None:
    if isinstance(value, bool):
        return json.dumps(value)
    if not isinstance(value, str):
        return None
    # JSON may escape half of a surrogate pair, which cannot be stored.
    return collapse(html.unescape(value).encode(errors="replace").decode()).replace("\0", "")
