"""Writes the selector that a person would have written for a set of nodes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from sentinel.extract.text import INVISIBLE
from sentinel.extract.tree import Node
from sentinel.repair.inputs.names import HASHED, POSITION, STABLE, TAG, tag_token
from sentinel.repair.inputs.page_index import Flags, Indexes, PageIndex
from sentinel.sampling import evenly

BEAM, MOST_TRIED = 4, 8
MOST_CONDITIONS = 4
MOST_PARTS = 4
"""A person writes no longer selector, and no longer union."""
BARE_TAG_COST = 3.0
"""A tag alone matches whatever else the page gains."""
FILTER_COST = 2.5
"""`:has` and `:not` cost more than two stable names, and less than a position."""

BY_CHANCE = 3.0
"""A position among alike siblings holds for a day. One among the parts of a layout lasts."""

Hint = tuple[float, str, float]
"""The cost, CSS and level of a condition that the caller knows to be meaningful."""


@dataclass(frozen=True)
class Condition:
    """Something that all the wanted nodes satisfy."""

    cost: float
    css: str
    level: float
    """0 for the node itself, 0.5 for the sibling before it, 1 for its parent, and so on."""
    holds: Flags


def selector_for(
    index: PageIndex,
    nodes: Indexes,
    harmless: Flags | None = None,
    inner: Sequence[str] = (),
    hints: Sequence[Hint] = (),
) -> tuple[float, str] | None:
    """The cheapest selector found that matches `nodes`, and else only `harmless` nodes.

    `inner` are selectors for things that every wanted node contains.
    """
    unwanted = np.ones(len(index.nodes), bool) if harmless is None else ~harmless
    unwanted[nodes] = False
    if found := next(_selectors(index, nodes, unwanted, inner, hints), None):
        return found
    for kinds in ([node.tag for node in index.nodes], index.role, index.parent):
        keyed = sorted((str(kinds[i]), i) for i in nodes.tolist())
        groups = [[i for _, i in group] for _, group in groupby(keyed, key=lambda pair: pair[0])]
        if 1 < len(groups) <= MOST_PARTS:
            parts = [
                next(_selectors(index, np.array(group), unwanted, inner, hints), None)
                for group in sorted(groups)
            ]
            if all(parts):
                written = dict.fromkeys(part for part in parts if part)
                return sum(cost for cost, _ in written), ", ".join(css for _, css in written)
    return None


def alternatives_for(
    index: PageIndex, node: Node, others: Sequence[Node], hints: Sequence[Hint]
) -> Iterator[tuple[float, str]]:
    """Selectors for a node and none of `others`, for a caller that tries them on more pages."""
    unwanted = np.isin(np.arange(len(index.nodes)), [other.index for other in others])
    return _selectors(index, np.array([node.index]), unwanted, (), hints)


def _selectors(
    index: PageIndex,
    nodes: Indexes,
    unwanted: Flags,
    inner: Sequence[str] = (),
    hints: Sequence[Hint] = (),
) -> Iterator[tuple[float, str]]:
    """Selectors that match `nodes`, which have one tag, and nothing `unwanted`. Cheapest first."""
    first = index.nodes[nodes[0]]
    kin = index.matches(tag_token(first))
    if not np.isin(nodes, kin).all():
        return
    strays = kin[unwanted[kin]]
    conditions = list(_conditions(index, nodes, strays, inner))
    for hint in hints:
        condition = Condition(*hint, unwanted)
        holds = index.flags(_written(first, [condition]))
        conditions += [replace(condition, holds=holds)] if holds[nodes].all() else []
    solved = _combinations(conditions, strays)
    if not len(strays):
        solved.insert(0, (BARE_TAG_COST if first.tag != "h1" else 0.0, ()))
    for cost, chosen in sorted(solved, key=lambda pair: pair[0])[: MOST_TRIED + len(hints)]:
        if _selects(index, css := _written(first, chosen), nodes, unwanted):
            yield cost, css
    if (path := _full_path(index, nodes)) and _selects(index, path, nodes, unwanted):
        yield 3 * HASHED, path


def _combinations(
    conditions: Sequence[Condition], strays: Indexes
) -> list[tuple[float, tuple[Condition, ...]]]:
    """Cheap sets of conditions that together shut out all strays, by beam search."""
    keeps = [condition.holds[strays] for condition in conditions]
    solved: list[tuple[float, tuple[Condition, ...]]] = []
    beam: list[tuple[float, tuple[int, ...], Flags]] = [(0.0, (), np.ones(len(strays), bool))]
    for _ in range(MOST_CONDITIONS):
        grown = {}
        for cost, used, left in beam:
            count = int(left.sum())
            for number, condition in enumerate(conditions):
                remaining = left & keeps[number]
                still = int(remaining.sum())
                chosen = tuple(sorted((*used, number)))
                if not still:
                    solved.append((cost + condition.cost, tuple(conditions[n] for n in chosen)))
                elif still < count:
                    grown[chosen] = (cost + condition.cost, chosen, remaining)
        bar = min((cost for cost, _ in solved), default=float("inf"))
        open_ends = [entry for entry in grown.values() if entry[0] + STABLE < bar]
        beam = sorted(open_ends, key=lambda e: e[0] + 2 * np.log(1 + e[2].sum()))[:BEAM]
        beam += sorted(open_ends, key=lambda e: e[0])[:1]
    return solved


def _selects(index: PageIndex, css: str, nodes: Indexes, unwanted: Flags) -> bool:
    matched = np.array([node.index for node in index.document.select(css)], np.intp)
    return bool(np.isin(nodes, matched).all() and not unwanted[matched].any())


def _written(node: Node, conditions: Sequence[Condition]) -> str:
    own = [c.css for c in conditions if c.level == 0]
    tag = tag_token(node)
    css = tag + "".join(part.removeprefix(tag) for part in own)
    css = own[0] if len(own) == 1 and own[0][0] == "#" else css
    outer = sorted((c for c in conditions if c.level), key=lambda c: -c.level)
    return " ".join([*(condition.css for condition in outer), css])


def _conditions(
    index: PageIndex, nodes: Indexes, strays: Indexes, inner: Sequence[str]
) -> Iterator[Condition]:
    first = index.nodes[nodes[0]]
    tag = tag_token(first)
    offered = [
        Condition(cost + 0.2 * (css[0] == "#"), css, 0, index.flags(css))
        for cost, css in [*index.tokens[first.index], *_positions(first)]
        if css != tag
    ]
    for level, ancestor in enumerate(first.ancestors(), 1):
        if ancestor.depth < 2 or level > 14:
            break
        # Far ancestors make a selector depend on the page's frame.
        for cost, css in [*index.tokens[ancestor.index][:5], *_positions(ancestor)]:
            cost += 0.3 + 0.08 * level + (cost == TAG)
            offered.append(Condition(cost, css, level, index.under(css)))
            if level == 1:
                offered.append(Condition(cost + 0.3, f"{css} >", 1, index.flags(css)[index.parent]))
    if len(strays):
        offered += [*_filters(index, first, strays, inner), *_edges(index, nodes)]
    return (
        replace(each, cost=each.cost + BY_CHANCE * _holds_by_chance(index, nodes, each))
        for each in offered
        if each.holds[nodes].all()
    )


def _holds_by_chance(index: PageIndex, nodes: Indexes, condition: Condition) -> bool:
    """Whether it is the position of an entry in a list, which the next new entry takes."""
    if ":nth-" not in condition.css:
        return False
    first = index.nodes[nodes[0]]
    node = (first, *first.ancestors())[int(condition.level)]
    return node.tag not in ("td", "th") and bool(index.repeated[node.index])


def _positions(node: Node) -> list[tuple[float, str]]:
    if node.parent is None or len(node.parent.children) == 1:
        return []
    tag = tag_token(node)
    cost = POSITION if node.tag == "td" else POSITION + 1.5
    twins = [child for child in node.parent.children if child.tag == node.tag]
    if len(twins) == len(node.parent.children):
        return [(cost, f"{tag}:nth-child({node.position})")]
    return [(cost, f"{tag}:nth-of-type({twins.index(node) + 1})")] if len(twins) > 1 else []


def _filters(
    index: PageIndex, first: Node, strays: Indexes, inner: Sequence[str]
) -> list[Condition]:
    """Conditions that shut out header rows, pagers and hidden copies."""
    shown = (child for child in first.children[:6] if child.tag not in INVISIBLE)
    children = dict.fromkeys(f"> {tag_token(child)}" for child in shown)
    has = [
        Condition(FILTER_COST + len(css) / 30, f":has({css})", 0, index.containing(css))
        for css in [*children, *inner]
    ]
    alike = [i for i in strays.tolist() if index.nodes[i].path == first.path] or strays.tolist()
    tag = tag_token(first)
    without: dict[str, Condition] = {}
    for stray in (index.nodes[i] for i in evenly(alike, 3)):
        for cost, css in index.tokens[stray.index][:4]:
            if css != tag:
                negated = f":not({css.removeprefix(tag)})"
                without[negated] = Condition(cost + FILTER_COST, negated, 0, ~index.flags(css))
        for child in stray.children[:1]:
            css = f"> {tag_token(child)}"
            negated = f":not(:has({css}))"
            without[negated] = Condition(FILTER_COST + 2, negated, 0, ~index.containing(css))
        for hider in (stray, *stray.ancestors()):
            if "hidden" in hider.attrs:
                negated = ":not([hidden], [hidden] *)"
                without[negated] = Condition(
                    FILTER_COST, negated, 0, index.flags(f"{tag}{negated}")
                )
    return [*has, *without.values()]


def _edges(index: PageIndex, nodes: Indexes) -> Iterator[Condition]:
    """Conditions that skip a list's own header or pager. Other lists they shut out by chance."""
    tag = tag_token(index.nodes[nodes[0]])
    elsewhere = ~np.isin(index.parent, index.parent[nodes])
    for css in (":not(:first-child)", ":not(:last-child)"):
        yield Condition(POSITION + 2, css, 0, index.flags(f"{tag}{css}") | elsewhere)


def _full_path(index: PageIndex, nodes: Indexes) -> str | None:
    """The last resort: every step from the body down, by position where all nodes agree."""
    level = [index.nodes[i] for i in nodes]
    if len({node.path for node in level}) > 1:
        return None
    steps = []
    while level[0].parent is not None:
        step = tag_token(level[0])
        if len({node.position for node in level}) == 1 and level[0].depth > 1:
            step += f":nth-child({level[0].position})"
        steps.append(step)
        level = list(dict.fromkeys(node.parent for node in level if node.parent))
    return " > ".join(reversed(steps))
