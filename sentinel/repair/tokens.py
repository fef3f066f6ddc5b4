"""The simple selectors that match a node, and how much a person would dislike each."""

import re
from functools import lru_cache

from tinycss2.serializer import serialize_identifier, serialize_string_value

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
STABLE, TAG, UTILITY, POSITION, HASHED = 1.0, 1.5, 3.5, 3.0, 7.0

MODULE_CLASS = re.compile(r"([A-Za-z][\w-]{4,}?[A-Za-z](?:__|--))_?([\w-]{5,8})")
GENERATED = re.compile(
    r"^(?:css|sc|jsx|svelte|emotion|ng|astro)-|\d{3}|(?:^|[-_])[a-zA-Z]*\d+[a-zA-Z]+\d"
    r"|^_?(?=[a-zA-Z0-9]{5,8}$)(?:.*[a-z]\d[a-zA-Z]|.*[a-z][A-Z]{2}|.*[A-Z][a-z]?[A-Z].?[A-Z]"
    r"|.*[a-z][A-Z][^aeiouy]*$)"
)
STATE = re.compile(
    r"(?:^|[-_])(?:odd|even|first|last|active|selected|current|open|alt|new|featured|\d+)$"
    r"|^(?:is|has)-"
)
ALTERNATING = re.compile(r"odd|even(?!t)|first|last|active|alt(?:ern|row|$)|row-?\d", re.IGNORECASE)
STYLING = re.compile(
    r"[:\[/!]|^-?(?:[mp][trblxyse]?|[wh]|d|gap|col|text|bg|font|border|flex|grid|items|justify"
    r"|align|space|rounded|leading|tracking|float|pull|min|max|overflow|shadow|z|xs|sm|md|lg|xl"
    r"|u|fw|fs)(?:-|$)|^(?:row|block|inline|inline-block|relative|absolute|clearfix|container"
    r"|bold|small|left|right|center|uppercase|underline|hidden)$"
)
WORDS = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}(?![a-z])")


def tag_token(node: Node) -> str:
    return _identifier(node.tag)


def tokens_of(node: Node) -> tuple[tuple[float, str], ...]:
    """Cost and selector for the node's tag and each of its names, cheapest first."""
    attrs = node.attrs
    tokens = _class_tokens(node.tag, attrs.get("class") or "")
    if len(attrs) <= ("class" in attrs):
        return tokens
    named = [
        (name_cost(value) + 0.3, f"{tag_token(node)}[{name}={quoted(value)}]")
        for name in NAMING_ATTRIBUTES
        if (value := attrs.get(name)) and len(value) < 60
    ]
    if identifier := attrs.get("id"):
        named.append((name_cost(identifier) - 0.1, f"#{_identifier(identifier)}"))
    return tuple(sorted([*tokens, *named])) if named else tokens


@lru_cache(maxsize=8192)
def _class_tokens(tag: str, classes: str) -> tuple[tuple[float, str], ...]:
    element = _identifier(tag)
    tokens = {element: TAG}
    for name in classes.split():
        module = MODULE_CLASS.fullmatch(name)
        if module and re.search(r"\d|.[A-Z]", module[2]):
            # A CSS module's hash changes with each build; the name before it stays.
            tokens[f"{element}[class*={quoted(module[1])}]"] = STABLE + 1
        else:
            tokens[f"{element}.{_identifier(name)}"] = name_cost(name)
    return tuple(sorted((cost, token) for token, cost in tokens.items()))


@lru_cache(maxsize=8192)
def name_cost(name: str) -> float:
    if GENERATED.search(name):
        return HASHED
    if STATE.search(name) or is_state(name) or STYLING.search(name):
        return UTILITY
    return STABLE + len(name) / 200


@lru_cache(maxsize=8192)
def is_state(token: str) -> bool:
    """Whether a name tells items of one list apart, as `odd` and `row-3` do."""
    return bool(ALTERNATING.search(token))


def name_words(node: Node) -> frozenset[str]:
    """The words in the names that the page's author gave a node."""
    attrs = node.attrs
    if not attrs:
        return frozenset()
    names = (attrs.get(name) for name in ("class", "id", *NAMING_ATTRIBUTES[:-1]))
    return _name_words(" ".join(filter(None, names)))


@lru_cache(maxsize=8192)
def _name_words(names: str) -> frozenset[str]:
    return words_in(" ".join(name for name in names.split() if not STYLING.search(name)))


def words_in(name: str) -> frozenset[str]:
    """Cut to five letters, so that `instructions` meets `instruction`."""
    return frozenset(word.lower().removesuffix("s")[:5] for word in WORDS.findall(name))


def quoted(value: str) -> str:
    return f'"{serialize_string_value(value)}"'


@lru_cache(maxsize=8192)
def _identifier(name: str) -> str:
    escaped: str = serialize_identifier(name)
    return escaped
