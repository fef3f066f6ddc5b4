"""The simple selectors that match a node, and how much a person would dislike each."""

import re
from functools import lru_cache
from typing import NamedTuple

import regex
from tinycss2.serializer import serialize_identifier, serialize_string_value

from sentinel.extract.context.markup import POSITION_CLASSES
from sentinel.extract.tree import Node

NAMING_ATTRIBUTES = (
    "itemprop",
    "property",
    "data-testid",
    "data-test",
    "data-qa",
    "data-cy",
    "data-field",
    "data-label",
    "data-title",
    "data-th",
    "headers",
    "role",
)
NAMING = frozenset({"id", *NAMING_ATTRIBUTES})
STABLE, TAG, UTILITY, POSITION, HASHED = 1.0, 1.5, 3.5, 3.0, 7.0
"""Costs, in the order in which such selectors tend to break."""

MODULE_CLASS = re.compile(r"([A-Za-z][\w-]{4,}?[A-Za-z](?:__|--))_?([\w-]{5,8})")
GENERATED = re.compile(
    r"^(?:css|sc|jsx|svelte|emotion|ng|astro)-|\d{3}|(?:^|[-_])[a-zA-Z]*\d+[a-zA-Z]+\d"
    r"|^_?(?=[a-zA-Z0-9]{5,8}$)(?:.*[a-z]\d[a-zA-Z]|.*[a-z][A-Z]{2}|.*[A-Z][a-z]?[A-Z].?[A-Z]"
    r"|.*[a-z][A-Z][^aeiouy]*$)"
)
STATE = re.compile(
    rf"(?:^|[-_])(?:{POSITION_CLASSES}|selected|current|open|alt|new|featured|\d+)$"
    r"|^(?:is|has|tag|category|status)-|(?:in|of)-?stock$|(?:^|[-_]|on)sale$|available$"
)
ALTERNATING = re.compile(
    rf"(?!event)(?:{POSITION_CLASSES})|alt(?:ern|row|$)|row-?\d", re.IGNORECASE
)
STYLING = re.compile(
    r"[:\[/!]|^-?(?:[mp][trblxyse]?|[wh]|d|gap|col|text|bg|font|border|flex|grid|items|justify"
    r"|align|space|rounded|leading|tracking|float|pull|min|max|overflow|shadow|z|xs|sm|md|lg|xl"
    r"|u|fw|fs)(?:-|$)|^(?:row|block|inline|inline-block|relative|absolute|clearfix|container"
    r"|bold|small|left|right|center|uppercase|underline|hidden)$"
)
WORDS = regex.compile(r"\p{Lu}?\p{Ll}{3,}|\p{Lu}{3,}(?!\p{Ll})|\p{Lo}{2,}")


def tag_token(node: Node) -> str:
    return _identifier(node.tag)


class Naming(NamedTuple):
    """What the page's author called a node."""

    tokens: tuple[tuple[float, str], ...]
    """Cost and selector for its tag and each of its names, cheapest first."""
    shared: tuple[str, ...]
    """The selectors that the other items of a list could have too, the bare tag last."""
    words: frozenset[str]


def naming_of(node: Node) -> Naming:
    attrs = node.attrs
    plain = _class_naming(node.tag, attrs.get("class") or "")
    if NAMING.isdisjoint(attrs):
        return plain
    values = {n: v for n in NAMING_ATTRIBUTES if (v := attrs.get(n)) and len(v) < 60}
    named = [(name_cost(v) + 0.3, f"{tag_token(node)}[{n}={quoted(v)}]") for n, v in values.items()]
    shared = (*plain.shared[:-1], *(token for _, token in named), plain.shared[-1])
    values.pop("role", None)
    if identifier := attrs.get("id"):
        named.append((name_cost(identifier) - 0.1, f"#{_identifier(identifier)}"))
    words = plain.words.union(*map(words_in, [identifier or "", *values.values()]))
    return Naming(tuple(sorted([*plain.tokens, *named])), shared, words)


@lru_cache(maxsize=8192)
def _class_naming(tag: str, classes: str) -> Naming:
    element = _identifier(tag)
    tokens = {element: TAG}
    for name in classes.split():
        module = MODULE_CLASS.fullmatch(name)
        if module and re.search(r"\d|.[A-Z]", module[2]):
            # A CSS module's hash changes with each build; the name before it stays.
            tokens[f"{element}[class*={quoted(module[1])}]"] = STABLE + 1
        else:
            tokens[f"{element}.{_identifier(name)}"] = name_cost(name)
    ordered = tuple(sorted((cost, token) for token, cost in tokens.items()))
    shared = [t for _, t in ordered if t != element and not is_state(t[len(element) :])]
    meant = (words_in(name) for name in classes.split() if not _is_styling(name))
    return Naming(ordered, (*shared, element), frozenset().union(*meant))


@lru_cache(maxsize=8192)
def _is_styling(name: str) -> bool:
    return bool(STYLING.search(name))


@lru_cache(maxsize=8192)
def name_cost(name: str) -> float:
    if GENERATED.search(name):
        return HASHED
    if STATE.search(name) or is_state(name) or _is_styling(name):
        return UTILITY
    return STABLE + len(name) / 200


@lru_cache(maxsize=8192)
def is_state(token: str) -> bool:
    """Whether a name tells items of one list apart, as `odd` and `row-3` do."""
    return bool(ALTERNATING.search(token))


@lru_cache(maxsize=8192)
def words_in(name: str) -> frozenset[str]:
    """The words of a name, cut to five letters so that `instructions` meets `instruction`."""
    return frozenset(word.lower().removesuffix("s")[:5] for word in WORDS.findall(name))


def quoted(value: str) -> str:
    return f'"{serialize_string_value(value)}"'


@lru_cache(maxsize=8192)
def _identifier(name: str) -> str:
    escaped: str = serialize_identifier(name)
    return escaped
