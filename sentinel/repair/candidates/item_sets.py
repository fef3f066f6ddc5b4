"""Proposes sets of nodes that could be the items."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from heapq import nlargest
from math import log

import numpy as np

from sentinel.extract.tree import Node
from sentinel.repair.inputs.page_index import Flags, Floats, Indexes, PageIndex
from sentinel.repair.similarity.strings import SURE_MATCH

SUBSETS_A_FAMILY = 4
ROUGH = {"recall": 0.4, "alone": 0.1, "size": 0.01, "fewer": 0.07, "more": 0.05, "twice": 0.1}
UNTIDY = {"mixed": 0.15, "nested": 0.1, "margin": 0.1}
"""The terms of the rough score, beside mean likeness. They only choose what is ranked in full."""
CLEARLY_BETTER = 0.03
"""The gain in mean likeness for which a small part of a family is ranked on its own."""
LEADING = 0.6
"""A family needs a member with this share of the page's best likeness."""
NEVER_ITEMS = frozenset({"html", "head", "body", "title"})
Span = tuple[int, int]


@dataclass(frozen=True)
class ItemScores:
    """What a set of items should look like, node by node."""

    likeness: Floats
    """How much each node looks like an item."""
    recalled: Floats
    """How well it holds one of the known values."""
    needed: Flags
    """Each set must have one of these."""
    known_count: int
    count: int
    """How many items there were. 0 if the known values are only examples."""

    def of_totals(self, size: int, likeness: float, recalled: float) -> float:
        """A rough score, good enough to choose the sets that get a full look."""
        recall = recalled / max(1, self.known_count)
        alone = size == 1 and (self.count or 9) > 2
        score = likeness / size + ROUGH["recall"] * min(1.0, recall) - ROUGH["alone"] * alone
        if not self.count:
            # More matches than examples are a sign of two copies.
            twice = log(max(1.0, recall)) if self.known_count else 0.0
            return score + ROUGH["more"] * min(log(size), 3.5) - ROUGH["twice"] * min(twice, 1.0)
        fewer = min(0.0, log(size / self.count))
        return score + ROUGH["fewer"] * fewer + ROUGH["size"] * min(log(size), 4)

    def score(self, members: Indexes) -> float:
        return self.of_totals(
            len(members), float(self.likeness[members].sum()), float(self.recalled[members].sum())
        )

    def stands_out(self, part: Indexes, family: Indexes) -> bool:
        """Whether a part is worth a look of its own: it is large, or better than the rest."""
        if 3 * len(part) >= len(family):
            return True
        return any(
            each[part].mean() - each[family].mean() > CLEARLY_BETTER
            for each in (self.likeness, self.recalled)
        )

    def best_case(self, family: Indexes) -> float:
        """What the family's best members would score on their own."""
        best = np.sort(self.likeness[family])[-max(6, self.count or 10) :]
        own = self.of_totals(len(best), float(best.sum()), float(self.recalled[family].sum()))
        return own - ROUGH["size"] * log(len(family) / len(best))


def item_sets(index: PageIndex, scores: ItemScores, *, breadth: int, reach: float) -> list[Indexes]:
    """Item sets, best first: parts of the top `breadth` families, within `reach` of the best."""
    families = sorted(_families(index, scores), key=scores.best_case, reverse=True)
    found: dict[bytes, Indexes] = {}
    for family in families[:breadth]:
        parts = [
            part for part in _subsets(index, family, scores) if scores.stands_out(part, family)
        ]
        found |= {members.tobytes(): members for members in (family, *parts)}
    for members in _around_recalled(index, scores.likeness, scores.recalled):
        found[members.tobytes()] = members
    scored = [
        (scores.score(members) - _untidiness(index, members), members)
        for members in found.values()
        if scores.needed[members].any()
    ]
    scored.sort(key=lambda pair: -pair[0])
    return [members for score, members in scored if score >= scored[0][0] - reach]


def _untidiness(index: PageIndex, members: Indexes) -> float:
    size = len(members)
    mixed = 1 - np.bincount(index.path[members]).max() / size
    nested = (index.stop[members[:-1]] > members[1:]).any()
    margin = UNTIDY["margin"] * np.count_nonzero(index.margin[members]) / size
    return float(UNTIDY["mixed"] * mixed + UNTIDY["nested"] * nested + margin)


def _around_recalled(index: PageIndex, likeness: Floats, recalled: Floats) -> Iterator[Indexes]:
    """The nodes with old values and their twins, however many rules of the template made them."""
    by_tag = defaultdict(list)
    for i in np.flatnonzero((recalled > SURE_MATCH) & ~index.hidden).tolist():
        by_tag[index.nodes[i].tag].append(i)
    for holders in sorted(by_tag.values(), key=len)[-3:]:
        first, last = index.nodes[holders[0]], index.nodes[holders[-1]]
        container = next((node for node in first.ancestors() if node.contains(last)), None)
        if container and len(holders) > 2:
            inside = np.arange(container.index + 1, container.stop)
            members = inside[
                np.isin(index.role[inside], index.role[holders]) & (likeness[inside] > 0)
            ]
            if len(members):
                yield members


def _families(index: PageIndex, scores: ItemScores) -> list[Indexes]:
    """Nodes that a page's template would have made by one rule."""
    families: dict[object, list[int]] = defaultdict(list)
    roles, names = index.role.tolist(), index.group_names
    for i in np.flatnonzero(scores.likeness > 0).tolist():
        node = index.nodes[i]
        if node.tag in NEVER_ITEMS or node.parent is None:
            continue
        path = node.path
        families[path].append(i)
        families[node.parent.tag, node.tag].append(i)
        families[path, roles[i]].append(i)
        families[path, ">", node.children[0].tag if node.children else ""].append(i)
        for token in names[i]:
            families[token].append(i)
            families[path, token].append(i)
        if not _is_subheading(node):
            families[path, "plain"].append(i)
    good = scores.likeness > LEADING * scores.likeness[scores.needed].max(initial=0)
    leads = set(np.flatnonzero(good & scores.needed).tolist())
    distinct = dict.fromkeys(map(tuple, families.values()))
    return [np.array(family) for family in distinct if not leads.isdisjoint(family)]


def _is_subheading(node: Node) -> bool:
    first = node.children[0] if node.children else None
    return first is not None and (
        first.tag == "th" or (first.tag in ("b", "strong", "h3", "h4") and first.end == node.end)
    )


def _subsets(index: PageIndex, family: Indexes, scores: ItemScores) -> Iterator[Indexes]:
    """The members inside one container, or inside all containers with one name or position."""
    likeness = [0.0, *np.cumsum(scores.likeness[family]).tolist()]
    recalled = [0.0, *np.cumsum(scores.recalled[family]).tolist()]
    smallest = 1 if (scores.count or 9) <= 2 else 2
    scored = []
    for spans in dict.fromkeys(_containers(index, family, smallest)):
        size, alike, held = 0, 0.0, 0.0
        for start, stop in spans:
            size += stop - start
            alike += likeness[stop] - likeness[start]
            held += recalled[stop] - recalled[start]
        if smallest <= size < len(family):
            scored.append((scores.of_totals(size, alike, held), size, spans))
    # The largest go in as well: a small, pure part always looks better than the whole list.
    best = nlargest(SUBSETS_A_FAMILY, scored)
    large = nlargest(SUBSETS_A_FAMILY, scored, key=lambda entry: entry[0] + 0.1 * log(entry[1]))
    for _, _, spans in dict.fromkeys([*best, *large]):
        yield np.concatenate([family[start:stop] for start, stop in spans])
    shown = family[~index.hidden[family]]
    if smallest <= len(shown) < len(family):
        yield shown


def _containers(index: PageIndex, family: Indexes, smallest: int) -> Iterator[tuple[Span, ...]]:
    """Each container's members are one span of the family, which is in page order."""
    starts = np.searchsorted(family, np.arange(family[-1]), "right")
    stops = np.searchsorted(family, index.stop[: family[-1]])
    holders = np.flatnonzero((stops > starts) & (stops - starts < len(family)))
    named: dict[object, list[Span]] = defaultdict(list)
    nodes, names = index.nodes, index.group_names
    edges = zip(starts[holders].tolist(), stops[holders].tolist(), strict=True)
    for i, span in zip(holders.tolist(), edges, strict=True):
        start, stop = span
        if stop - start >= smallest:
            yield (span,)
        for name in (*names[i], (nodes[i].path, nodes[i].position)):
            spans = named[name]
            if not spans or start > spans[-1][1]:
                spans.append(span)
            elif stop > spans[-1][1]:
                spans[-1] = (spans[-1][0], stop)
    yield from map(tuple, named.values())
