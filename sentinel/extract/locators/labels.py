"""Finds the value that stands beside a label."""

import re
from bisect import bisect_left
from itertools import pairwise, takewhile

from sentinel.extract.text import SEPARATING, match_key
from sentinel.extract.tree import Node

CELLS = frozenset({"dd", "td"})
LABEL_TAGS = frozenset({"dt", "th", "b", "strong", "label"})
JOINERS = " :："
COLONS = (":", "：")
HEADS_A_VALUE = frozenset({"dt", "th", "td", "h1", "h2", "h3", "h4", "h5", "h6", "legend"})
"""What follows one of these is its value, on whichever line."""
LABEL_LINE = re.compile(r"[^\d:：]{2,30}(?::(?: |$)|：)")
LABELLED_LINE = re.compile(rf"{LABEL_LINE.pattern}\S")


def beside_label(item: Node, label: str, *, only_nodes: bool = False) -> Node | str | None:
    """The value of the first `label` in `item` that has one. Case and punctuation do not count."""
    wanted = match_key(label)
    text, runs = item.tree.text, item.tree.runs
    number = bisect_left(runs, item.start, key=lambda run: run[0])
    while number < len(runs) and runs[number][0] < item.end:
        start, end, parent = runs[number]
        number += 1
        key = match_key(text[start:end])
        found: Node | str | None = None
        if key == wanted:
            found = _beside(item, start, end, parent)
        elif key and wanted.startswith(key) and match_key(parent.text) == wanted:
            found = _beside(item, parent.start, parent.end, parent)
        elif key.startswith(wanted):
            head, colon, tail = text[start:end].replace("：", ":").partition(":")
            if colon and match_key(head) == wanted:
                found = text[end - len(tail) : end].strip()
        if found and not (only_nodes and isinstance(found, str)):
            return found
    return None


def values_from(first: Node) -> list[Node]:
    """A label's first value, and the like elements that follow it up to the next label."""
    values = [first]
    for node in first.parent.children[first.position :] if first.parent else ():
        between = first.tree.text[values[-1].end : node.start]
        if node.tag == "br":
            continue
        if node.tag != first.tag or node.text.endswith(COLONS) or any(c in between for c in COLONS):
            break
        values.append(node)
    return values


def _beside(item: Node, start: int, end: int, holder: Node) -> Node | str | None:
    text = item.tree.text
    label: Node | None = None
    while not (text[holder.start : start] + text[end : holder.end]).strip(JOINERS):
        if holder is item or holder.parent is None:
            return None
        label, holder = holder, holder.parent
    later = [
        child
        for child in holder.children
        if (child.index > label.index if label else child.start >= end)
    ]
    if _is_left_blank(holder, end, later, label):
        return None
    for child in later:
        if text[end : child.start].strip(JOINERS):
            return _bare_text(holder, end, later, label)
        if label and child.tag == label.tag and child.tag in LABEL_TAGS:
            return None
        if child.tag in CELLS or child.text.strip(JOINERS):
            return child
        end = max(end, child.end)
    if text[end : holder.end].strip(JOINERS):
        return text[end : holder.end].strip(JOINERS)
    # "4 servings": with nothing after it, the label follows its value. "Price:" never does.
    earlier = [child for child in holder.children if child.end <= start and child.text]
    if len(earlier) == 1 and ":" not in text[start : holder.end]:
        return earlier[0]
    return None


def _is_left_blank(holder: Node, end: int, later: list[Node], label: Node | None) -> bool:
    """Whether a label's line ends without a value, and what comes next is something else."""
    text = holder.tree.text
    rest = text[end : holder.end]
    start = holder.end - len(rest.lstrip(JOINERS))
    if not rest.strip(JOINERS) or (label and label.tag in HEADS_A_VALUE):
        return False
    nodes = holder.tree.nodes
    following = (nodes[at] for at in range((label or holder).index + 1, holder.stop))
    between = takewhile(lambda node: node.start <= start, following)
    breaks = sum(node.tag == "br" and node.start >= end for node in between)
    first = next((child for child in later if child.start <= start < child.end), None)
    in_block = first is not None and first.tag in SEPARATING
    if breaks > 1 or not (breaks or in_block):
        return breaks > 1
    if not (text.endswith(COLONS, 0, end) or text[end:start].strip()) or (
        first and first.tag in CELLS
    ):
        return False
    lines = _lines(holder)
    filled = [at for at, line in lines if LABELLED_LINE.match(line)]
    if label and label.tag in SEPARATING:
        # Among lines such as "Room: 4", a block that is only a label has no value.
        alike = first is not None and (first.tag, first.classes) == (label.tag, label.classes)
        return alike and any(at == start and LABEL_LINE.match(line) for at, line in lines)
    is_label = any(at == start and LABEL_LINE.match(line) for at, line in lines)
    return is_label or (in_block and any(at != start for at in filled))


def _lines(holder: Node) -> list[tuple[int, str]]:
    """The start and text of each line that the children of `holder` make."""
    blocks = (child for child in holder.children if child.tag in SEPARATING)
    edges = sorted({holder.start, holder.end, *(at for b in blocks for at in (b.start, b.end))})
    pieces = ((start, holder.tree.text[start:stop]) for start, stop in pairwise(edges))
    return [(at + len(text) - len(text.lstrip()), text.strip()) for at, text in pieces]


def _bare_text(holder: Node, start: int, later: list[Node], label: Node | None) -> str:
    """Text that has no element of its own ends with its line, or at the next label."""
    stops = (
        child.start
        for child in later
        if (child.tag in SEPARATING or (label and child.tag == label.tag))
        and holder.tree.text[start : child.start].strip(JOINERS)
    )
    return holder.tree.text[start : next(stops, holder.end)].strip(JOINERS)
