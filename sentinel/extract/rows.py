"""Runs a wrapper over a page."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from html import escape
from itertools import zip_longest
from typing import NamedTuple

import regex
from selectolax.lexbor import LexborNode

from sentinel.extract.document import Document
from sentinel.extract.lists import joined
from sentinel.extract.locators import jsonld
from sentinel.extract.locators.labels import beside_label, values_from
from sentinel.extract.locators.lazy_images import waiting_address
from sentinel.extract.locators.table_columns import Tables
from sentinel.extract.text import text_of
from sentinel.extract.tree import Node
from sentinel.extract.values.inner_html import inner_html, parsed
from sentinel.extract.values.shown_text import is_unseen, shown_text
from sentinel.model import Field, Row, Wrapper

Place = LexborNode | str | None
"""Where a field's value is: a node, bare text between nodes, or nowhere."""
Located = tuple[Node, dict[str, Node | None]]
"""A record's item, and the node of each value. Bare text and JSON-LD have none."""


class Match(NamedTuple):
    """One match of a wrapper's item, with the place and the value of each field."""

    item: LexborNode
    places: dict[str, Place]
    """Of a list, that of its first member."""
    row: Row
    members: dict[str, list[Place]]
    """The places of each list's members."""
    values: dict[str, list[str]]
    """What the fields with `many` or `html` publish. Their text is in `row`."""

    @property
    def is_record(self) -> bool:
        return any(self.row.values())


def match_items(wrapper: Wrapper, document: Document) -> list[Match]:
    fields, document = wrapper.fields, document.read_by(wrapper)
    matches = [
        Match(item, dict.fromkeys(fields), dict.fromkeys(fields), {}, {})
        for item in document.matches(wrapper.item)
    ]
    own = [name for name, spec in fields.items() if spec.is_own]
    for name in own:
        _fill(name, fields[name], document, matches)
    for name, spec in fields.items():
        if spec.page:
            # A value that all items share makes none of them a record, unless there is no other.
            alone = not own or wrapper.one_record
            _fill(name, spec, document, [match for match in matches if alone or match.is_record])
    return matches


def _fill(name: str, spec: Field, document: Document, matches: Sequence[Match]) -> None:
    items = [match.item for match in matches]
    if not (spec.many or spec.html or spec.page):
        for match, place in zip(matches, _places(spec, document, items), strict=True):
            match.places[name], match.row[name] = place, _value(place, spec, document)
        return
    for match, cell in zip(matches, _cells(spec, document, items), strict=True):
        match.places[name], match.row[name] = next(iter(cell.places), None), cell.text
        if spec.many:
            match.members[name] = cell.places
        if spec.many or spec.html:
            match.values[name] = cell.values


class _Cell(NamedTuple):
    """One field in one item: the places that gave something, the text, and what is published."""

    places: list[Place]
    text: str | None
    values: list[str]


def _cells(spec: Field, document: Document, items: Sequence[LexborNode]) -> list[_Cell]:
    if spec.page:
        return _cells(replace(spec, page=False), document, [document.root]) * len(items)
    if spec.many:
        return [_cell(places, spec, document) for places in _all_places(spec, document, items)]
    return [_cell([place], spec, document) for place in _places(spec, document, items)]


def _cell(places: Sequence[Place], spec: Field, document: Document) -> _Cell:
    found = [(place, value) for place in places if (value := _value(place, spec, document))]
    values = [value for _, value in found]
    # Markup changes harmlessly, so its text is what is verified.
    texts = [
        (spec.html and isinstance(place, LexborNode) and text_of(place)) or value
        for place, value in found
    ]
    if not spec.many and found:
        return _Cell([found[0][0]], texts[0], values)
    return _Cell([place for place, _ in found], joined(texts), values)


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
        for item, places, row, *_ in matches
        if any(row.values()) and item.mem_id in by_id
    ]


def column_of(
    spec: Field, document: Document, items: Sequence[Node]
) -> list[tuple[Node | None, str | None]]:
    """One field's node and value in each item. Bare text and JSON-LD have no node."""
    tree = document.tree
    column: list[tuple[Node | None, str | None]] = []
    sources = [tree.sources[item.index] for item in items]

    def node_at(place: Place) -> Node | None:
        return tree.by_id.get(place.mem_id) if isinstance(place, LexborNode) else None

    if spec.value is not None:
        return [(None, None)] * len(items)
    if spec.many or spec.html or spec.page or spec.visible or spec.type:
        cells = _cells(spec, document, sources)
        return [(node_at(next(iter(cell.places), None)), cell.text) for cell in cells]
    for place in _places(spec, document, sources):
        node = node_at(place)
        is_plain = not (spec.attr or document.data)
        value = _value(node.text if node and is_plain else place, spec, document)
        column.append((node if value else None, value))
    return column


def member_nodes(matches: Sequence[Match], document: Document) -> list[tuple[str, Node]]:
    """The node of every member of every list, with its field."""
    places = ((name, at) for match in matches for name, ats in match.members.items() for at in ats)
    nodes = ((name, at) for name, at in places if isinstance(at, LexborNode))
    return [(name, node) for name, at in nodes if (node := document.tree.by_id.get(at.mem_id))]


def part_of(text: str, pattern: str) -> str | None:
    """The first group of the first match, or all of it if the pattern has no group."""
    found = regex.search(pattern, text)
    if found is None:
        return None
    return (found[1 if found.re.groups else 0] or "").strip() or None


def _value(place: Place, spec: Field, document: Document) -> str | None:
    if spec.lazy and isinstance(place, LexborNode):
        place = document.attribute_value("src", waiting_address(place)) or place
    if not isinstance(place, LexborNode):
        text = escape(place, quote=False) if place and spec.html else place
    elif spec.html:
        # In a feed or an API's answer, the markup is the value's text.
        node = parsed(document.value_of(place, None) or "") if document.data else place
        text = inner_html(node, document.attribute_value, visible=spec.visible)
    elif (spec.visible or spec.type) and not (spec.attr or document.data):
        text = shown_text(place, spec)
    else:
        text = document.value_of(place, spec.attr)
    for pattern, substitute in spec.replace if text else ():
        text = regex.sub(pattern, substitute, text or "")
    if text and spec.regex:
        return part_of(text, spec.regex)
    return (text.strip() if text and spec.replace else text) or None


def _places(spec: Field, document: Document, items: Sequence[LexborNode]) -> Sequence[Place]:
    """Each item's first match."""
    if spec.jsonld:
        return [next(iter(found), None) for found in _all_places(spec, document, items)]
    starts = _start_places(spec, document, items)
    scopes = (start if isinstance(start, LexborNode) else None for start in starts)
    places: list[Place]
    if spec.path or document.format.is_table:
        places = [at and next(iter(document.find(spec, at, many=False)), None) for at in scopes]
    elif spec.css:
        places = [at and document.first_below(at, spec.css) for at in scopes]
    else:
        return starts
    only_shown = (spec.visible or (spec.type and not spec.attr)) and not document.data
    for number, place in enumerate(places if only_shown else ()):
        if _is_hidden(place, items[number]):
            # A type alone reads a hidden node that has no rival: sort keys are written there.
            shown = _all_places(replace(spec, visible=True), document, [items[number]])[0]
            places[number] = next(iter(shown), None if spec.visible else place)
    return places


def _all_places(spec: Field, document: Document, items: Sequence[LexborNode]) -> list[list[Place]]:
    """Each item's matches, in page order."""
    if spec.jsonld:
        return [[*jsonld.lookup(jsonld.read(item), spec.jsonld)] for item in items]
    found: list[list[Place]] = []
    for item, starts in zip(items, _all_starts(spec, document, items), strict=True):
        places = starts
        nodes = (start for start in starts if isinstance(start, LexborNode))
        if spec.path or document.format.is_table:
            places = [at for start in nodes for at in document.find(spec, start, many=True)]
        elif spec.css:
            places = [node for start in nodes for node in document.all_below(start, spec.css)]
        shown = [at for at in places if not _is_hidden(at, item)] if spec.visible else places
        found.append(shown)
    return found


def _is_hidden(place: Place, item: LexborNode) -> bool:
    node = place if isinstance(place, LexborNode) else None
    while node is not None and node.is_element_node and node.mem_id != item.mem_id:
        if node.tag != "body" and is_unseen(node):
            return True
        node = node.parent
    return False


def _all_starts(spec: Field, document: Document, items: Sequence[LexborNode]) -> list[list[Place]]:
    """As `_start_places`, with every match of `after`, and every `dd` of a label."""
    firsts = _start_places(spec, document, items)
    if not (spec.many and (spec.after or spec.label)):
        return [[first] for first in firsts]
    tree = document.tree
    nodes = [tree.by_id.get(item.mem_id, tree.root) for item in items]
    matches = document.select(spec.after) if spec.after else []
    indexes = [node.index for node in matches]
    found: list[list[Place]] = []
    for item, next_item, first in zip_longest(nodes, nodes[1:], firsts):
        if not isinstance(first, LexborNode):
            found.append([first])
            continue
        start = tree.by_id[first.mem_id]
        if spec.after:
            stop = bisect_left(indexes, reach_after(item, next_item))
            starts = matches[bisect_left(indexes, start.index) : stop]
        else:
            starts = values_from(start)
        found.append([tree.sources[node.index] for node in starts])
    return found


def _start_places(spec: Field, document: Document, items: Sequence[LexborNode]) -> Sequence[Place]:
    """Where `css` goes down from in each item."""
    if document.format.is_data or not (spec.after or spec.above or spec.label or spec.column):
        return items
    tree = document.tree
    nodes = [tree.by_id[item.mem_id] for item in items if item.mem_id in tree.by_id]
    found = dict(zip(nodes, _starts(spec, document, nodes), strict=True))
    return [
        tree.sources[at.index] if isinstance(at, Node) else at
        for at in (found.get(tree.by_id.get(item.mem_id, tree.root)) for item in items)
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
