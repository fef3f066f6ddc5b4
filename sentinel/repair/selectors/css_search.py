"""Writes the selector that a person would have written for a set of nodes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from sentinel.extract.text import INVISIBLE
from sentinel.extract.tree import Node
from sentinel.repair.inputs.page_index import Flags, Indexes, PageIndex
from sentinel.repair.selectors.name_costs import HASHED, POSITION, STABLE, TAG, tag_token
from sentinel.sampling import evenly

BEAM = 4
MOST_CONDITIONS = 4
BARE_TAG_COST = 3.0
FILTER_COST = 2.5
MOST_PARTS = 4


@dataclass(frozen=True)
class Condition:
    """Something that all the wanted nodes satisfy."""

    cost: float
    css: str
    level: int
    """0 for the node itself, 1 for its parent, and so on."""
    holds: Flags


def selector_for(
    view: PageIndex,
    nodes: Indexes,
    harmless: Flags | None = None,
    inner: Sequence[str] = (),
) -> tuple[float, str] | None:
    """The cheapest selector found that matches `nodes`, and else only `harmless` nodes.

    `inner` are selectors for things that every wanted node contains.
    """
    unwanted = np.ones(len(view.nodes), bool) if harmless is None else ~harmless
    unwanted[nodes] = False
    if found := _search(view, nodes, unwanted, inner):
        return found
    for grouping in (_by_tag, _by_role, _by_parent):
        keyed = sorted((grouping(view, view.nodes[index]), index) for index in nodes.tolist())
        groups = [[i for _, i in group] for _, group in groupby(keyed, key=lambda pair: pair[0])]
        if 1 < len(groups) <= MOST_PARTS:
            parts = [_search(view, np.array(group), unwanted, inner) for group in sorted(groups)]
            if all(parts):
                written = dict.fromkeys(part for part in parts if part)
                return sum(cost for cost, _ in written), ", ".join(css for _, css in written)
    return None


def _by_tag(view: PageIndex, node: Node) -> str:
    return node.tag


def _by_role(view: PageIndex, node: Node) -> str:
    return str(view.role[node.index])


def _by_parent(view: PageIndex, node: Node) -> str:
    return str(node.parent.index if node.parent else 0)


def _search(
    view: PageIndex, nodes: Indexes, unwanted: Flags, inner: Sequence[str]
) -> tuple[float, str] | None:
    first = view.nodes[nodes[0]]
    kin = view.matches(tag_token(first))
    if not np.isin(nodes, kin).all():
        return None
    conditions = list(_conditions(view, nodes, kin[unwanted[kin]], inner))
    strays = kin[unwanted[kin]]
    keeps = [condition.holds[strays] for condition in conditions]
    solved: list[tuple[float, tuple[Condition, ...]]] = []
    beam: list[tuple[float, tuple[int, ...], Flags]] = [(0.0, (), np.ones(len(strays), bool))]
    if not len(strays):
        solved.append((BARE_TAG_COST if first.tag != "h1" else 0.0, ()))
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
    for cost, chosen_conditions in sorted(solved, key=lambda pair: pair[0])[:8]:
        css = _written(first, chosen_conditions)
        if _selects(view, css, nodes, unwanted):
            return cost, css
    path = _full_path(view, nodes)
    return (3 * HASHED, path) if path and _selects(view, path, nodes, unwanted) else None


def _selects(view: PageIndex, css: str, nodes: Indexes, unwanted: Flags) -> bool:
    matched = np.array([node.index for node in view.document.select(css)], np.intp)
    return bool(np.isin(nodes, matched).all() and not unwanted[matched].any())


def _written(node: Node, conditions: Sequence[Condition]) -> str:
    own = [c.css for c in conditions if c.level == 0]
    tag = tag_token(node)
    css = tag + "".join(part.removeprefix(tag) for part in own)
    css = own[0] if len(own) == 1 and own[0][0] == "#" else css
    outer = sorted((c for c in conditions if c.level), key=lambda c: -c.level)
    return " ".join([*(condition.css for condition in outer), css])


def _conditions(
    view: PageIndex, nodes: Indexes, strays: Indexes, inner: Sequence[str]
) -> Iterator[Condition]:
    first = view.nodes[nodes[0]]
    tag = tag_token(first)
    offered = [
        Condition(cost + 0.2 * (css[0] == "#"), css, 0, view.flags(css))
        for cost, css in [*view.tokens[first.index], *_positions(first)]
        if css != tag
    ]
    for level, ancestor in enumerate(first.ancestors(), 1):
        if ancestor.depth < 2 or level > 14:
            break
        # Far ancestors make a selector depend on the page's frame.
        for cost, css in [*view.tokens[ancestor.index][:5], *_positions(ancestor)]:
            cost += 0.3 + 0.08 * level + (cost == TAG)
            offered.append(Condition(cost, css, level, view.under(css)))
            if level == 1:
                offered.append(Condition(cost + 0.3, f"{css} >", 1, view.flags(css)[view.parent]))
    if len(strays):
        offered += _filters(view, first, strays, inner)
    return (condition for condition in offered if condition.holds[nodes].all())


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
    view: PageIndex, first: Node, strays: Indexes, inner: Sequence[str]
) -> list[Condition]:
    """Conditions that shut out header rows, pagers and hidden copies."""
    shown = (child for child in first.children[:6] if child.tag not in INVISIBLE)
    children = dict.fromkeys(f"> {tag_token(child)}" for child in shown)
    has = [
        Condition(FILTER_COST + len(css) / 30, f":has({css})", 0, view.containing(css))
        for css in [*children, *inner]
    ]
    alike = [i for i in strays.tolist() if view.nodes[i].path == first.path] or strays.tolist()
    tag = tag_token(first)
    without: dict[str, Condition] = {}
    for stray in (view.nodes[index] for index in evenly(alike, 3)):
        for cost, css in view.tokens[stray.index][:4]:
            if css != tag:
                negated = f":not({css.removeprefix(tag)})"
                without[negated] = Condition(cost + FILTER_COST, negated, 0, ~view.flags(css))
        for child in stray.children[:1]:
            css = f"> {tag_token(child)}"
            negated = f":not(:has({css}))"
            without[negated] = Condition(FILTER_COST + 2, negated, 0, ~view.containing(css))
        for hider in (stray, *stray.ancestors()):
            if "hidden" in hider.attrs:
                negated = ":not([hidden], [hidden] *)"
                without[negated] = Condition(FILTER_COST, negated, 0, view.flags(f"{tag}{negated}"))
    edges = [
        Condition(POSITION + 2, css, 0, view.flags(f"{tag}{css}"))
        for css in (":not(:first-child)", ":not(:last-child)")
    ]
    return [*has, *without.values(), *edges]


def _full_path(view: PageIndex, nodes: Indexes) -> str | None:
    """The last resort: every step from the body down, by position where all nodes agree."""
    level = [view.nodes[index] for index in nodes]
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
