"""Breaks that leave values of the usual sort, and show only in the markup around them."""

from collections import Counter
from collections.abc import Iterator, Sequence

from sentinel.detect.rules.fields import LABEL, quote
from sentinel.extract import Document
from sentinel.extract.extraction import Extraction
from sentinel.extract.rows import column_of
from sentinel.extract.tree import Node
from sentinel.model import Field, Wrapper

LONGEST_ADDITION = 40
NEARLY_ALL = 0.9
NOTICEABLE_LOSS = 0.1

Edge = tuple[str, str]
"""The name and text of an element with which a value begins or ends."""


def markup_faults(found: Extraction, good_wrapper: Wrapper, good_page: Document) -> Iterator[str]:
    """What the page does now and the good page did not."""
    wrapper, document = found.wrapper, found.documents[0]
    items = document.select(wrapper.item)
    for name, spec in wrapper.fields.items():
        if spec.attr or spec.regex or name not in good_wrapper.fields:
            continue
        nodes = _nodes(spec, document, items)
        if not (edges := _common_edges(nodes)):
            continue
        before = _nodes(good_wrapper.fields[name], good_page, good_page.select(good_wrapper.item))
        if added := _new_wording(edges, nodes, before):
            yield f"The page's own wording is now part of every `{name}`: {quote(added)}."
    if (missed := left_out(wrapper, document)) and not left_out(good_wrapper, good_page):
        yield f"`item` misses {missed} entries that stand among the records and look the same."


def _nodes(spec: Field, document: Document, items: Sequence[Node]) -> list[Node]:
    return [node for node, _ in column_of(spec, document, items) if node]


def _common_edges(nodes: Sequence[Node]) -> list[Edge]:
    edges = Counter(edge for node in nodes for edge in dict.fromkeys(_edges(node)))
    return [edge for edge, count in edges.items() if count >= NEARLY_ALL * len(nodes)]


def _new_wording(edges: list[Edge], nodes: Sequence[Node], before: Sequence[Node]) -> str | None:
    usual = {_name(inner) for node in before for inner in node.descendants()}
    old_texts = [node.text.casefold() for node in before]
    for name, text in edges:
        word = text.casefold()
        had_it = sum(old.startswith(word) or old.endswith(word) for old in old_texts)
        if name in usual or 2 * had_it >= len(old_texts):
            continue
        # One value cannot show that the wording is constant; a colon or its old text can.
        rests = (n.text.removeprefix(text).removesuffix(text).strip().casefold() for n in nodes)
        if len(nodes) > 1 or LABEL.fullmatch(text) or not set(rests).isdisjoint(old_texts):
            return text
    return None


def _edges(node: Node) -> Iterator[Edge]:
    for inner in node.descendants():
        at_one_end = (inner.start == node.start) != (inner.end == node.end)
        short = 0 < inner.end - inner.start <= LONGEST_ADDITION
        if at_one_end and short and sum(map(str.isalpha, inner.text)) > 2:
            yield _name(inner), inner.text


def _name(node: Node) -> str:
    return ".".join((node.tag, *node.classes))


def left_out(wrapper: Wrapper, document: Document) -> int:
    """How many nodes stand among the items, have their markup, and would give a full record.

    A few count as none: they are more likely advertisements than a part of the list.
    """
    items = document.select(wrapper.item)
    if len(items) < 2:
        return 0
    matched, paths = set(items), {item.path for item in items}
    around = next((up for up in items[0].ancestors() if up.contains(items[-1])), items[0])
    parents = {item.parent for item in items}
    twins = [
        node
        for node in around.descendants()
        if node.path in paths and node.children and node not in matched
        if node.parent in parents or items[0].index < node.index < items[-1].index
    ]
    builds = {_build(item) for item in items} if twins else set()
    twins = [node for node in twins if _build(node) in builds]
    columns = [column_of(spec, document, twins) for spec in wrapper.fields.values()]
    count = sum(all(value for _, value in row) for row in zip(*columns, strict=True))
    return count if count >= max(2, NOTICEABLE_LOSS * len(items)) else 0


def _build(node: Node) -> tuple[str, ...]:
    return (node.tag, *map(_name, node.descendants()))
