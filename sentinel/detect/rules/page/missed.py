"""Does the wrapper take all of the list?"""

from collections.abc import Iterator, Sequence
from itertools import islice, takewhile

from sentinel.detect.comparison import Comparison, inside_records
from sentinel.detect.filters import without_skipping
from sentinel.detect.phrases import SET_APART, is_same_wording
from sentinel.detect.rules.page.intent import filtered_out, meeting_the_filter, twins
from sentinel.detect.rules.signals import broken, quote
from sentinel.detect.value_types import kind_of, shape_of
from sentinel.extract import Document
from sentinel.extract.context.markup import child_tags, is_hidden, name_of, path_of
from sentinel.extract.context.surroundings import Surroundings
from sentinel.extract.extraction import Extraction
from sentinel.extract.formats.data_tree import DataTree, Entry
from sentinel.extract.text import match_key
from sentinel.extract.tree import Node
from sentinel.model import Row, Verdict
from sentinel.sampling import evenly

MOST_SOUGHT = 24
ENTRY_LEVELS = 4
"""How far above its name the rest of a record may be."""
SHORTEST_NAME = 3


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
        # Most are only a part of another record's text.
        within = check.found.rough_text(page) if shown else ""
        shown = {each for each in shown if document.rough_text.count(each) > within.count(each)}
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
    if document.data and _is_in_list_left_out(check, document.data, document.data.entry_at(source)):
        return True
    heading = Surroundings([source]).heading_above(source)
    own = any(
        is_same_wording(heading, each) for each in (*check.before.sections, *check.now.sections)
    )
    if heading and not own and (SET_APART.search(heading) or heading in check.good_texts):
        return True
    path = path_of(source)
    marked, usual = (
        SET_APART.search(each.replace("_", " ")) for each in (path, " ".join(check.now.places))
    )
    if marked and not usual:
        return True
    return check.good is not None and path in _paths_left_out(check.good, node.tag)


def _is_in_list_left_out(check: Comparison, data: DataTree, entry: Entry) -> bool:
    """Whether the good document had this list too, if only empty, and the wrapper took another."""
    good = check.good
    if not (good and good.rows and (before := good.documents[0].data)):
        return False
    item = before.entry_at(good.documents[0].tree.sources[good.located(0)[0][0].index])
    own = [match_key(before.shape_step(step)) for step in item.below()]
    steps = entry.below()
    holder = list(takewhile(lambda step: not data.is_listed(step), steps))
    keys = [match_key(step.key) for step in holder]
    is_other = len(holder) < len(steps) and keys != own[: len(keys)]
    return is_other and any(keys == list(map(match_key, shape)) for shape in before.shapes)


def _paths_left_out(good: Extraction, tag: str) -> set[str]:
    tree, inside = good.documents[0].tree, inside_records(good)
    outside = (node for node in tree.nodes if node.tag == tag and not inside[node.index])
    return {path_of(tree.sources[node.index]) for node in outside if node.text}


def missed_entries(check: Comparison) -> Iterator[Verdict]:
    """New entries among the records that `item` does not match."""
    wanted = meeting_the_filter(check)
    # A skipped header or pager may go, and leave its position to a record.
    if (skipped := _skipped_entries(check.found)) and check.good:
        wanted |= set() if _skipped_entries(check.good) else skipped
    if (check.markup_is_known and not wanted) or not check.good or check.found.wrapper.one_record:
        return
    others = set(twins(check.found)).difference(filtered_out(check, check.found.documents[0]))
    usual = set(map(_names, twins(check.good))) if others else set()
    if missed := {node for node in others if node in wanted or _names(node) not in usual}:
        first = min(missed, key=lambda node: node.index)
        yield broken(
            f"`item` misses {len(missed)} of the list's entries, such as {quote(first.text)}."
        )


def unread_entries(check: Comparison) -> Iterator[Verdict]:
    """Entries that `item` matches and no field does, as when a new design reaches a few."""
    if (unread := _unread(check.found)) and check.good and not _unread(check.good):
        yield broken(f"No field has a value in an entry that shows {quote(unread[0].text)}.")


def _unread(found: Extraction) -> list[Node]:
    blanks = found.items_without_record() if found.rows else []
    if not blanks:
        return []
    items = found.documents[0].matches(found.wrapper.item)
    ids = {node.mem_id for node in blanks}
    # Header rows are told apart without the cost of the page's tree.
    builds = {child_tags(node) for node in evenly(items, MOST_SOUGHT) if node.mem_id not in ids}
    if builds.isdisjoint(map(child_tags, blanks)):
        return []
    return [node for node in twins(found) if node.tree.sources[node.index].mem_id in ids]


def _skipped_entries(found: Extraction) -> set[Node]:
    """The items' twins that only their position keeps out."""
    css, document = found.wrapper.item, found.documents[0]
    if (wider := without_skipping(css)) == css:
        return set()
    items = {node.mem_id: node for node in document.matches(css)}
    skipped = {child_tags(node) for node in document.matches(wider) if node.mem_id not in items}
    # A header of `th` cells is told apart without the cost of the page's tree.
    if skipped.isdisjoint(map(child_tags, items.values())):
        return set()
    return set(document.select(wider)).intersection(twins(found))


def _names(node: Node) -> tuple[str, ...]:
    return tuple(name_of(node.tree.sources[each.index]) for each in (node, *node.children))
