"""Wording of the page that has become part of every value. Only the markup shows it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from sentinel.detect.comparison import Comparison
from sentinel.detect.rules.fields import LABEL
from sentinel.detect.rules.signals import broken, quote
from sentinel.extract.context.markup import names_inside
from sentinel.extract.extraction import Extraction
from sentinel.extract.tree import Node
from sentinel.model import Verdict

LONGEST_ADDITION = 40
NEARLY_ALL = 0.9
BADGES = 'mark, [class*="badge"]'
BADGE = re.compile(r"^mark\b|badge|pill|ribbon|flag|chip|\.(?:label|tag|new)\b")

Edge = tuple[str, str]
"""The name and text of an element with which a value begins or ends."""


def added_wording(check: Comparison) -> Iterator[Verdict]:
    for name, spec in check.found.wrapper.fields.items():
        if check.markup_is_known or spec.attr or spec.regex:
            continue
        nodes = _nodes(check.found, name)
        edges = _common_edges(nodes)
        if edges and check.good and (added := _new_wording(edges, nodes, _nodes(check.good, name))):
            yield broken(f"The page's own wording is now part of every `{name}`: {quote(added)}.")


def added_badge(check: Comparison) -> Iterator[Verdict]:
    """A known value that has gained a badge, such as "New"."""
    if check.found.wrapper.format.is_data:
        return
    for name, spec in check.found.wrapper.fields.items():
        known = check.last[name].distinct
        if spec.attr or spec.regex or check.new[name].distinct <= known:
            continue
        fresh = (node for value, node in check.found.value_nodes(name) if value not in known)
        if not any(BADGE.search(inner) for node in fresh for inner in names_inside(node)):
            continue
        for node in _nodes(check.found, name):
            for badge in _badges(node):
                rest = node.text.removeprefix(badge).removesuffix(badge).strip()
                if rest in known and node.text not in known:
                    yield broken(f"A badge is now part of `{name}`: {quote(node.text)}.")
                    return


def badge_under_a_repair(check: Comparison) -> Iterator[Verdict]:
    """A first badge in the value of a new record. A person's selector may mean to take it."""
    found, repaired = check.found, check.proven and len(check.baseline.contexts) > 1
    if not repaired or found.wrapper.format.is_data or len(check.join.pairs) == len(found.rows):
        return
    for name, spec in found.wrapper.fields.items() if found.documents[0].matches(BADGES) else ():
        badged = [] if spec.attr or spec.regex else _with_badges(found, name)
        if badged and check.good and not _with_badges(check.good, name):
            yield broken(f"A badge is now part of `{name}`: {quote(badged[0].text)}.")


def _with_badges(found: Extraction, name: str) -> list[Node]:
    return [node for node in _nodes(found, name) if _badges(node)]


def _badges(node: Node) -> list[str]:
    """The texts of the badges with which a value begins or ends."""
    return [text for tag, text in _edges(node, shortest=1) if BADGE.search(tag)]


def _nodes(found: Extraction, name: str) -> list[Node]:
    return [node for _, nodes in found.located(0) if (node := nodes.get(name))]


def _common_edges(nodes: Sequence[Node]) -> list[Edge]:
    edges = Counter(edge for node in nodes for edge in dict.fromkeys(_edges(node)))
    return [edge for edge, count in edges.items() if count >= NEARLY_ALL * len(nodes)]


def _new_wording(edges: list[Edge], nodes: Sequence[Node], before: Sequence[Node]) -> str | None:
    usual = {_name(inner) for node in before for inner in node.descendants()}
    old_texts = [node.text.casefold() for node in before]
    for name, text in edges:
        word = text.casefold()
        had_it = sum(old.startswith(word) or old.endswith(word) for old in old_texts)
        if name in usual or 2 * had_it >= len(old_texts):
            continue
        # One value cannot show that the wording is constant; a colon or its old text can.
        rests = (n.text.removeprefix(text).removesuffix(text).strip().casefold() for n in nodes)
        if len(nodes) > 1 or LABEL.fullmatch(text) or not set(rests).isdisjoint(old_texts):
            return text
    return None


def _edges(node: Node, shortest: int = 3) -> Iterator[Edge]:
    for inner in node.descendants():
        at_one_end = (inner.start == node.start) != (inner.end == node.end)
        short = 0 < inner.end - inner.start <= LONGEST_ADDITION
        if at_one_end and short and sum(map(str.isalpha, inner.text)) >= shortest:
            yield _name(inner), inner.text


def _name(node: Node) -> str:
    return ".".join((node.tag, *node.classes))
