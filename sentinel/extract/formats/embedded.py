"""The JSON that a page holds in a script or an attribute."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import chompjs

from sentinel.extract.formats.data_tree import too_deep

WRAPPING = re.compile(r"\A(?:\s|<!--|/[/*]\s*<!\[CDATA\[(?:\s*\*/)?|<!\[CDATA\[)*")
LITERAL = re.compile(r"""(?:(?<![=!<>])=|\.push\()\s*(?=[\[{])|JSON\.parse\(\s*(?=["'])""")
MOST_LITERALS = 20
"""A script with more is a program, and not a piece of data."""


def values_in(script: str) -> list[Any]:
    """The script's JSON, or else each object or array that it assigns."""
    try:
        return [value for value in islice(_literals(script), MOST_LITERALS) if value is not None]
    except RecursionError as error:
        raise too_deep("JSON") from error


def _literals(script: str) -> Iterator[Any]:
    script = WRAPPING.sub("", script)
    if script.startswith(("{", "[")):
        yield _literal(script, 0)[0]
        return
    at = 0
    while found := LITERAL.search(script, at):
        if found[0].startswith("JSON"):
            value, at = _parsed_text(script, found.end()), found.end()
        else:
            value, at = _literal(script, found.end())
        # Scripts begin with `window.app = window.app || {}` and the like.
        yield value or None


def _literal(script: str, start: int) -> tuple[Any, int]:
    """The value that starts here, and from where to look for another."""
    with suppress(ValueError):
        return json.JSONDecoder(strict=False).raw_decode(script, start)
    with suppress(ValueError):
        return chompjs.parse_js_object(script[start:], loader_kwargs={"strict": False}), start
    return None, start


def _parsed_text(script: str, start: int) -> Any:
    quote = script[start]
    text = re.compile(rf"{quote}(?:[^{quote}\\]|\\.)*+{quote}", re.DOTALL).match(script, start)
    with suppress(ValueError, IndexError):
        written = re.sub(
            r"\\(?:x|(\\))", lambda m: m[0] if m[1] else r"\u00", text[0] if text else ""
        )
        return json.loads(chompjs.parse_js_object(f"[{written}]")[0], strict=False)
    return None
