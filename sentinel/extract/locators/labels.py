"""Finds the value that stands beside a label."""

from bisect import bisect_left

from sentinel.extract.text import SEPARATING, match_key
from sentinel.extract.tree import Node

CELLS = frozenset({"dd", "td"})
LABEL_TAGS = frozenset({"dt", "th", "b", "strong", "label"})
JOINERS = " :："
COLONS = (":", "：")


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


def _bare_text(holder: Node, start: int, later: list[Node], label: Node | None) -> str:
    """Text that has no element of its own ends with its line, or at the next label."""
    stops = (
        child.start
        for child in later
        if (child.tag in SEPARATING or (label and child.tag == label.tag))
        and holder.tree.text[start : child.start].strip(JOINERS)
    )
    return holder.tree.text[start : next(stops, holder.end)].strip(JOINERS)
