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


def lookup(objects: list[Json], path: str) -> str | None:
    """The first value at a path such as `offers.price`, which may start with a `@type`."""
    steps = path.split(".")
    for entry in objects:
        found: list[Any] = [entry]
        for step in steps[steps[0] in _listed(entry.get("@type")) :]:
            if step.isdecimal():
                found = found[int(step) : int(step) + 1]
            else:
                found = [v for o in found if isinstance(o, dict) for v in _listed(o.get(step))]
        if text := next(filter(None, map(_text, found)), None):
            return text
    return None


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
