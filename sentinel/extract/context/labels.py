"""The words that name a value: its column's header, or the label before it."""

import re
from collections.abc import Sequence
from itertools import islice

from selectolax.lexbor import LexborNode

from sentinel.extract.context.markup import children, lineage, name_of, siblings
from sentinel.extract.document import Document
from sentinel.extract.locators.table_columns import HEADER_ROWS, Tables
from sentinel.extract.text import collapse, text_of
from sentinel.extract.tree import Tree

LONGEST_LABEL = 60
LONGEST_ASIDE = 30
LABEL_TAGS = frozenset({"dt", "th", "label"})
LABEL_CLASS = re.compile(r"label|term|\bkey\b|[-_]key\b", re.IGNORECASE)
LABEL_LEVELS = 3
"""How far above a value its label may stand."""
NOT_IN_HEADER = "h1, h2, h3, h4, img, input, select"
MOST_SKIPPED = 50
"""How many entries a filter may leave out between a grid's header and the first item."""
HEADER_REACH = 3
"""How many elements, such as a row of filters, may stand between a header row and the list."""


class Headers:
    """The header row over a list's items: a table's, or a row of as many cells in a grid."""

    def __init__(self, document: Document, items: Sequence[LexborNode]) -> None:
        self._trees: dict[int, Tree] = {}
        self._tables = Tables()
        self._spans = False
        self.texts: tuple[str, ...] = ()
        width = len(list(children(items[len(items) // 2])))
        if document.data:
            # Rows that are arrays have columns without names, and one more shifts the rest.
            self.texts = ("",) * width * isinstance(document.data.entry_at(items[0]).value, list)
            return
        row = _table_header(items[0]) or _grid_header(items[0], width)
        if row and not any(row.mem_id == item.mem_id for item in items[:HEADER_REACH]):
            self.texts = tuple(text_of(cell)[:LONGEST_LABEL] for cell in children(row))
            self._spans = row.tag == "tr" and (
                len(self.texts) != width or bool(row.css_first("[colspan], [rowspan]"))
            )

    def over(self, node: LexborNode, item: LexborNode) -> str:
        """The header of the column that `node` is in."""
        if not self.texts:
            return ""
        if self._spans or (item.tag != "tr" and _row_of(item)):
            known = self._tree_around(node).by_id.get(node.mem_id)
            header = self._tables.header_over(known) if known else None
            return header.text[:LONGEST_LABEL] if header else ""
        steps, cells = lineage(node, item), [cell.mem_id for cell in children(item)]
        if steps and len(cells) == len(self.texts) and steps[-1].mem_id in cells:
            return self.texts[cells.index(steps[-1].mem_id)]
        return ""

    def _tree_around(self, node: LexborNode) -> Tree:
        """The node's table, without the rows that cannot move it to another column."""
        row = next((up for up in lineage(node) if up.tag == "tr"), None)
        table = row.parent.parent if row and row.parent else None
        if row is None or table is None:
            return Tree(node)
        if row.mem_id not in self._trees:
            parts = [part for part in table.iter() if part.is_element_node]
            rows = [each for part in parts for each in part.iter() if each.tag == "tr"]
            reaching_down = {part.mem_id for part in parts if part.css_first("[rowspan]")}
            others = {
                each.mem_id
                for each in rows[HEADER_ROWS:]
                if each.parent and each.parent.mem_id not in reaching_down
            }
            self._trees[row.mem_id] = Tree(table, others - {row.mem_id})
        return self._trees[row.mem_id]


def _row_of(node: LexborNode) -> LexborNode | None:
    return next((up for up in lineage(node)[:4] if up.tag == "tr"), None)


def _table_header(item: LexborNode) -> LexborNode | None:
    row = _row_of(item)
    if row is None or row.parent is None:
        return None
    above = list(islice(siblings(row, before=True), HEADER_REACH))
    for section in siblings(row.parent, before=True):
        above += reversed(list(islice(children(section), HEADER_REACH)))
    rows = [each for each in above if each.tag == "tr" and len(list(children(each))) > 1]
    marked = (each for each in rows if each.css_first("th") and not each.css_first("td"))
    return next(marked, None) or next((each for each in rows[-1:] if _has_words(each)), None)


def _grid_header(item: LexborNode, width: int) -> LexborNode | None:
    """An element before the items, or before their container, with a word over each column."""
    levels = lineage(item)[:2] if width > 1 else []
    earlier = [
        row for level in levels for row in islice(siblings(level, before=True), MOST_SKIPPED)
    ]
    classes = set(name_of(item).split(".")[1:])
    numbered = bool(earlier) and any(map(str.isdigit, item.text()))
    for row in earlier:
        cells = list(children(row))
        inner = cells[0] if len(cells) == 1 else row
        if len(list(children(inner))) != width or row.tag == "nav" or row.css_first(NOT_IN_HEADER):
            continue
        name = name_of(inner)
        # An entry that the wrapper leaves out may be all words too.
        unlike_item = name != name_of(item) and (
            numbered or classes.isdisjoint(name.split(".")[1:])
        )
        if "head" in name_of(row) or (unlike_item and _has_words(inner)):
            return inner
    return None


def _has_words(row: LexborNode) -> bool:
    """Whether the cells read as headers: short, and without numbers."""
    texts = [text for cell in children(row) if (text := text_of(cell))]
    plain = (len(text) <= LONGEST_LABEL and not any(map(str.isdigit, text)) for text in texts)
    return len(texts) > 1 and all(plain)


def label_before(node: LexborNode, item: LexborNode) -> str:
    """The text just before a value, if it is written as a label."""
    for step in lineage(node, item)[:LABEL_LEVELS]:
        if label := step.attributes.get("data-label"):
            return label[:LONGEST_LABEL]
        before = step.prev
        while before is not None and not (text := _text(before)):
            before = before.prev
        if before is not None:
            return text if len(text) <= LONGEST_LABEL and _is_label(before, text, step) else ""
    return ""


def words_beside(node: LexborNode, item: LexborNode) -> str:
    """The words that share a value's own box, such as "incl. VAT"."""
    value = text_of(node)
    for box in lineage(node, item)[1:LABEL_LEVELS]:
        if rest := text_of(box).replace(value, "", 1).strip():
            return rest if len(rest) <= LONGEST_ASIDE and not any(map(str.isdigit, rest)) else ""
    return ""


def _text(node: LexborNode) -> str:
    if node.is_text_node:
        return collapse(node.text_content or "").lstrip(":： ")
    return text_of(node) if node.is_element_node and node.tag not in ("script", "style") else ""


def _is_label(node: LexborNode, text: str, value: LexborNode) -> bool:
    if text.endswith((":", "：")) or node.tag in LABEL_TAGS:
        return True
    if not node.is_element_node or any(map(str.isdigit, text)):
        return False
    is_pair = value.parent is not None and len(list(islice(children(value.parent), 3))) == 2
    plain = node.tag in ("td", "b", "strong", "small") or name_of(node) == name_of(value)
    return bool(LABEL_CLASS.search(name_of(node))) or (is_pair and plain)
