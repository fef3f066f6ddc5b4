"""A page as the WHIRL relations `elt`, `attr` and `path`."""

from collections.abc import Callable, Iterable

from sentinel.errors import SentinelError
from sentinel.extract import Document
from sentinel.extract.tree import Node
from sentinel.whirl.database import Relation

MOST_PATH_TAGS = 100_000_000
"""`path` grows with the cube of a page's depth."""


def tag_path(tags: Iterable[str]) -> str:
    """As the paper writes it: `html_body_ul_li`. An underscore in a tag is `%5F`."""
    return "_".join(tag.replace("%", "%25").replace("_", "%5F") for tag in tags)


def elements(document: Document) -> Relation:
    positions: dict[int, str] = {}
    rows = []
    for node in document.tree.nodes:
        if node.path not in positions:
            above = f"{positions[node.parent.path]}_" if node.parent else ""
            positions[node.path] = above + tag_path([node.tag])
        rows.append((_id(node), node.tag, node.text, positions[node.path]))
    return Relation(("id", "tag", "text", "position"), rows, single_terms=frozenset({"position"}))


def attributes(document: Document) -> Relation:
    rows = [
        (_id(node), name, document.attribute_value(name, value) or "")
        for node in document.tree.nodes
        for name, value in node.attrs.items()
    ]
    return Relation(("id", "name", "value"), rows)


def paths(document: Document) -> Relation:
    """From each element to itself and to all below it, both ends included."""
    nodes = document.tree.nodes
    if sum(node.depth**2 for node in nodes) // 2 > MOST_PATH_TAGS:
        depth = max(node.depth for node in nodes)
        raise SentinelError(f'the page nests {depth} elements deep: too deep to list as "path".')
    rows = []
    for node in nodes:
        tags = tag_path([node.tag])
        rows.append((_id(node), _id(node), tags))
        for ancestor in node.ancestors():
            tags = f"{tag_path([ancestor.tag])}_{tags}"
            rows.append((_id(ancestor), _id(node), tags))
    return Relation(("from", "to", "tags"), rows, single_terms=frozenset({"tags"}))


PAGE_RELATIONS: dict[str, Callable[[Document], Relation]] = {
    "elt": elements,
    "attr": attributes,
    "path": paths,
}


def _id(node: Node) -> str:
    return str(node.index)
