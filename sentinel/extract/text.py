"""The one definition of a node's text."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping

from selectolax.lexbor import LexborNode

from sentinel.model import Row

INVISIBLE = frozenset({"script", "style", "template", "noscript"})

SEPARATING = frozenset(
    """address article aside blockquote body br button caption center dd details dialog dir div
    dl dt fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 head header hgroup hr legend
    li main menu nav ol optgroup option p pre section select summary table tbody td textarea
    tfoot th thead title tr ul""".split()  # noqa: SIM905
)
"""Elements at whose edges a browser breaks the line or leaves a gap."""

ASCII_SIGNS = bytes(code for code in range(128) if not chr(code).isalnum())
NOT_LETTERS_OR_DIGITS = re.compile(r"[\W_]+")


def collapse(text: str) -> str:
    return " ".join(text.split())


def as_rows(examples: Iterable[str | Mapping[str, object]]) -> list[Row]:
    """Examples as a page's rows would be: white space collapsed, the same fields, none empty."""
    tables = ({"text": each} if isinstance(each, str) else each for each in examples)
    given = [{n: collapse(str(v)) if v is not None else "" for n, v in t.items()} for t in tables]
    names = dict.fromkeys(name for example in given for name in example)
    return [{name: e.get(name) or None for name in names} for e in given if any(e.values())]


def match_key(text: str | None) -> str:
    """What two spellings of one value share: the letters and digits, without case."""
    if not text or text.isascii():
        return (text or "").encode().translate(None, ASCII_SIGNS).lower().decode()
    return NOT_LETTERS_OR_DIGITS.sub("", unicodedata.normalize("NFKC", text).casefold())


def text_of(
    node: LexborNode,
    skip: Callable[[LexborNode], bool] | None = None,
    edges: Callable[[LexborNode], tuple[str, str]] | None = None,
) -> str:
    """The text under `node` without scripts and styles, with white space collapsed.

    `skip` leaves out more elements, and `edges` gives the texts before and after an inline one.
    """
    child = node.child
    if child is not None and child.is_text_node and child.next is None:
        return collapse(child.text_content or "")
    parts: list[str] = []
    resume: list[tuple[LexborNode | None, str]] = []
    while child is not None or resume:
        if child is None:
            child, gap = resume.pop()
            parts.append(gap)
            continue
        tag = child.tag
        if tag == "-text":
            parts.append(child.text_content or "")
        elif tag not in INVISIBLE and child.is_element_node and not (skip and skip(child)):
            start, gap = (" ", " ") if tag in SEPARATING else edges(child) if edges else ("", "")
            parts.append(start)
            resume.append((child.next, gap))
            child = child.child
            continue
        child = child.next
    return collapse("".join(parts))
