"""Which entries the wrapper's author chose to leave out."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from string import digits

from sentinel.detect.comparison import Comparison
from sentinel.detect.filters import conditions_in, states_in, widenings_of
from sentinel.detect.phrases import SUGGESTED
from sentinel.detect.rules.signals import broken, quote
from sentinel.extract import Document
from sentinel.extract.context.markup import name_of
from sentinel.extract.extraction import Extraction
from sentinel.extract.rows import column_of
from sentinel.extract.tree import Node
from sentinel.model import Row, Verdict, Wrapper

NOTICEABLE_LOSS = 0.1
FEW_FIELDS = 2
NUMBERED_CLASS = re.compile(r"\.([a-z]{4,}[-_]?)\d{1,3}")


def lost_filter(check: Comparison) -> Iterator[Verdict]:
    """A candidate that takes every entry, where the author took only some."""
    if check.proven or not check.good:
        return
    if _author_chose(check) and not (states_in(check.found.wrapper.item) or twins(check.found)):
        yield broken(
            "The old wrapper left out some entries of its list, and this one takes them all."
        )


def _author_chose(check: Comparison) -> bool:
    old, good = check.baseline.wrapper, check.good
    return bool(states_in(old.item) or (good and left_out(old, good.documents[0])))


def narrowed_item(check: Comparison) -> Iterator[Verdict]:
    """A candidate that chooses among entries, where the author took them all."""
    for _, node in islice(lost_by_narrowing(check), 1):
        yield broken(f"This `item` leaves out an entry of its list: {quote(node.text)}.")


def lost_by_narrowing(check: Comparison) -> Iterator[tuple[str, Node]]:
    """The entries in a candidate's own list that it misses, each with an item that takes it."""
    old, new = check.baseline.wrapper, check.found.wrapper
    if check.proven or old.one_record or old.item == new.item or old.format != new.format:
        return
    items = dict.fromkeys(item for item, _ in check.found.located(0))
    kin = {_standing(item): item for item in items}
    for css in (old.item, *_without_new_conditions(check)):
        wider = Extraction(replace(new, item=css), check.found.documents[:1])
        for (node, _), row in zip(wider.located(0), wider.rows, strict=True):
            if node in items:
                continue
            like = kin.get(_standing(node))
            if not like and _is_marked_entry(check, node, row):
                like = next((item for item in items if item.parent is node.parent), None)
            if like and _has_kinds_of(node, like) and 2 * sum(map(bool, row.values())) > len(row):
                yield css, node


def _is_marked_entry(check: Comparison, node: Node, row: Row) -> bool:
    """Whether only `item` is new, and this is a whole record with a class such as `featured`."""
    same_fields = check.found.wrapper.fields == check.baseline.wrapper.fields
    lacking = sum(not row[name] for name in check.names if check.reference[name].fill == 1)
    # One field may be optional, though the first records all had it.
    is_whole = lacking <= 1 and sum(map(bool, row.values())) > FEW_FIELDS
    return same_fields and is_whole and not _is_advertisement(node)


def _is_advertisement(node: Node) -> bool:
    return bool(SUGGESTED.search(" ".join(node.classes).replace("_", " ")))


def _without_new_conditions(check: Comparison) -> list[str]:
    """A candidate's item, less each demand that stands for no choice of the author's."""
    wrapper, authors = check.found.wrapper, conditions_in(check.baseline.wrapper.item)
    # With few fields, a subheading that `:has` shuts out would give a full record too.
    skipped = ":not" if len(wrapper.fields) > FEW_FIELDS else ":"
    widenings = () if wrapper.format.is_data else widenings_of(wrapper.item)
    wider = [css for part, css in widenings if not (part in authors or part.startswith(skipped))]
    return [] if wider and _author_chose(check) else wider


def _standing(node: Node) -> tuple[Node | None, str]:
    return node.parent, name_of(node.tree.sources[node.index])


def left_out(wrapper: Wrapper, document: Document) -> int:
    """How many twins of the items would give a full record.

    A few count as none, unless a condition of the selector is what keeps them out.
    """
    found = Extraction(wrapper, [document])
    others = twins(found)
    columns = [column_of(spec, document, others) for spec in wrapper.fields.values()]
    count = sum(2 * sum(bool(v) for _, v in row) > len(row) for row in zip(*columns, strict=True))
    few = count < max(2, NOTICEABLE_LOSS * len(found.rows))
    return 0 if few and not conditions_in(wrapper.item) else count


def filtered_out(check: Comparison, document: Document) -> list[Node]:
    """The entries that fail a condition by which the wrapper's author chose among them."""
    css = check.found.wrapper.item
    items, found = set(document.select(css)), []
    for part, wider in widenings_of(css):
        others = [node for node in document.select(wider) if node not in items]
        # A `:has` that nothing meets is more likely a piece of the old markup.
        excludes = part.startswith(":not") or (part[0] == ":" and bool(items))
        if others and (excludes or part in states_in(css) or _chose_before(check, wider)):
            found += others
        else:
            found += [node for node in others if _has_other_value(node, part)]
    return found


def meeting_the_filter(check: Comparison) -> set[Node]:
    """Elements that are in the state which the author asked for, and lack a class of the design."""
    css, document = check.found.wrapper.item, check.found.documents[0]
    widenings = dict(widenings_of(css))
    filters = {
        part for part in widenings if part in states_in(css) or NUMBERED_CLASS.fullmatch(part)
    }
    designs = [wider for part, wider in widenings.items() if part[0] == "." and part not in filters]
    count = len(document.matches(css)) if filters and designs else None
    more = [
        wider for wider in designs if count is not None and len(document.matches(wider)) > count
    ]
    return {node for wider in more for node in document.select(wider)}


def _has_other_value(node: Node, condition: str) -> bool:
    """Whether the node has what the condition asks about, such as `category-2` for `category-1`."""
    if numbered := NUMBERED_CLASS.fullmatch(condition):
        return any(name.rstrip(digits) == numbered[1] for name in node.classes)
    return condition[0] == "[" and any(condition[1:].startswith(name) for name in node.attrs)


def _chose_before(check: Comparison, wider: str) -> bool:
    """Whether the condition told the records from entries like them on the good page."""
    good = check.good
    return bool(good and not set(good.documents[0].select(wider)).isdisjoint(twins(good)))


def twins(found: Extraction) -> list[Node]:
    """The nodes that stand among the items and are built like them, and are no advertisements."""
    items = [item for item, _ in found.located(0)]
    if not items:
        return []
    document = found.documents[0]
    matched, paths = set(items), {item.path for item in items}
    parents = {item.parent for item in items}
    among = [
        node
        for node in document.tree.nodes
        if node.path in paths and node.children and node.text and node not in matched
        if node.parent in parents or items[0].index < node.index < items[-1].index
        if not _is_advertisement(node)
    ]
    builds = {_build(item): item for item in items} if among else {}
    return [n for n in among if (like := builds.get(_build(n))) and _has_kinds_of(n, like)]


def _build(node: Node) -> tuple[str, ...]:
    return (node.tag, *(each.tag for each in node.descendants()))


def _has_kinds_of(node: Node, item: Node) -> bool:
    """A header row has an entry's markup, and words where that has numbers."""
    numbered = [any(map(str.isdigit, each.text)) for each in (node, item)]
    return numbered[0] or not numbered[1]
