"""Proposes sets of nodes that could be the items."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from heapq import nlargest
from math import log

import numpy as np

from sentinel.extract.tree import Node
from sentinel.repair.inputs.page_index import Flags, Floats, Indexes, PageIndex

SUBSETS_A_FAMILY = 4
NEVER_ITEMS = frozenset({"html", "head", "body", "title"})
Span = tuple[int, int]


@dataclass(frozen=True)
class ItemScores:
    """What a set of items should look like, node by node."""

    promise: Floats
    """How much each node looks like an item."""
    recalled: Floats
    """How well it holds one of the known values."""
    needed: Flags
    """Each set must have one of these."""
    known_count: int
    count: int | None
    """How many items there were. None if the known values are only examples."""

    def of_totals(self, size: int, promise: float, recalled: float) -> float:
        """A rough score, good enough to choose the sets that get a full look."""
        recall = recalled / max(1, self.known_count)
        alone = size == 1 and (self.count or 9) > 2
        score = promise / size + 0.4 * min(1.0, recall) - 0.1 * alone
        if self.count is None:
            # More matches than examples are a sign of two copies.
            twice = log(max(1.0, recall)) if self.known_count else 0.0
            return score + 0.05 * min(log(size), 3.5) - 0.1 * min(twice, 1.0)
        return score + 0.07 * min(0.0, log(size / self.count)) + 0.01 * min(log(size), 4)

    def score(self, members: Indexes) -> float:
        return self.of_totals(
            len(members), float(self.promise[members].sum()), float(self.recalled[members].sum())
        )

    def stands_out(self, part: Indexes, family: Indexes) -> bool:
        """Whether a part is worth a look of its own: it is large, or better than the rest."""
        if 3 * len(part) >= len(family):
            return True
        return any(
            each[part].mean() - each[family].mean() > 0.03 for each in (self.promise, self.recalled)
        )

    def best_case(self, family: Indexes) -> float:
        """What the family's best members would score on their own."""
        best = np.sort(self.promise[family])[-max(6, self.count or 10) :]
        own = self.of_totals(len(best), float(best.sum()), float(self.recalled[family].sum()))
        return own - 0.01 * log(len(family) / len(best))


def item_sets(view: PageIndex, quarry: ItemScores, *, breadth: int, reach: float) -> list[Indexes]:
    """Most promising first: parts of the best `breadth` families, within `reach` of the best."""
    families = sorted(_families(view, quarry), key=quarry.best_case, reverse=True)
    found: dict[bytes, Indexes] = {}
    for family in families[:breadth]:
        parts = [part for part in _subsets(view, family, quarry) if quarry.stands_out(part, family)]
        found |= {members.tobytes(): members for members in (family, *parts)}
    for members in _around_recalled(view, quarry.promise, quarry.recalled):
        found[members.tobytes()] = members
    scored = [
        (quarry.score(members) - _untidiness(view, members), members)
        for members in found.values()
        if quarry.needed[members].any()
    ]
    scored.sort(key=lambda pair: -pair[0])
    return [members for score, members in scored if score >= scored[0][0] - reach]


def _untidiness(view: PageIndex, members: Indexes) -> float:
    size = len(members)
    mixed = 1 - np.bincount(view.path[members]).max() / size
    nested = (view.stop[members[:-1]] > members[1:]).any()
    return float(0.15 * mixed + 0.1 * nested + 0.1 * np.count_nonzero(view.margin[members]) / size)


def _around_recalled(view: PageIndex, promise: Floats, recalled: Floats) -> Iterator[Indexes]:
    """The nodes with old values and their twins, however many rules of the template made them."""
    by_tag = defaultdict(list)
    for index in np.flatnonzero((recalled > 0.8) & ~view.hidden).tolist():
        by_tag[view.nodes[index].tag].append(index)
    for known in sorted(by_tag.values(), key=len)[-3:]:
        first, last = view.nodes[known[0]], view.nodes[known[-1]]
        container = next((node for node in first.ancestors() if node.contains(last)), None)
        if container and len(known) > 2:
            inside = np.arange(container.index + 1, container.stop)
            members = inside[np.isin(view.role[inside], view.role[known]) & (promise[inside] > 0)]
            if len(members):
                yield members


def _families(view: PageIndex, quarry: ItemScores) -> list[Indexes]:
    """Nodes that a page's template would have made by one rule."""
    families: dict[object, list[int]] = defaultdict(list)
    roles, names = view.role.tolist(), view.group_names
    for index in np.flatnonzero(quarry.promise > 0).tolist():
        node = view.nodes[index]
        if node.tag in NEVER_ITEMS or node.parent is None:
            continue
        path = node.path
        families[path].append(index)
        families[node.parent.tag, node.tag].append(index)
        families[path, roles[index]].append(index)
        families[path, ">", node.children[0].tag if node.children else ""].append(index)
        for token in names[index]:
            families[token].append(index)
            families[path, token].append(index)
        if not _is_heading_in_disguise(node):
            families[path, "plain"].append(index)
    good = quarry.promise > 0.6 * quarry.promise[quarry.needed].max(initial=0)
    leads = set(np.flatnonzero(good & quarry.needed).tolist())
    distinct = dict.fromkeys(map(tuple, families.values()))
    return [np.array(family) for family in distinct if not leads.isdisjoint(family)]


def _is_heading_in_disguise(node: Node) -> bool:
    first = node.children[0] if node.children else None
    return first is not None and (
        first.tag == "th" or (first.tag in ("b", "strong", "h3", "h4") and first.end == node.end)
    )


def _subsets(view: PageIndex, family: Indexes, quarry: ItemScores) -> Iterator[Indexes]:
    """The members inside one container, or inside all containers with one name or position."""
    promise = [0.0, *np.cumsum(quarry.promise[family]).tolist()]
    recalled = [0.0, *np.cumsum(quarry.recalled[family]).tolist()]
    smallest = 1 if (quarry.count or 9) <= 2 else 2
    scored = []
    for spans in dict.fromkeys(_containers(view, family, smallest)):
        size, promised, held = 0, 0.0, 0.0
        for start, stop in spans:
            size += stop - start
            promised += promise[stop] - promise[start]
            held += recalled[stop] - recalled[start]
        if smallest <= size < len(family):
            scored.append((quarry.of_totals(size, promised, held), size, spans))
    # The largest go in as well: a small, pure part always looks better than the whole list.
    best = nlargest(SUBSETS_A_FAMILY, scored)
    large = nlargest(SUBSETS_A_FAMILY, scored, key=lambda entry: entry[0] + 0.1 * log(entry[1]))
    for _, _, spans in dict.fromkeys([*best, *large]):
        yield np.concatenate([family[start:stop] for start, stop in spans])
    shown = family[~view.hidden[family]]
    if smallest <= len(shown) < len(family):
        yield shown


def _containers(view: PageIndex, family: Indexes, smallest: int) -> Iterator[tuple[Span, ...]]:
    """Each container's members are one span of the family, which is in page order."""
    starts = np.searchsorted(family, np.arange(family[-1]), "right")
    stops = np.searchsorted(family, view.stop[: family[-1]])
    holders = np.flatnonzero((stops > starts) & (stops - starts < len(family)))
    named: dict[object, list[Span]] = defaultdict(list)
    nodes, names = view.nodes, view.group_names
    edges = zip(starts[holders].tolist(), stops[holders].tolist(), strict=True)
    for index, span in zip(holders.tolist(), edges, strict=True):
        start, stop = span
        if stop - start >= smallest:
            yield (span,)
        for name in (*names[index], (nodes[index].path, nodes[index].position)):
            spans = named[name]
            if not spans or start > spans[-1][1]:
                spans.append(span)
            elif stop > spans[-1][1]:
                spans[-1] = (spans[-1][0], stop)
    yield from map(tuple, named.values())
