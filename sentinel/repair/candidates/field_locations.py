"""The places in a set of items from which a field could take its values."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from sentinel.detect.value_types import extension_of
from sentinel.extract.locators.labels import beside_label
from sentinel.extract.rows import reach_after
from sentinel.extract.tree import Node
from sentinel.model import Field
from sentinel.repair.candidates.substrings import parts_of
from sentinel.repair.inputs.page_index import Floats, Indexes, PageIndex
from sentinel.repair.inputs.scored_page import FieldLocation, ScoredPage
from sentinel.repair.inputs.target import TargetField
from sentinel.repair.selectors.name_costs import POSITION, STABLE, TAG, quoted, tag_token
from sentinel.repair.similarity.strings import LIKE

NODES_A_FIELD = 6
SLOTS_A_FIELD = 8
MOST_SELECTORS = 60
MOST_NODES = 400
REACH_ABOVE = 12
AMBIGUITY_COST = 3.0


class LocationFinder:
    def __init__(self, reading: ScoredPage, items: Indexes, promise: Floats) -> None:
        self.reading, self.view, self.items = reading, reading.view, items
        self.item_nodes = [self.view.nodes[index] for index in items]
        following = [*self.item_nodes[1:], None]
        self.reach = np.array(list(map(reach_after, self.item_nodes, following)), np.intp)
        sizes = self.view.stop[items] - items
        typical = np.argsort(-promise[items], kind="stable")[: max(1, len(items) // 2)]
        picks = [typical[0], typical[-1], typical[np.argmax(sizes[typical])]]
        for known in reading.memory.fields.values():
            if known.pinned and (pinned := np.flatnonzero(reading.pinned(known))).size:
                picks.append(np.maximum(np.searchsorted(items, pinned[-1], "right") - 1, 0))
        self.exemplars = list(dict.fromkeys(map(int, picks)))
        self._places: dict[tuple[str, int], list[tuple[float, Field, Indexes]]] = {}

        self._settled: set[tuple[str, int]] = set()
        self._firsts: dict[tuple[str, str, str], tuple[Indexes, bool]] = {}

    def slots(self, known: TargetField, same_items: bool) -> list[FieldLocation]:
        """The field's likeliest slots. Of those with the same values, the plainest stands."""
        costed = [(-1.0, slot) for slot in self._kept(known, same_items)]
        attributes = [*self.reading.attributes_for(known), *self.reading.holding_attributes(known)]
        for attr in attributes:
            values = self.reading.values(attr)
            scores = self.reading.measure_of(known, attr)
            cheapest: dict[bytes, tuple[float, Field, Indexes]] = {}
            for place in sorted(self._places_for(scores, values, attr, known), key=lambda p: p[0]):
                cheapest.setdefault(place[2].tobytes(), place)
            for cost, spec, nodes in cheapest.values():
                slot = FieldLocation(
                    replace(spec, attr=attr), nodes, self.reading.values_at(nodes, attr)
                )
                costed.append((cost + 5 * (attr != known.spec.attr), slot))
        distinct: dict[bytes, FieldLocation] = {}
        for _, slot in sorted(costed, key=lambda pair: pair[0]):
            if slot.values.any():
                distinct.setdefault(slot.values.tobytes(), slot)
        slots = sorted(distinct.values(), key=lambda slot: -self._quality(known, slot))
        slots = [s for rank, s in enumerate(slots) if rank < 2 * SLOTS_A_FIELD or s.kept]
        slots = [s for s in slots if s.kept or not any(_improves(o, s, known) for o in slots)]
        slots = [s for rank, s in enumerate(slots) if rank < SLOTS_A_FIELD or s.kept]
        if slots and not known.is_link:
            slots += self._labelled(known, slots[0])
            slots += self._completed(known, slots[0], list(distinct.values()))
            slots += parts_of(self.reading, known, list(distinct.values()), slots[0])
        return slots

    def every_slot(self, attr: str | None) -> list[FieldLocation]:
        """All slots inside the items that have values of their own, plainest first."""
        values = self.reading.values(attr)
        places = [(0.0, Field(), self.items)]
        for exemplar in self.exemplars:
            for node in self.item_nodes[exemplar].descendants()[:MOST_NODES]:
                places += self._places_of("css", exemplar, node) if values[node.index] else []
        distinct: dict[bytes, FieldLocation] = {}
        for _, spec, nodes in sorted(places, key=lambda place: place[0]):
            slot = FieldLocation(
                replace(spec, attr=attr), nodes, self.reading.values_at(nodes, attr)
            )
            distinct.setdefault(slot.values.tobytes(), slot)
        return list(distinct.values())

    def _quality(self, known: TargetField, slot: FieldLocation) -> float:
        if known.pinned and self.reading.table.numbers([known.pinned])[0] in slot.values:
            return 2.0
        filled = slot.values[slot.values > 0]
        like = self.reading.table.measures[known.name][filled, LIKE].mean()
        return float(like) * min(1.0, 0.4 + len(filled) / len(slot.values) / known.fill * 0.6)

    def _kept(self, known: TargetField, same_items: bool) -> list[FieldLocation]:
        spec = known.spec
        portable = spec.label or spec.column or spec.regex or spec.jsonld
        if self.reading.memory.wrapper is None or not (same_items or portable):
            return []
        return [replace(self.reading.run(spec, self.item_nodes), kept=True)]

    def _places_for(
        self, scores: Floats, values: Indexes, attr: str | None, known: TargetField
    ) -> Iterator[tuple[float, Field, Indexes]]:
        if values[self.items].any():
            yield 0.0, Field(), self.items
        for exemplar in self.exemplars:
            item = self.item_nodes[exemplar]
            ranges = [
                ("css", item.index + 1, item.stop),
                ("after", item.stop, self.reach[exemplar]),
            ]
            if not known.is_link and (known.spec.above or known.distinct < 0.7):
                start = self._group_start(exemplar)
                ranges.append(("above", max(0, start - REACH_ABOVE), start))
            for way, start, stop in ranges:
                stop = min(stop, start + MOST_NODES)
                order = start + np.argsort(-scores[start:stop], kind="stable")
                floor = 0.0 if way == "css" else 0.55
                best = list(dict.fromkeys(values[order[scores[order] > floor]].tolist()))
                wanted = set(best[: NODES_A_FIELD if way == "css" else 2])
                for index, value in zip(order.tolist(), values[order].tolist(), strict=True):
                    if value in wanted:
                        yield from self._places_of(way, exemplar, self.view.nodes[index])

    def _group_start(self, exemplar: int) -> int:
        while exemplar and self.items[exemplar] == self.view.stop[self.items[exemplar - 1]]:
            exemplar -= 1
        return int(self.items[exemplar])

    def _places_of(self, way: str, exemplar: int, node: Node) -> list[tuple[float, Field, Indexes]]:
        """Selectors that lead from the exemplar to `node`, and where each leads in all items."""
        if (way, node.index) in self._places:
            return self._places[way, node.index]
        if (way, node.index) in self._settled:
            return []
        places = self._places[way, node.index] = []
        item, view = self.item_nodes[exemplar], self.view
        enough = float("inf")
        twins = self._twins(way, exemplar, node)
        for cost, outer, inner in _selectors(view, node, item)[:MOST_SELECTORS]:
            if cost > enough + 1:
                break
            if (way, outer, inner) not in self._firsts:
                matches = view.matches(inner)
                if outer:
                    matches = matches[view.under(outer)[matches]]
                self._firsts[way, outer, inner] = self._first(way, matches)
            nodes, ambiguous = self._firsts[way, outer, inner]
            if nodes[exemplar] != node.index:
                continue
            cost += AMBIGUITY_COST * ambiguous + (way != "css")
            css = f"{outer} {inner}".strip()
            spec = {"css": Field(css=css), "after": Field(after=css), "above": Field(above=css)}
            places.append((cost, spec[way], nodes))
            # No dearer selector can do better than to reach every twin of the node, and no other.
            if np.array_equal(nodes, twins):
                enough = min(enough, cost)
                self._settled.update((way, index) for index in nodes[self.exemplars].tolist())
        return places

    def _twins(self, way: str, exemplar: int, node: Node) -> Indexes:
        """In each item, the node that plays the same part. Of several, the one in its position."""
        view = self.view
        same = view.role == view.role[node.index]
        nodes, _ = self._first(way, np.flatnonzero(same))
        if nodes[exemplar] != node.index:
            same &= view.position == node.position
            parent = view.parent[node.index]
            if parent > self.items[exemplar]:
                same &= view.position[view.parent] == view.position[parent]
            nodes, _ = self._first(way, np.flatnonzero(same))
        return nodes

    def _first(self, way: str, matches: Indexes) -> tuple[Indexes, bool]:
        """Each item's match, and whether some item has a second."""
        padded = np.concatenate([matches, [len(self.view.nodes)] * 2, [-1]])
        if way == "above":
            return padded[np.searchsorted(matches, self.items) - 1], False
        stops = self.view.stop[self.items]
        start, limit = (self.items + 1, stops) if way == "css" else (stops, self.reach)
        first = np.searchsorted(matches, start)
        nodes = np.where(padded[first] < limit, padded[first], -1)
        return nodes, bool((padded[first + 1] < limit).any())

    def _labelled(self, known: TargetField, best: FieldLocation) -> list[FieldLocation]:
        """Values found by their label, for items in which they move or have no element."""
        labels = Counter(
            self.view.label_before(self.view.nodes[index])
            for index in best.nodes[:12]
            if index >= 0
        )
        wanted = {known.setting.label if known.setting else "", known.name.replace("_", " ")}
        tried = [text for text, count in labels.most_common(1) if count > 1 and text.endswith(":")]
        item = self.item_nodes[self.exemplars[0]]
        tried += self.view.labels_in(item, wanted)
        slots = (
            self.reading.run(Field(label=label.rstrip(": ")), self.item_nodes)
            for label in dict.fromkeys(tried)
            if beside_label(item, label)
        )
        return [slot for slot in slots if not np.array_equal(slot.values, best.values)]

    def _completed(
        self, known: TargetField, best: FieldLocation, others: Sequence[FieldLocation]
    ) -> list[FieldLocation]:
        """The best slot, joined with one that fills exactly the items that it misses."""
        missing = np.flatnonzero(best.values == 0)
        if known.fill < 1 or not best.spec.css or not 0 < len(missing) <= len(self.items) / 2:
            return []
        scores = self.reading.measure(known)
        item = self.item_nodes[missing[0]]
        inside = np.arange(item.index + 1, item.stop)
        if not len(inside) or scores[inside].max() < 0.6:
            return []
        node = self.view.nodes[inside[np.argmax(scores[inside])]]
        taken = {int(slot.nodes[missing[0]]) for slot in others if slot.values.all()}
        for _, spec, nodes in self._places_of("css", int(missing[0]), node):
            if node.index not in taken and np.array_equal(np.flatnonzero(nodes >= 0), missing):
                union = replace(best.spec, css=f"{best.spec.css}, {spec.css}")
                return [self.reading.run(union, self.item_nodes)]
        return []


def _improves(better: FieldLocation, slot: FieldLocation, known: TargetField) -> bool:
    """Whether `slot` is only a part of `better`, or a roundabout way to the same values."""
    if better is slot or better.spec.after or better.spec.above:
        return False
    same = better.values == slot.values
    if slot.spec.after or slot.spec.above:
        return bool(same.mean() > 0.5)
    filled = float((better.values > 0).mean())
    return filled <= known.fill + 0.1 and bool((same | (slot.values == 0)).all())


def _selectors(view: PageIndex, node: Node, item: Node) -> list[tuple[float, str, str]]:
    """Cost, ancestor part and own part of the selectors worth trying, cheapest first."""
    own = _names(view, node)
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
            for outer_cost, outer in _names(view, ancestor)
            for cost, token in own
        ]
    # Nearly every cell is told by its column, so those forms must not fall off the end.
    return sorted(selectors, key=lambda entry: entry[0] - entry[1].startswith("td:"))


def _names(view: PageIndex, node: Node) -> list[tuple[float, str]]:
    tag = tag_token(node)
    named = [pair for pair in view.tokens[node.index] if pair[1][0] != "#" and pair[1] != tag]
    names = [*named[:3], (TAG, tag)]
    if node.parent and len(node.parent.children) > 1:
        names.append((POSITION, f"{tag}:nth-child({node.position})"))
    return names
