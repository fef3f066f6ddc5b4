"""The conditions by which a selector's author leaves entries out, such as `:not(.sold)`."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import tinycss2

from sentinel.extract.formats.paths import is_path, split_filter

STATES = re.compile(
    r"(?<![a-z])(?:(?:in|out|on|off)(?:[-_]?(?:of[-_]?)?(?:stock|sale|line))?|open|closed|(?:in)?active"
    r"|(?:un)?available|sold(?:out)?|upcoming|past|future|current|expired|live|pending|approved"
    r"|cancell?ed|published|draft|archived|status|state|stock|new|done)(?![a-z])",
    re.IGNORECASE,
)
"""Class names are mostly English, whatever the page's language."""
BY_POSITION = re.compile(r":not\(:(?:first|last|nth)-")
"""This skips a header or a pager of one layout, and says nothing about the entries."""
SKIPPING = re.compile(
    r"(?<=[\w*)\]])(?::not\(:(?:first|last|nth)-[\w-]+(?:\([^()]*\))?\)"
    r"|:nth-(?:last-)?(?:child|of-type)\(\s*n\s*\+\s*\d+\s*\))"
)
"""A whole condition that skips the first or last few, such as `:nth-child(n+2)`."""
ON_MARKUP = re.compile(r"@(?:class|id|role|data-)|^\[(?:not\()?[\w./@]+\)?\]$")
"""An XPath filter that asks for a name or an element, and not for a value."""


@lru_cache(maxsize=256)
def _tokens(css: str) -> tuple[Any, ...]:
    """One check asks about its item many times."""
    return tuple(tinycss2.parse_component_value_list(css))


def alternatives_in(css: str) -> list[str]:
    """The selectors of a list such as `li.old, li.new`."""
    if is_path(css):
        return [css]
    parts = [""]
    for token in _tokens(css):
        if token == ",":
            parts.append("")
        else:
            parts[-1] += token.serialize()
    return [part.strip() for part in parts]


def conditions_in(css: str) -> list[str]:
    """The classes, attributes, `:not`, `:has` and `:contains` that the item itself must meet."""
    if is_path(css):
        return [part] if (part := split_filter(css)[1]) else []
    parts: list[str] = []
    before = ""
    for token in _tokens(css.strip()):
        text = token.serialize()
        if text == ",":
            return []
        if token.type == "whitespace" or text in (">", "+", "~"):
            parts = []
        elif token.type == "[] block":
            parts.append(text)
        elif before == "." or (
            before == ":" and token.type == "function" and "nth-" not in token.name
        ):
            parts.append(before + text)
        before = text
    return [part for part in parts if not BY_POSITION.match(part)]


def states_in(css: str) -> list[str]:
    """The conditions that by their wording ask for a state, and not for a piece of markup."""
    parts = (part for each in alternatives_in(css) for part in conditions_in(each))
    if is_path(css):
        return [part for part in parts if STATES.search(part) or not ON_MARKUP.search(part)]
    return [part for part in parts if STATES.search(part) or "contains(" in part]


def without_skipping(css: str) -> str:
    """The selector without the conditions that skip a header or a pager by its position."""
    return css if is_path(css) else SKIPPING.sub("", css)


def widenings_of(css: str) -> Iterator[tuple[str, str]]:
    """Each condition, and the selector without it."""
    if is_path(css):
        yield from ((part, split_filter(css)[0]) for part in conditions_in(css))
        return
    for each in alternatives_in(css):
        for part in conditions_in(each):
            head, _, tail = each.rpartition(part)
            bare = (not head or head[-1] in " >+~") and not tail
            yield part, f"{head}{'*' * bare}{tail}"
