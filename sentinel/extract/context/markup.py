"""Short descriptions of elements, which stay the same when only the data changes."""

import re
from collections.abc import Container, Iterator
from functools import lru_cache
from itertools import islice

from selectolax.lexbor import LexborNode

from sentinel.extract.text import INVISIBLE, collapse

POSITION_CLASSES = "odd|even|first|last|active"
"""A pattern for the class names that tell the items of one list apart."""
VARYING = re.compile(rf"\b(?:{POSITION_CLASSES})\b|\d+")
DEEPEST = 40
MOST_INNER = 12
MOST_CLASSES = 6
"""Blogs write a post's tags and categories as further classes."""
HIDDEN = re.compile(r"display:\s*none|visibility:\s*hidden")
HIDING_CLASSES = frozenset({"hidden", "hide", "d-none", "is-hidden", "ng-hide"})
BUSY = ", ".join(
    ['[aria-busy="true"], [role="progressbar"]']
    + [f'[class*="{word}" i]' for word in ("skeleton", "spinner", "shimmer", "loader", "loading")]
)


def name_of(node: LexborNode) -> str:
    """Such as `span.price`."""
    return _name(node.tag or "", node.attributes.get("class") or "")


@lru_cache(maxsize=4096)
def _name(tag: str, classes: str) -> str:
    names = VARYING.sub("", classes).split()[:MOST_CLASSES]
    return ".".join((tag, *sorted(set(names))))


def lineage(node: LexborNode, top: LexborNode | None = None) -> list[LexborNode]:
    """The node and its ancestors, up to and without `top` or the body."""
    found: list[LexborNode] = []
    stop = top.mem_id if top else 0
    at: LexborNode | None = node
    while at and at.mem_id != stop and at.tag not in ("body", "html") and len(found) < DEEPEST:
        found.append(at)
        at = at.parent
    return found


def path_of(node: LexborNode, top: LexborNode | None = None) -> str:
    """Such as `div.buy span.price`."""
    return " ".join(map(name_of, reversed(lineage(node, top))))


def children(node: LexborNode) -> Iterator[LexborNode]:
    return (child for child in node.iter() if is_shown_element(child))


def child_tags(node: LexborNode) -> tuple[str | None, ...]:
    return tuple(child.tag for child in children(node))


def siblings(
    node: LexborNode, *, before: bool, without: Container[int] = ()
) -> Iterator[LexborNode]:
    """The elements on one side of `node`, nearest first. `without` has identities."""
    at = node.prev if before else node.next
    while at is not None:
        if at.is_element_node and at.mem_id not in without and at.tag not in INVISIBLE:
            yield at
        at = at.prev if before else at.next


def inner_names(node: LexborNode) -> set[str]:
    inner = islice(node.traverse(), 1, MOST_INNER) if node.child else ()
    return {name_of(each) for each in inner if is_shown_element(each)}


def names_inside(node: LexborNode) -> Iterator[str]:
    """Of every element below `node`: its tag with all its classes, as the page writes them."""
    for each in islice(node.traverse(), 1, None):
        yield ".".join((each.tag or "", *(each.attributes.get("class") or "").split()))


def texts_inside(node: LexborNode) -> Iterator[str]:
    nodes = (each for each in node.traverse(include_text=True) if each.is_text_node)
    return filter(None, (collapse(each.text_content or "") for each in nodes))


def is_hidden(node: LexborNode) -> bool:
    """As far as the markup says: style sheets are not read."""
    attributes = node.attributes
    classes = (attributes.get("class") or "").split()
    styled = HIDDEN.search(attributes.get("style") or "")
    return "hidden" in attributes or bool(styled) or not HIDING_CLASSES.isdisjoint(classes)


def is_busy(node: LexborNode) -> bool:
    """Whether the element is, or holds, a spinner or a skeleton."""
    return any(not is_hidden(each) for each in node.css(BUSY))


def is_shown_element(node: LexborNode) -> bool:
    return node.is_element_node and node.tag not in INVISIBLE
