"""The places in a set of items from which a field could take its values."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from sentinel.detect.value_types import extension_of
from sentinel.extract.locators.labels import beside_label
from sentinel.extract.rows import reach_after
from sentinel.extract.tree import Node
from sentinel.model import Field
from sentinel.repair.candidates.current_prices import without_struck
from sentinel.repair.candidates.substrings import parts_of
from sentinel.repair.inputs.names import POSITION, STABLE, TAG, quoted, tag_token
from sentinel.repair.inputs.page_index import HEADINGS, Floats, Indexes, PageIndex
from sentinel.repair.inputs.target import TargetField
from sentinel.repair.similarity.scored_page import FieldLocation, ScoredPage
from sentinel.repair.similarity.strings import LIKE

NODES_A_FIELD = 6
LOCATIONS_A_FIELD = 8
MOST_SELECTORS = 60
MOST_NODES = 400
REACH_ABOVE = 12
"""These bound the work for one set of items."""
AMBIGUITY_COST = 3.0
"""A selector with two matches in an item relies on their order, as a position does."""
OTHER_ATTRIBUTE_COST = 5
"""Of equal values, those where the old ones were win over any plainer selector."""
LOOSE_COST = 2.0
"""A box around a heading or a named node gains the next badge or subtitle, and they do not."""
GROUPING = 0.7
"""A field with fewer distinct values than this may have become a heading over its records."""
LEAST_OUTSIDE, LEAST_FILLER = 0.55, 0.6
"""The likeness that a node needs outside the item, or to fill the holes of another location."""


class LocationFinder:
    """Proposes locations in one set of items, from the nodes of a few typical ones."""

    def __init__(self, page: ScoredPage, items: Indexes, likeness: Floats) -> None:
        self.page, self.index, self.items = page, page.index, items
        self.item_nodes = [self.index.nodes[i] for i in items]
        following = [*self.item_nodes[1:], None]
        self.reach = np.array(list(map(reach_after, self.item_nodes, following)), np.intp)
        sizes = self.index.stop[items] - items
        typical = np.argsort(-likeness[items], kind="stable")[: max(1, len(items) // 2)]
        picks = [typical[0], typical[-1], typical[np.argmax(sizes[typical])]]
        for field in page.target.fields.values():
            if field.pinned and (pinned := np.flatnonzero(page.pinned(field))).size:
                picks.append(np.maximum(np.searchsorted(items, pinned[-1], "right") - 1, 0))
        self.exemplars = list(dict.fromkeys(map(int, picks)))
        self._locations: dict[tuple[str, int], list[tuple[float, Field, Indexes]]] = {}

        self._settled: set[tuple[str, int]] = set()
        self._firsts: dict[tuple[str, str, str], tuple[Indexes, bool]] = {}

    def locations(self, field: TargetField, same_items: bool) -> list[FieldLocation]:
        """The field's likeliest locations: the plainest of those with the same values."""
        costed = [(-1.0, location) for location in self._kept(field, same_items)]
        attributes = [*self.page.attributes_for(field), *self.page.holding_attributes(field)]
        for attr in attributes:
            values = self.page.values(attr)
            scores = self.page.measure_of(field, attr)
            cheapest: dict[bytes, tuple[float, Field, Indexes]] = {}
            for place in sorted(
                self._locations_for(scores, values, attr, field), key=lambda p: p[0]
            ):
                cheapest.setdefault(place[2].tobytes(), place)
            for cost, spec, nodes in cheapest.values():
                location = FieldLocation(
                    replace(spec, attr=attr), nodes, self.page.values_at(nodes, attr)
                )
                costed.append((cost + OTHER_ATTRIBUTE_COST * (attr != field.spec.attr), location))
        if self.page.is_amount(field) and field.context and not field.context.struck:
            costed += self._on_sale(field, costed)
        return self._shortlist(field, costed)

    def _on_sale(
        self, field: TargetField, costed: list[tuple[float, FieldLocation]]
    ) -> list[tuple[float, FieldLocation]]:
        """The plainest locations with struck-out values, changed to read the current ones."""

        def selectors_of(item: int, node: Node) -> list[str]:
            cheapest = _selectors(self.index, node, self.item_nodes[item])[:MOST_SELECTORS]
            written = (f"{outer} {inner}".strip() for _, outer, inner in cheapest)
            firsts = ((css, self._first("css", self.index.matches(css))[0]) for css in written)
            return list(islice((css for css, nodes in firsts if nodes[item] == node.index), 3))

        struck = [pair for pair in costed if self.index.is_struck(pair[1].nodes).any()]
        return [
            (cost + STABLE, current)
            for cost, location in sorted(struck, key=lambda pair: pair[0])[:3]
            if (
                current := without_struck(self.page, field, location, self.item_nodes, selectors_of)
            )
        ]

    def _shortlist(
        self, field: TargetField, costed: list[tuple[float, FieldLocation]]
    ) -> list[FieldLocation]:
        distinct: dict[bytes, FieldLocation] = {}
        for _, location in sorted(costed, key=lambda pair: pair[0]):
            if location.values.any():
                distinct.setdefault(location.values.tobytes(), location)
        locations = sorted(distinct.values(), key=lambda location: -self._quality(field, location))
        locations = [
            at for rank, at in enumerate(locations) if rank < 2 * LOCATIONS_A_FIELD or at.kept
        ]
        locations = [
            at for at in locations if at.kept or not any(_improves(o, at, field) for o in locations)
        ]
        locations = [at for rank, at in enumerate(locations) if rank < LOCATIONS_A_FIELD or at.kept]
        if locations and not field.is_link:
            locations += self._labelled(field, locations[0])
            locations += self._completed(field, locations[0], list(distinct.values()))
            locations += parts_of(self.page, field, list(distinct.values()), locations[0])
        return locations

    def every_location(self, attr: str | None) -> list[FieldLocation]:
        """All locations inside the items that have values of their own, plainest first."""
        values = self.page.values(attr)
        places = [(0.0, Field(), self.items)]
        for exemplar in self.exemplars:
            for node in self.item_nodes[exemplar].descendants()[:MOST_NODES]:
                places += self._locations_of("css", exemplar, node) if values[node.index] else []
        distinct: dict[bytes, FieldLocation] = {}
        for _, spec, nodes in sorted(places, key=lambda place: place[0]):
            location = FieldLocation(
                replace(spec, attr=attr), nodes, self.page.values_at(nodes, attr)
            )
            distinct.setdefault(location.values.tobytes(), location)
        return list(distinct.values())

    def _quality(self, field: TargetField, location: FieldLocation) -> float:
        if field.pinned and self.page.table.numbers([field.pinned])[0] in location.values:
            return 2.0
        filled = location.values[location.values > 0]
        like = self.page.table.measures[field.name][filled, LIKE].mean()
        return float(like) * min(1.0, 0.4 + len(filled) / len(location.values) / field.fill * 0.6)

    def _kept(self, field: TargetField, same_items: bool) -> list[FieldLocation]:
        spec = field.spec
        portable = spec.label or spec.column or spec.regex or spec.jsonld
        # In other items the author's names may still hold, and their positions mean nothing.
        named = spec.css and ":" not in spec.css
        if self.page.target.wrapper is None or not (same_items or portable or named):
            return []
        return [replace(self.page.run(spec, self.item_nodes), kept=True)]

    def _locations_for(
        self, scores: Floats, values: Indexes, attr: str | None, field: TargetField
    ) -> Iterator[tuple[float, Field, Indexes]]:
        if values[self.items].any():
            yield _looseness(self.index, self.item_nodes[self.exemplars[0]]), Field(), self.items
        for exemplar in self.exemplars:
            item = self.item_nodes[exemplar]
            ranges = [
                ("css", item.index + 1, item.stop),
                ("after", item.stop, self.reach[exemplar]),
            ]
            if not field.is_link and (field.spec.above or field.distinct < GROUPING):
                start = self._group_start(exemplar)
                ranges.append(("above", max(0, start - REACH_ABOVE), start))
            for way, start, stop in ranges:
                stop = min(stop, start + MOST_NODES)
                order = start + np.argsort(-scores[start:stop], kind="stable")
                floor = 0.0 if way == "css" else LEAST_OUTSIDE
                best = list(dict.fromkeys(values[order[scores[order] > floor]].tolist()))
                wanted = set(best[: NODES_A_FIELD if way == "css" else 2])
                for i, value in zip(order.tolist(), values[order].tolist(), strict=True):
                    if value in wanted:
                        yield from self._locations_of(way, exemplar, self.index.nodes[i])

    def _group_start(self, exemplar: int) -> int:
        while exemplar and self.items[exemplar] == self.index.stop[self.items[exemplar - 1]]:
            exemplar -= 1
        return int(self.items[exemplar])

    def _locations_of(
        self, way: str, exemplar: int, node: Node
    ) -> list[tuple[float, Field, Indexes]]:
        """Selectors that lead from the exemplar to `node`, and where each leads in all items."""
        if (way, node.index) in self._locations:
            return self._locations[way, node.index]
        if (way, node.index) in self._settled:
            return []
        places = self._locations[way, node.index] = []
        item, index = self.item_nodes[exemplar], self.index
        enough = float("inf")
        twins = self._twins(way, exemplar, node)
        for cost, outer, inner in _selectors(index, node, item)[:MOST_SELECTORS]:
            if cost > enough + 1:
                break
            if (way, outer, inner) not in self._firsts:
                matches = index.matches(inner)
                if outer:
                    matches = matches[index.under(outer)[matches]]
                self._firsts[way, outer, inner] = self._first(way, matches)
            nodes, ambiguous = self._firsts[way, outer, inner]
            if nodes[exemplar] != node.index:
                continue
            cost += AMBIGUITY_COST * ambiguous + (way != "css") + _looseness(index, node)
            css = f"{outer} {inner}".strip()
            spec = {"css": Field(css=css), "after": Field(after=css), "above": Field(above=css)}
            places.append((cost, spec[way], nodes))
            # No dearer selector can do better than to reach every twin of the node, and no other.
            if np.array_equal(nodes, twins):
                enough = min(enough, cost)
                self._settled.update((way, i) for i in nodes[self.exemplars].tolist())
        return places

    def _twins(self, way: str, exemplar: int, node: Node) -> Indexes:
        """In each item, the node that plays the same part. Of several, the one in its position."""
        index = self.index
        same = index.role == index.role[node.index]
        nodes, _ = self._first(way, np.flatnonzero(same))
        if nodes[exemplar] != node.index:
            same &= index.position == node.position
            parent = index.parent[node.index]
            if parent > self.items[exemplar]:
                same &= index.position[index.parent] == index.position[parent]
            nodes, _ = self._first(way, np.flatnonzero(same))
        return nodes

    def _first(self, way: str, matches: Indexes) -> tuple[Indexes, bool]:
        """Each item's match, and whether some item has a second."""
        padded = np.concatenate([matches, [len(self.index.nodes)] * 2, [-1]])
        if way == "above":
            return padded[np.searchsorted(matches, self.items) - 1], False
        stops = self.index.stop[self.items]
        start, limit = (self.items + 1, stops) if way == "css" else (stops, self.reach)
        first = np.searchsorted(matches, start)
        nodes = np.where(padded[first] < limit, padded[first], -1)
        return nodes, bool((padded[first + 1] < limit).any())

    def _labelled(self, field: TargetField, best: FieldLocation) -> list[FieldLocation]:
        """Values found by their label, for items in which they move or have no element."""
        labels = Counter(
            self.index.label_before(self.index.nodes[i]) for i in best.nodes[:12] if i >= 0
        )
        wanted = {field.context.label if field.context else "", field.name.replace("_", " ")}
        tried = [text for text, count in labels.most_common(1) if count > 1 and text.endswith(":")]
        item = self.item_nodes[self.exemplars[0]]
        tried += self.index.labels_in(item, wanted)
        locations = (
            self.page.run(Field(label=label.rstrip(": ")), self.item_nodes)
            for label in dict.fromkeys(tried)
            if beside_label(item, label)
        )
        return [
            location for location in locations if not np.array_equal(location.values, best.values)
        ]

    def _completed(
        self, field: TargetField, best: FieldLocation, others: Sequence[FieldLocation]
    ) -> list[FieldLocation]:
        """The best location, joined with one that fills exactly the items that it misses."""
        missing = np.flatnonzero(best.values == 0)
        if field.fill < 1 or not best.spec.css or not 0 < len(missing) <= len(self.items) / 2:
            return []
        scores = self.page.measure(field)
        item = self.item_nodes[missing[0]]
        inside = np.arange(item.index + 1, item.stop)
        if not len(inside) or scores[inside].max() < LEAST_FILLER:
            return []
        node = self.index.nodes[inside[np.argmax(scores[inside])]]
        taken = {int(location.nodes[missing[0]]) for location in others if location.values.all()}
        for _, spec, nodes in self._locations_of("css", int(missing[0]), node):
            if node.index not in taken and np.array_equal(np.flatnonzero(nodes >= 0), missing):
                union = replace(best.spec, css=f"{best.spec.css}, {spec.css}")
                return [self.page.run(union, self.item_nodes)]
        return []


def _looseness(index: PageIndex, node: Node) -> float:
    """The cost of a node whose whole text is that of a heading or a well-named node inside it."""
    inner = node
    while node.tag not in HEADINGS and node.end > node.start:
        same = (
            child for child in inner.children if (child.start, child.end) == (node.start, node.end)
        )
        if (found := next(same, None)) is None:
            break
        inner = found
        if inner.tag in HEADINGS or (
            index.tokens[inner.index][0][0] < TAG <= index.tokens[node.index][0][0]
        ):
            return LOOSE_COST
    return 0.0


def _improves(better: FieldLocation, location: FieldLocation, field: TargetField) -> bool:
    """Whether `location` is only a part of `better`, or a roundabout way to the same values."""
    if better is location or better.spec.after or better.spec.above:
        return False
    same = better.values == location.values
    if location.spec.after or location.spec.above:
        return bool(same.mean() > 0.5)
    filled = float((better.values > 0).mean())
    return filled <= field.fill + 0.1 and bool((same | (location.values == 0)).all())


def _selectors(index: PageIndex, node: Node, item: Node) -> list[tuple[float, str, str]]:
    """Cost, ancestor part and own part of the selectors worth trying, cheapest first."""
    own = _names(index, node)
    if node.tag == "a" and (extension := extension_of(node.attrs.get("href") or "")):
        own.append((POSITION - 0.5, f"a[href*={quoted('.' + extension)}]"))
    twins = [n for n in node.parent.children[:50] if n.tag == node.tag] if node.parent else []
    if len(twins) > 1 and node in twins and node.tag != "td":
        own.append((POSITION + 0.2, f"{tag_token(node)}:nth-of-type({twins.index(node) + 1})"))
        if node is twins[-1]:
            own.append((POSITION + 0.4, f"{tag_token(node)}:last-of-type"))
    selectors = [(cost, "", token) for cost, token in own]
    for _, ancestor in zip(range(5), node.ancestors(), strict=False):
        if ancestor.contains(item):
            break
        selectors += [
            (outer_cost + cost - STABLE / 2, outer, token)
            for outer_cost, outer in _names(index, ancestor)
            for cost, token in own
        ]
    # Nearly every cell is told by its column, so those forms must not fall off the end.
    return sorted(selectors, key=lambda entry: entry[0] - entry[1].startswith("td:"))


def _names(index: PageIndex, node: Node) -> list[tuple[float, str]]:
    tag = tag_token(node)
    named = [pair for pair in index.tokens[node.index] if pair[1][0] != "#" and pair[1] != tag]
    names = [*named[:3], (TAG, tag)]
    if node.parent and len(node.parent.children) > 1:
        names.append((POSITION, f"{tag}:nth-child({node.position})"))
    return names
