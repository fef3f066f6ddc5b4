"""XPath 1.0: checks an expression, and runs it so that names match whatever their namespace."""

import re
from collections.abc import Iterator, Set
from functools import lru_cache
from typing import Any

from lxml import etree

from sentinel.errors import WrapperError

Element = etree._Element

NAME = r"[^\W\d][\w.-]*"
TOKEN = re.compile(
    rf"""\s+|"[^"]*"|'[^']*'|\d+\.?\d*|\.\d+|\$?{NAME}(?::(?:{NAME}|\*))?|::|\.\.|//|[!<>]=|.""",
    re.DOTALL,
)
BEFORE_OPERAND = frozenset("@ :: ( [ , / // | + - = != < <= > >=".split())  # noqa: SIM905
FUNCTIONS = frozenset(
    """last position count id local-name namespace-uri name string concat starts-with contains
    substring-before substring-after substring string-length normalize-space translate boolean not
    true false lang number sum floor ceiling round text node comment processing-instruction
    """.split()  # noqa: SIM905
)
NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def check(path: str, *, selects_elements: bool = False) -> None:
    """Raises WrapperError with the end of a sentence about the expression."""
    try:
        for token, role in _tokens(path):
            # The library would only notice these on a page that reaches them.
            if (role == "function" and token not in FUNCTIONS) or token.startswith("$"):
                raise etree.XPathSyntaxError(f"it has no {token}")
        result = compiled(path, frozenset())(etree.Element("empty"))
    except (etree.XPathError, ValueError) as error:
        cause = str(error).rstrip(".").lower()
        raise WrapperError(f'("{path[:200]}") is not XPath 1.0: {cause}.') from error
    leaf = re.search(r"(?:^|/)(?:@[\w:*-]+|text\(\))$", path)
    if selects_elements and (leaf or not isinstance(result, list)):
        raise WrapperError(f'("{path}") must select elements. Read the value in a field.')


@lru_cache(maxsize=1024)
def compiled(path: str, prefixed: Set[str] | None) -> etree.XPath:
    """`prefixed` has the document's names with a prefix, and is None for HTML."""
    parts = (_test(token, prefixed) if role == "name" else token for token, role in _tokens(path))
    return etree.XPath("".join(parts), regexp=False)


def run(path: str, prefixed: Set[str] | None, scope: Element) -> list[Any]:
    """The elements, attributes and texts that match. The result of a function is a text."""
    try:
        result = compiled(path, prefixed)(scope)
    except etree.XPathError as error:
        raise WrapperError(f'"{path}" cannot be run: {error}.') from error
    if isinstance(result, list):
        return [each for each in result if not isinstance(each, str | tuple) or _is_text(each)]
    if isinstance(result, bool):
        return [str(result).lower()]
    if isinstance(result, float):
        return [f"{result:.15g}"] if result == result else []
    return [str(result)]


def _is_text(result: object) -> bool:
    """The indentation between elements is no match."""
    return isinstance(result, str) and bool(result.strip())


def _tokens(path: str) -> Iterator[tuple[str, str]]:
    """Each token, and whether it is a `name` to match, a `function` or anything else."""
    operand_due = True
    for found in TOKEN.finditer(path):
        token, role = found[0], ""
        if token == "*" or re.match(NAME, token):
            rest = path[found.end() :].lstrip()
            if operand_due and token != "*" and not rest.startswith("::"):
                role = "function" if rest.startswith("(") else "name"
            # Where no operand is due, it is an operator such as `and`.
            operand_due = not operand_due
        elif not token.isspace():
            operand_due = token in BEFORE_OPERAND
        yield token, role


def _test(name: str, prefixed: Set[str] | None) -> str:
    prefix, _, local = name.rpartition(":")
    if local == "*":
        return f"*[starts-with(name(), '{prefix}:')]"
    if prefixed is None:
        return f"*[name()='{name.lower()}']" if prefix else name.lower()
    # A prefix that the document uses itself tells `media:title` from `title`.
    return f"*[name()='{name}']" if name in prefixed else f"*[local-name()='{local}']"


def quoted(text: str) -> str:
    return f'"{text}"' if "'" in text else f"'{text}'"
