"""A digest of the markup around the data: a cheap way to notice that it has changed."""

import re
from collections.abc import Iterator
from hashlib import blake2s

from selectolax.lexbor import LexborNode

from sentinel.extract.document import Document
from sentinel.model import Wrapper

POSITION_CLASSES = "odd|even|first|last|active"
"""A pattern for the class names that tell the items of one list apart."""
VARYING = re.compile(rf"\d+|\b(?:{POSITION_CLASSES})\b|\s+")
DEEPEST = 40
"""How many ancestors count. A hostile page can nest without end."""


def layout_of(wrapper: Wrapper, document: Document) -> str:
    """A short hash of the tags and classes around the items; empty if there are none."""
    items = document.matches(wrapper.item)
    if not items:
        return ""
    parts = _record_parts(wrapper, document, items[0]) if wrapper.one_record else _list_parts(items)
    return blake2s(
        VARYING.sub("", "|".join(parts)).encode(errors="replace"), digest_size=6
    ).hexdigest()


def _list_parts(items: list[LexborNode]) -> Iterator[str]:
    for edge in (items[0], items[-1]):
        yield from map(_name, _lineage(edge))
    middle = items[len(items) // 2]
    yield from sorted({_name(node) for node in middle.traverse() if node.tag != "-comment"})
    yield from (node.tag or "" for node in middle.iter())
    matched = {item.mem_id for item in items}
    if middle.parent:
        yield from sorted({_name(n) for n in middle.parent.iter() if n.mem_id not in matched})
    table = next((node for node in _lineage(middle) if node.tag == "table"), None)
    header = table.css_first("tr") if table else None
    # A first row that is an item, or holds one, changes with the data.
    if header and (
        header.css_first("th") or matched.isdisjoint(n.mem_id for n in header.traverse())
    ):
        yield header.text()[:500]


def _record_parts(wrapper: Wrapper, document: Document, root: LexborNode) -> Iterator[str]:
    for spec in wrapper.fields.values():
        node = document.first_below(root, spec.css) if spec.css and not spec.label else None
        if node:
            yield from map(_name, _lineage(node))
            yield _text_before(node)


def _text_before(node: LexborNode) -> str:
    for ancestor in _lineage(node)[:3]:
        sibling = ancestor.prev
        while sibling is not None:
            if text := (sibling.text() or "").strip():
                return text[-40:]
            sibling = sibling.prev
    return ""


def _lineage(node: LexborNode) -> list[LexborNode]:
    lineage = [node]
    while (
        len(lineage) < DEEPEST
        and (up := lineage[-1].parent)
        and up.tag not in ("body", "-document")
    ):
        lineage.append(up)
    return lineage


def _name(node: LexborNode) -> str:
    return f"{node.tag}.{node.attributes.get('class') or ''}" if node.is_element_node else ""
