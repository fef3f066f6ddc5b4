"""Proposes sets of nodes that could be the items."""

from collections import defaultdict
from collections.abc import Iterator
from math import log

import numpy as np

from sentinel.extract.tree import Node
from sentinel.repair.tokens import is_state
from sentinel.repair.view import Flags, Floats, Indexes, PageView

FAMILIES_SPLIT = 24
SUBSETS_A_FAMILY = 6
NEVER_ITEMS = frozenset({"html", "head", "body", "title"})
Span = tuple[int, int]


def item_sets(
    view: PageView, promise: Floats, recalled: Floats, count: int | None, needed: Flags
) -> list[Indexes]:
    """Most promising first.

    `promise` says how much each node looks like an item, and `recalled` whether it holds one of
    the old values. `count` is how many items there were, if that is known. Each set has
    one of the `needed` nodes.
    """
    ranker = _Ranker(promise, recalled, count)
    families = [family for family in _families(view, promise, needed) if needed[family].any()]
    families.sort(key=ranker.best_case, reverse=True)
    found: dict[bytes, tuple[float, Indexes]] = {}
    for family in families[:FAMILIES_SPLIT]:
        subsets = sorted(_subsets(view, family, ranker), key=lambda pair: -pair[0])
        subsets = [pair for pair in subsets if ranker.stands_out(pair[1], family)]
        for score, members in [(ranker.score(family), family), *subsets[:SUBSETS_A_FAMILY]]:
            found.setdefault(members.tobytes(), (score, members))
    for members in _around_recalled(view, promise, recalled):
        found.setdefault(members.tobytes(), (ranker.score(members), members))
    return [
        members
        for _, members in sorted(found.values(), key=lambda pair: -pair[0])
        if needed[members].any()
    ]


def _around_recalled(view: PageView, promise: Floats, recalled: Floats) -> Iterator[Indexes]:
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


class _Ranker:
    """A rough order, good enough to choose the sets that get a full look."""

    def __init__(self, promise: Floats, recalled: Floats, count: int | None) -> None:
        self.promise, self.recalled, self.count = promise, recalled, count

    def of_totals(self, size: int, promise: float, recalled: float) -> float:
        if self.count is None:
            return promise / size + 0.06 * log(size) + 0.35 * log(1 + recalled)
        ratio = log(size / self.count)
        alone = size == 1 and self.count > 2
        recall = min(1.0, recalled / self.count)
        return (
            promise / size
            + 0.4 * recall
            + (0.0 if ratio > 0 else 0.07) * ratio
            + 0.01 * min(log(size), 4)
            - 0.1 * alone
        )

    def score(self, members: Indexes) -> float:
        return self.of_totals(
            len(members), float(self.promise[members].sum()), float(self.recalled[members].sum())
        )

    def stands_out(self, part: Indexes, family: Indexes) -> bool:
        """Whether a part is worth a look of its own: it is large, or better than the rest."""
        gain = self.promise[part].mean() - self.promise[family].mean()
        return 3 * len(part) >= len(family) or bool(gain > 0.03)

    def best_case(self, family: Indexes) -> float:
        """What the family's best members would score on their own."""
        best = np.sort(self.promise[family])[-max(6, self.count or 10) :]
        return self.of_totals(len(best), float(best.sum()), float(self.recalled[family].sum()))


def _families(view: PageView, promise: Floats, needed: Flags) -> list[Indexes]:
    """Nodes that a page's template would have made by one rule."""
    families: dict[object, list[int]] = defaultdict(list)
    for index in np.flatnonzero(promise > 0).tolist():
        node = view.nodes[index]
        if node.tag in NEVER_ITEMS or node.parent is None:
            continue
        path = node.path
        families[path].append(index)
        families[node.parent.tag, node.tag].append(index)
        families[path, view.role[index]].append(index)
        families[path, ">", node.children[0].tag if node.children else ""].append(index)
        for _, token in view.tokens[index]:
            if token[0] != "#" and not is_state(token):
                families[token].append(index)
                families[path, token].append(index)
        if not _is_heading_in_disguise(node):
            families[path, "plain"].append(index)
    best = promise[needed].max(initial=0)
    distinct = map(np.array, dict.fromkeys(map(tuple, families.values())))
    return [family for family in distinct if promise[family].max() > best / 2]


def _is_heading_in_disguise(node: Node) -> bool:
    first = node.children[0] if node.children else None
    return first is not None and (
        first.tag == "th" or (first.tag in ("b", "strong", "h3", "h4") and first.end == node.end)
    )


def _subsets(view: PageView, family: Indexes, ranker: _Ranker) -> Iterator[tuple[float, Indexes]]:
    """The members inside one container, or inside all containers with one name or position."""
    promise = [0.0, *np.cumsum(ranker.promise[family]).tolist()]
    recalled = [0.0, *np.cumsum(ranker.recalled[family]).tolist()]
    smallest = 1 if (ranker.count or 9) <= 2 else 2
    scored = []
    for spans in dict.fromkeys(_containers(view, family)):
        size = sum(stop - start for start, stop in spans)
        if smallest <= size < len(family):
            score = ranker.of_totals(
                size,
                sum(promise[stop] - promise[start] for start, stop in spans),
                sum(recalled[stop] - recalled[start] for start, stop in spans),
            )
            scored.append((score, spans))
    scored.sort(reverse=True)
    # The largest go in as well: a small, pure part always looks better than the whole list.
    large = sorted(scored, key=lambda pair: -pair[0] - 0.1 * log(sum(b - a for a, b in pair[1])))
    for score, spans in dict.fromkeys(
        [*scored[: SUBSETS_A_FAMILY // 2], *large[:SUBSETS_A_FAMILY]]
    ):
        yield score, np.concatenate([family[start:stop] for start, stop in spans])
    shown = family[~view.hidden[family]]
    if smallest <= len(shown) < len(family):
        yield ranker.score(shown), shown


def _containers(view: PageView, family: Indexes) -> Iterator[tuple[Span, ...]]:
    """Each container's members are one span of the family, which is in page order."""
    members = family.tolist()
    ancestors: dict[int, Node] = {}
    for index in members:
        for ancestor in view.nodes[index].ancestors():
            if ancestor.index in ancestors:
                break
            ancestors[ancestor.index] = ancestor
    order = np.array(sorted(ancestors), np.intp)
    starts = np.searchsorted(family, order, "right").tolist()
    stops = np.searchsorted(family, view.stop[order]).tolist()
    named: dict[object, list[Span]] = defaultdict(list)
    for index, start, stop in zip(order.tolist(), starts, stops, strict=True):
        if stop - start == len(members):
            continue
        yield ((start, stop),)
        names: list[object] = [t for _, t in view.tokens[index] if not is_state(t)]
        for name in [*names, (ancestors[index].path, ancestors[index].position)]:
            spans = named[name]
            if spans and start <= spans[-1][1]:
                spans[-1] = (spans[-1][0], max(stop, spans[-1][1]))
            else:
                spans.append((start, stop))
    yield from map(tuple, named.values())
