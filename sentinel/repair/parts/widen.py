"""From the place of one member in each item to the locator of the whole list."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from sentinel.detect.agreement import agreement, shared_members
from sentinel.extract.lists import members_of
from sentinel.extract.rows import column_of
from sentinel.extract.text import match_key
from sentinel.extract.tree import Node
from sentinel.model import Field
from sentinel.repair.inputs.names import POSITION, TAG, tag_token
from sentinel.repair.inputs.page_index import PageIndex
from sentinel.repair.selectors.css_search import BARE_TAG_COST
from sentinel.sampling import evenly

BY_POSITION = re.compile(r":(?:nth-(?:child|of-type)\(\d+\)|(?:first|last)-(?:child|of-type))")
SAMPLE = 12
LEVELS = 3
"""How far above a member the element that names its list may be."""
LEVELS_ON_PAGE = 6
MOST_NAMES = 3
MOST_STARTS = 6
SAME_LIST = 0.97
"""A long list may have had a member edited."""
SURE = 0.8
"""The agreement with the known lists, or else with the member's twins, that leaves no doubt."""

Found = Sequence[tuple[Node, Node | None]]
"""Each record's item, and the node of one member."""


def widened(
    index: PageIndex, first: Field, old: Field, found: Found, known: Mapping[int, str]
) -> tuple[Field, bool]:
    """The field for the whole list, and whether it is beyond doubt.

    `first` finds one member. `known` has the old lists of some records, by their numbers.
    """
    sample = evenly([*known], SAMPLE) or evenly(
        [n for n, (_, at) in enumerate(found) if at], SAMPLE
    )
    items = [found[number][0] for number in sample]
    twins = [len(_twins(index, *found[number])) for number in sample]

    def fit(spec: Field) -> tuple[float, float]:
        texts = [text for _, text in column_of(spec, index.document, items)]
        same = [shared_members(known.get(n), text) for n, text in zip(sample, texts, strict=True)]
        sizes = zip(twins, (len(members_of(text)) for text in texts), strict=True)
        whole = fmean(min(pair) / max(pair) if any(pair) else 1 for pair in sizes)
        return fmean(same) if known else whole, whole

    if not sample:
        return first, True
    fullest = found[max(zip(twins, sample, strict=True))[1]]
    kept = [old] if _finds(index, old, fullest) or known else []
    options = [*kept, *_wider(index, first, *fullest)]
    options += [replace(spec, regex=old.regex) for spec in options if known]
    fits = {spec: fit(spec) for spec in dict.fromkeys(options)}
    best = max(fits, key=fits.__getitem__)
    return best, fits[best][0] >= SURE


def holding_again(index: PageIndex, old: Field, members: Sequence[str]) -> Field | None:
    """The plainest selector for a page's list that has just the members that it had."""
    read, keys = index.document.attribute_value, set(map(match_key, members))
    longest = 2 * max(map(len, members))

    def text(node: Node) -> str | None:
        if old.attr:
            return read(old.attr, node.attrs.get(old.attr))
        return node.text if node.end - node.start <= longest else None

    shown = {node: key for node in index.nodes if (key := match_key(text(node))) and key in keys}
    if len(set(shown.values())) < SAME_LIST * len(keys):
        return None
    wanted = Counter(map(match_key, members))
    starts = {index.role[node.index]: node for node in shown}
    options = {
        option
        for node in list(starts.values())[:MOST_STARTS]
        for option in _selectors(index, node, index.tree.root, on_page=True)
    }
    for _, css in sorted(options):
        found = (match_key(text(index.nodes[i]) or index.nodes[i].text) for i in index.matches(css))
        if agreement(wanted, Counter(filter(None, found))) >= SAME_LIST:
            return Field(css=css, attr=old.attr)
    return None


def _finds(index: PageIndex, spec: Field, record: tuple[Node, Node | None]) -> bool:
    ((node, _),) = column_of(spec, index.document, record[:1])
    return node is not None and node in _twins(index, *record)


def _twins(index: PageIndex, item: Node, member: Node | None) -> list[Node]:
    """The nodes of the item that play the same part as the member."""
    if member is None:
        return []
    same = [n for n in item.descendants() if index.role[n.index] == index.role[member.index]]
    if index.document.data:
        return [n for n in same if _keys(n, item) == _keys(member, item)]
    return [n for n in same if _names(index, n, item) == _names(index, member, item)] or [member]


def _keys(node: Node, item: Node) -> list[str | None]:
    return [each.attrs.get("class") for each in (node, *node.ancestors()) if item.contains(each)]


def _names(index: PageIndex, node: Node, item: Node) -> list[int]:
    above = [each for each in node.ancestors() if item.contains(each)][:LEVELS]
    return [index.role[each.index] for each in above]


def _wider(index: PageIndex, first: Field, item: Node, member: Node | None) -> Iterator[Field]:
    """Locators that may take the member with its like, the plainest first."""
    data = index.document.data
    if member is not None and data:
        sources = index.tree.sources
        steps = data.entry_at(sources[member.index]).below(data.entry_at(sources[item.index]))
        whole = data.field_at(steps, "all")
        yield replace(first, path=whole.path, column=whole.column)
    if first.css and (loose := BY_POSITION.sub("", first.css)) != first.css:
        yield replace(first, css=loose)
    yield first
    if member is None or data or not item.contains(member):
        return
    # The search may have taken the element that holds a short list for its first member.
    for node in (member, *member.descendants()[:LEVELS]):
        for _, css in sorted(_selectors(index, node, item)):
            yield replace(first, css=css, label=None, after=None, path=None)


def _selectors(
    index: PageIndex, node: Node, item: Node, *, on_page: bool = False
) -> Iterator[tuple[float, str]]:
    def names(each: Node) -> list[tuple[float, str]]:
        named = [pair for pair in index.tokens[each.index] if on_page or pair[1][0] != "#"]
        # On a whole page, a tag alone takes whatever else the page gains.
        bare = BARE_TAG_COST if on_page and each is not node else TAG
        tag = tag_token(each)
        return [*(pair for pair in named[:MOST_NAMES] if pair[1] != tag), (bare, tag)]

    alone = [(cost + BARE_TAG_COST * (css == node.tag), css) for cost, css in names(node)]
    yield from alone if node is not item else ()
    above = [each for each in node.ancestors() if item.contains(each) and each is not item]
    for outer in above[: LEVELS_ON_PAGE if on_page else LEVELS]:
        placed = (POSITION + BARE_TAG_COST, f"{tag_token(outer)}:nth-child({outer.position})")
        for outer_cost, outer_css in (*names(outer), placed):
            for cost, css in names(node):
                yield outer_cost + cost, f"{outer_css} {css}"
                if outer is node.parent:
                    yield outer_cost + cost + TAG, f"{outer_css} > {css}"
