"""Runs a wrapper over a page."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

import regex
from selectolax.lexbor import LexborNode

from sentinel.extract.document import Document
from sentinel.extract.locators import jsonld
from sentinel.extract.locators.labels import beside_label
from sentinel.extract.locators.lazy_images import waiting_address
from sentinel.extract.locators.table_columns import Tables
from sentinel.extract.tree import Node
from sentinel.model import Field, Row, Wrapper

Place = LexborNode | str | None
"""Where a field's value is: a node, bare text between nodes, or nowhere."""
Located = tuple[Node, dict[str, Node | None]]
"""A record's item, and the node of each value. Bare text and JSON-LD have none."""


class Match(NamedTuple):
    """One match of a wrapper's item, with the place and the value of each field."""

    item: LexborNode
    places: dict[str, Place]
    row: Row

    @property
    def is_record(self) -> bool:
        return any(self.row.values())


def match_items(wrapper: Wrapper, document: Document) -> list[Match]:
    document = document.read_by(wrapper)
    items, fields = document.matches(wrapper.item), wrapper.fields
    matches = [Match(item, {}, {}) for item in items]
    for name, spec in fields.items():
        for match, place in zip(matches, _places(spec, document, items), strict=True):
            match.places[name], match.row[name] = place, _value(place, spec, document)
    return matches


def extract_rows(wrapper: Wrapper, document: Document) -> list[Row]:
    """One row of texts for each item, in page order. Items with no value are left out."""
    return [match.row for match in match_items(wrapper, document) if match.is_record]


def locate(wrapper: Wrapper, document: Document) -> list[Located]:
    """For each row of `extract_rows`, its item and the node that each value came from."""
    return locate_matches(match_items(wrapper, document), document.read_by(wrapper))


def locate_matches(matches: Sequence[Match], document: Document) -> list[Located]:
    by_id = document.tree.by_id

    def node(place: Place, value: str | None) -> Node | None:
        return by_id.get(place.mem_id) if value and isinstance(place, LexborNode) else None

    return [
        (by_id[item.mem_id], {name: node(places[name], row[name]) for name in row})
        for item, places, row in matches
        if any(row.values()) and item.mem_id in by_id
    ]


def column_of(
    spec: Field, document: Document, items: Sequence[Node]
) -> list[tuple[Node | None, str | None]]:
    """One field's node and value in each item. Bare text and JSON-LD have no node."""
    tree = document.tree
    column: list[tuple[Node | None, str | None]] = []
    for place in _places(spec, document, [tree.sources[item.index] for item in items]):
        node = tree.by_id.get(place.mem_id) if isinstance(place, LexborNode) else None
        is_plain = not (spec.attr or document.data)
        value = _value(node.text if node and is_plain else place, spec, document)
        column.append((node if value else None, value))
    return column


def part_of(text: str, pattern: str) -> str | None:
    """The first group of the first match, or all of it if the pattern has no group."""
    found = regex.search(pattern, text)
    if found is None:
        return None
    return (found[1 if found.re.groups else 0] or "").strip() or None


def _value(place: Place, spec: Field, document: Document) -> str | None:
    if spec.lazy and isinstance(place, LexborNode):
        place = document.attribute_value("src", waiting_address(place)) or place
    text = document.value_of(place, spec.attr) if isinstance(place, LexborNode) else place
    return part_of(text, spec.regex) if text and spec.regex else text or None


def _places(spec: Field, document: Document, items: Sequence[LexborNode]) -> Sequence[Place]:
    if spec.jsonld:
        return [jsonld.lookup(jsonld.read(item), spec.jsonld) for item in items]
    starts: Sequence[Place] = items
    if not document.format.is_data and (spec.after or spec.above or spec.label or spec.column):
        tree = document.tree
        nodes = [tree.by_id[item.mem_id] for item in items if item.mem_id in tree.by_id]
        found = dict(zip(nodes, _starts(spec, document, nodes), strict=True))
        starts = [
            tree.sources[at.index] if isinstance(at, Node) else at
            for at in (found.get(tree.by_id.get(item.mem_id, tree.root)) for item in items)
        ]
    if spec.path or document.format.is_table:
        scopes = (start if isinstance(start, LexborNode) else None for start in starts)
        return [at and next(iter(document.find(spec, at, many=False)), None) for at in scopes]
    if not spec.css:
        return starts
    return [
        document.first_below(start, spec.css) if isinstance(start, LexborNode) else None
        for start in starts
    ]


def _starts(spec: Field, document: Document, items: Sequence[Node]) -> Sequence[Node | str | None]:
    if spec.label:
        return [
            beside_label(item, spec.label, only_nodes=bool(spec.css or spec.attr)) for item in items
        ]
    if spec.column:
        tables = Tables()
        return [tables.cell_under(item, spec.column) for item in items]
    matches = document.select(spec.after or spec.above or "")
    indexes = [node.index for node in matches]
    if spec.above:
        before = (bisect_left(indexes, item.index) - 1 for item in items)
        return [matches[number] if number >= 0 else None for number in before]
    found: list[Node | None] = []
    for number, item in enumerate(items):
        first = bisect_left(indexes, item.stop)
        limit = reach_after(item, items[number + 1] if number + 1 < len(items) else None)
        found.append(matches[first] if first < len(matches) and indexes[first] < limit else None)
    return found


def reach_after(item: Node, next_item: Node | None) -> int:
    """The index at which the siblings that belong to `item` end."""
    limit = item.parent.stop if item.parent else item.stop
    return min(limit, next_item.index) if next_item else limit
