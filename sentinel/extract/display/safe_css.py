"""The part of a page's CSS that is safe to show: colours, type, spacing, borders and columns.

It is written anew from its tokens. No address is copied, and nothing that hides, moves or stacks
an element. Shadows, outlines and gradients are left out too, so that only our marks have them.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any

import tinycss2
from tinycss2.ast import IdentToken
from tinycss2.color4 import parse_color

Tokens = Sequence[Any]

PREFIX = "s-"
"""Stands before a page's classes, ids and variables, so that none of them is one of ours."""
DEEPEST = 6
"""Real CSS nests its brackets less deeply, and each level here is a call."""
FUNCTIONS = frozenset(
    "calc clamp color-mix hsl hsla max min minmax oklch repeat rgb rgba var".split()  # noqa: SIM905
)
PSEUDO_CLASSES = re.compile(r"(first|last|only)-(child|of-type)|empty")
SIDE = r"(-(top|right|bottom|left|(inline|block)(-start|-end)?))?"
LAYOUTS = re.compile(r"block|inline|(inline-)?(block|flex|grid)|list-item|table(-row|-cell)?")
COLUMNS = re.compile(r"(repeat\(|minmax\([1-9]\d\dpx|auto(-fi(ll|t))?|[1-9](fr)?\b|[\s,)])+")
"""Those of a grid that share the frame's width. Content would spill from a narrow, fixed one."""


def safe_declarations(css: str) -> str:
    """A `style` attribute."""
    return _declarations(tinycss2.parse_blocks_contents(css, True, True), in_sheet=False)


@lru_cache(maxsize=8)
def safe_stylesheet(css: str, own_tags: frozenset[str]) -> str:
    """A <style> element's content. An element that lacks its own tag has that as `data-tag`."""
    rules = _rules(tinycss2.parse_stylesheet(css, True, True), own_tags, 0)
    # An escape in a string can spell the end of the element.
    return "".join(rules).replace("<", r"\3c ")


def _rules(rules: Tokens, own_tags: frozenset[str], depth: int) -> Iterator[str]:
    for rule in rules:
        if rule.type == "qualified-rule":
            selectors = filter(
                None, (_selector(s, own_tags) for s in _between_commas(rule.prelude))
            )
            if start := ",".join(selectors):
                content = tinycss2.parse_blocks_contents(rule.content, True, True)
                body = _declarations(content, in_sheet=True)
                yield f"{start}{{{body}}}" if body else ""
        elif rule.type == "at-rule" and rule.content and depth < DEEPEST:
            inner = _rules(tinycss2.parse_rule_list(rule.content, True, True), own_tags, depth + 1)
            if rule.lower_at_keyword == "layer":
                yield from inner
            elif rule.lower_at_keyword == "media" and _is_plain(rule.prelude):
                yield f"@media {tinycss2.serialize(rule.prelude)}{{{''.join(inner)}}}"


def _between_commas(tokens: Tokens) -> list[list[Any]]:
    parts: list[list[Any]] = [[]]
    for token in tokens:
        if token == ",":
            parts.append([])
        else:
            parts[-1].append(token)
    return parts


def _selector(tokens: Tokens, own_tags: frozenset[str], depth: int = 0) -> str | None:
    """None if it looks at attributes, where the marks are, or at a state or a pseudo-element."""
    parts = []
    for before, token in zip([None, *tokens], tokens, strict=False):
        part: str | None = None
        if before == ":":
            part = _pseudo_class(token, own_tags, depth)
        elif token.type == "hash" or (token.type == "ident" and before == "."):
            part = "#" * (token.type == "hash") + _name(PREFIX + token.value)
        elif token.type == "ident":
            tag = token.lower_value
            part = tag if tag in own_tags else f":where([data-tag={_name(tag)}])"
        elif token.type == "whitespace":
            part = " "
        elif token.type == "literal" and token.value in ".:>+~*,":
            part = token.value
        if part is None:
            return None
        parts.append(part)
    return "".join(parts).strip()


def _pseudo_class(token: Any, own_tags: frozenset[str], depth: int) -> str | None:
    if token.type == "ident":
        name = token.lower_value
        others = {"root": "is([data-tag=html])", "link": "is(a)"}
        return name if PSEUDO_CLASSES.fullmatch(name) else others.get(name)
    if token.type != "function" or depth >= DEEPEST:
        return None
    if token.lower_name in ("is", "not", "where"):
        inner = _selector(token.arguments, own_tags, depth + 1)
        return inner and f"{token.lower_name}({inner})"
    if token.lower_name in ("nth-child", "nth-of-type") and _is_plain(token.arguments):
        formula = tinycss2.serialize(token.arguments)
        return None if "of" in formula.lower() else f"{token.lower_name}({formula})"
    return None


def _declarations(parsed: Tokens, *, in_sheet: bool) -> str:
    kept = []
    for each in parsed:
        if each.type != "declaration":
            continue
        name, tokens = each.lower_name, [t for t in each.value if t.type != "whitespace"]
        if name == "background":
            name, tokens = "background-color", [t for t in tokens if _is_colour(t)][-1:]
        elif name.startswith("--"):
            name = _variable(each.name)
        if (write := _writer(name)) and _is_plain(tokens) and (value := write(tokens)):
            # In an attribute, it would outrank the marks.
            kept.append(f"{name}:{value}{'!important' * (each.important and in_sheet)}")
    return ";".join(kept)


def _is_plain(tokens: Tokens, depth: int = 0) -> bool:
    """Whether these are only words, numbers, strings and functions that load nothing."""

    def is_plain(token: Any) -> bool:
        if token.type == "function":
            return token.lower_name in FUNCTIONS and _is_plain(token.arguments, depth + 1)
        if token.type == "() block":
            return _is_plain(token.content, depth + 1)
        if token.type == "literal":
            return token.value in ",/:+-*"
        kinds = ("ident", "number", "percentage", "dimension", "hash", "string", "whitespace")
        return token.type in kinds

    return depth <= DEEPEST and all(map(is_plain, tokens))


def _is_colour(token: Any) -> bool:
    return (token.type == "function" and token.lower_name == "var") or bool(parse_color(token))


def _name(text: str) -> str:
    return str(IdentToken(0, 0, text).serialize())


def _variable(name: str) -> str:
    return _name(f"--{PREFIX}{name[2:]}")


def _text(tokens: Tokens) -> str:
    def written(token: Any) -> str:
        if token.type == "ident" and token.value.startswith("--"):
            return _variable(token.value)
        if token.type == "function":
            return f"{token.lower_name}({_text(token.arguments)})"
        return str(token.serialize())

    return " ".join(written(token) for token in tokens if token.type != "whitespace")


def _words(tokens: Tokens) -> str:
    return _text(tokens) if all(token.type == "ident" for token in tokens) else ""


def _matching(pattern: re.Pattern[str]) -> Callable[[Tokens], str]:
    return lambda tokens: text if pattern.fullmatch(text := _text(tokens).lower()) else ""


def _lengths(least: str, most: str) -> Callable[[Tokens], str]:
    """The browser keeps each length within these, whatever its unit or its variables."""

    def bounded(token: Any) -> str:
        is_zero = token.type == "number" and token.value == 0
        is_sum = token.type == "function" and token.lower_name in ("calc", "clamp", "max", "min")
        is_variable = token.type == "function" and token.lower_name == "var"
        if is_zero or is_sum or is_variable or token.type in ("dimension", "percentage"):
            return f"clamp({least},{'0px' if is_zero else _text([token])},{most})"
        return _text([token])

    return lambda tokens: " ".join(map(bounded, tokens))


def _font(tokens: Tokens) -> str:
    """Without its line height."""
    pairs = zip([None, *tokens], tokens, strict=False)
    return _lengths("10px", "40px")(
        [token for before, token in pairs if "/" not in (before, token)]
    )


def _line_height(tokens: Tokens) -> str:
    is_factor = [token.type for token in tokens] == ["number"]
    return f"clamp(1,{_text(tokens)},2)" if is_factor else _lengths("1em", "2em")(tokens)


def _border(tokens: Tokens) -> str:
    """A dashed line marks an item. A variable stands for the colour, if for anything."""
    return " ".join(
        f"color-mix(in srgb,{_text([token])},{_text([token])})"
        if token.type == "function" and token.lower_name == "var"
        else re.sub(r"(?i)^(dashed|dotted)$", "solid", _lengths("0px", "6px")([token]))
        for token in tokens
    )


WRITERS: dict[str, Callable[[Tokens], str]] = {
    rf"--.*|color|(background|border{SIDE})-color|font-(family|weight)|flex-grow": _text,
    r"font-(style|variant)|text-(align|decoration|transform)|vertical-align|list-style(-type)?"
    r"|float|clear|border-collapse|flex-direction"
    r"|justify-content|align-(items|self)": _words,
    "display": _matching(LAYOUTS),
    "grid-template-columns": _matching(COLUMNS),
    rf"(margin|padding){SIDE}|(row-|column-)?gap|border-(spacing|radius)": _lengths("0px", "48px"),
    rf"border{SIDE}(-width|-style)?": _border,
    r"(max-)?width|flex-basis": _lengths("3em", "100%"),
    "flex": _matching(re.compile(r"[1-9]( [01])?( auto)?|auto|none")),
    r"font(-size)?": _font,
    "line-height": _line_height,
}
"""For each pattern of properties, what writes a value. An empty one leaves the property out."""


@lru_cache(maxsize=1024)
def _writer(name: str) -> Callable[[Tokens], str] | None:
    return next((write for pattern, write in WRITERS.items() if re.fullmatch(pattern, name)), None)
