"""Does the wrapper take all of the list, and only what its author wanted?"""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from string import digits

from sentinel.detect.comparison import Comparison, inside_records
from sentinel.detect.filters import conditions_in, states_in, widenings_of
from sentinel.detect.phrases import SET_APART, SUGGESTED, is_same_wording, reads_as_notice
from sentinel.detect.rules.signals import broken, quote
from sentinel.detect.value_types import kind_of, shape_of
from sentinel.extract import Document
from sentinel.extract.context.markup import is_hidden, name_of, path_of
from sentinel.extract.context.surroundings import Surroundings
from sentinel.extract.extraction import Extraction
from sentinel.extract.rows import column_of
from sentinel.extract.tree import Node
from sentinel.model import Row, Verdict, Wrapper
from sentinel.sampling import evenly

MOST_SOUGHT = 24
ENTRY_LEVELS = 4
"""How far above its name the rest of a record may be."""
SHORTEST_NAME = 3
NOTICEABLE_LOSS = 0.1
MOSTLY = 0.5
NUMBERED_CLASS = re.compile(r"\.([a-z]{4,}[-_]?)\d{1,3}")


def dropped_records(check: Comparison) -> Iterator[Verdict]:
    for _, _, node in islice(lost_entries(check), 1):
        yield broken(f"{quote(node.text)} is still on the page, and is no longer extracted.")


def lost_entries(check: Comparison) -> Iterator[tuple[Row, Document, Node]]:
    """Known records that are still shown, and not where records go when they end.

    Each comes with the node of its name.
    """
    join = check.join
    if not join.names or check.found.wrapper.one_record:
        return
    # The longest is the least likely to be on the page by chance.
    name = max(join.names[:2], key=lambda each: check.last[each].length)
    gone = {row[name] or "": row for row in join.gone if row[name] not in check.new[name].distinct}
    names = evenly([each for each in gone if len(each) >= SHORTEST_NAME], MOST_SOUGHT)
    for page, document in enumerate(check.found.documents if names else ()):
        shown = {each for each in names if each in document.rough_text}
        inside = inside_records(check.found, page) if shown else b""
        for node in document.tree.nodes if shown else ():
            if node.text not in shown or inside[node.index]:
                continue
            entry = _entry_around(node, gone[node.text], name, inside)
            if entry and not _is_set_apart(check, node, document):
                yield gone[node.text], document, node


def _entry_around(node: Node, row: Row, name: str, inside: Sequence[int]) -> Node | None:
    """The element that shows the rest of the record too. A bare name is only a mention."""
    others = {v for other, v in row.items() if v and other != name and kind_of(v) != "link"}
    shapes = {shape_of(value) for value in others if any(map(str.isdigit, value))}
    words = {value for value in others if not any(map(str.isdigit, value))}
    for entry in (node, *node.ancestors())[:ENTRY_LEVELS]:
        if any(inside[entry.index : entry.stop]) or is_hidden(node.tree.sources[entry.index]):
            return None
        texts = entry.tree.texts(entry)
        found = len(words.intersection(texts)) + len(shapes.intersection(map(shape_of, texts)))
        if 2 * found >= len(words) + len(shapes):
            return entry
    return None


def _is_set_apart(check: Comparison, node: Node, document: Document) -> bool:
    """Whether the site has moved it to a part that the wrapper leaves out on purpose."""
    source = document.tree.sources[node.index]
    if any(each.contains(node) for each in filtered_out(check, document)):
        return True
    heading = Surroundings([source]).heading_above(source)
    own = any(
        is_same_wording(heading, each) for each in (*check.before.sections, *check.now.sections)
    )
    if heading and not own and (SET_APART.search(heading) or heading in check.good_texts):
        return True
    path = path_of(source)
    if SET_APART.search(path.replace("_", " ")) and not SET_APART.search(
        " ".join(check.now.places)
    ):
        return True
    return check.good is not None and path in _paths_left_out(check.good, node.tag)


def _paths_left_out(good: Extraction, tag: str) -> set[str]:
    tree, inside = good.documents[0].tree, inside_records(good)
    outside = (node for node in tree.nodes if node.tag == tag and not inside[node.index])
    return {path_of(tree.sources[node.index]) for node in outside if node.text}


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


def _has_other_value(node: Node, condition: str) -> bool:
    """Whether the node has what the condition asks about, such as `category-2` for `category-1`."""
    if numbered := NUMBERED_CLASS.fullmatch(condition):
        return any(name.rstrip(digits) == numbered[1] for name in node.classes)
    return condition[0] == "[" and any(condition[1:].startswith(name) for name in node.attrs)


def _chose_before(check: Comparison, wider: str) -> bool:
    """Whether the condition told the records from entries like them on the good page."""
    good = check.good
    return bool(good and not set(good.documents[0].select(wider)).isdisjoint(twins(good)))


def missed_entries(check: Comparison) -> Iterator[Verdict]:
    """New entries among the records that `item` does not match."""
    if check.markup_is_known or not check.good or check.found.wrapper.one_record:
        return
    missed = set(twins(check.found)).difference(filtered_out(check, check.found.documents[0]))
    usual = set(map(_names, twins(check.good))) if missed else set()
    if missed := {node for node in missed if _names(node) not in usual}:
        first = min(missed, key=lambda node: node.index)
        yield broken(
            f"`item` misses {len(missed)} of the list's entries, such as {quote(first.text)}."
        )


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
        if not SUGGESTED.search(" ".join(node.classes).replace("_", " "))
    ]
    builds = {_build(item): item for item in items} if among else {}
    return [n for n in among if (like := builds.get(_build(n))) and _has_kinds_of(n, like)]


def _names(node: Node) -> tuple[str, ...]:
    return tuple(name_of(node.tree.sources[each.index]) for each in (node, *node.children))


def _build(node: Node) -> tuple[str, ...]:
    return (node.tag, *(each.tag for each in node.descendants()))


def _has_kinds_of(node: Node, item: Node) -> bool:
    """A header row has an entry's markup, and words where that has numbers."""
    numbered = [any(map(str.isdigit, each.text)) for each in (node, item)]
    return numbered[0] or not numbered[1]


def lost_filter(check: Comparison) -> Iterator[Verdict]:
    """A candidate that takes every entry, where the author took only some."""
    if check.proven or not check.good:
        return
    old, new = check.baseline.wrapper.item, check.found.wrapper.item
    chose = bool(states_in(old)) or left_out(check.baseline.wrapper, check.good.documents[0]) > 0
    if chose and not (states_in(new) or twins(check.found)):
        yield broken(
            "The old wrapper left out some entries of its list, and this one takes them all."
        )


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


def passed_over_records(check: Comparison) -> Iterator[Verdict]:
    """Records that the good page showed too, where its wrapper did not take them."""
    if (
        (check.proven and check.markup_is_known)
        or not check.join.names
        or check.found.wrapper.one_record
    ):
        return
    name = check.join.names[0]
    fresh = sorted(check.new[name].distinct - check.last[name].distinct)
    sampled = len(check.baseline.rows) < check.baseline.counts[-1]
    unwanted = [value for value in fresh if not sampled and value in check.good_texts]
    if len(unwanted) > MOSTLY * len(fresh) and (len(unwanted) > 1 or not check.join.pairs):
        yield broken(f"It takes {quote(unwanted[0])}, which was on the page before and not wanted.")


def said_to_be_missing(check: Comparison) -> Iterator[Verdict]:
    """Unknown records in a new place, beside a new notice that there are none."""
    if check.join.same_list or (check.proven and check.markup_is_known):
        return
    said = (text for _, text in check.now.notes if reads_as_notice(text))
    if (
        notice := next((t for t in said if t not in check.good_texts), None)
    ) and check.frame_is_kept:
        yield broken(f"The page says {quote(notice)}, and these are not the known records.")
