"""A wrapper's context on one snapshot."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from selectolax.lexbor import LexborNode

from sentinel.extract.context.labels import Headers, label_before, words_beside
from sentinel.extract.context.markup import children, is_busy, lineage, name_of, path_of
from sentinel.extract.context.surroundings import LONGEST_NOTE, Surroundings, is_followed
from sentinel.extract.context.values import (
    MAY_BE_SALE_PRICE,
    holds_struck_number,
    is_rival_price,
)
from sentinel.extract.document import Document
from sentinel.extract.formats.paths import keys_of
from sentinel.extract.locators.lazy_images import waiting_address
from sentinel.extract.rows import Match
from sentinel.extract.text import text_of
from sentinel.extract.values.prices import currency_of
from sentinel.model import Context, Field, FieldContext, PageIdentity, Wrapper
from sentinel.sampling import evenly

SAMPLE = 5
"""How many records are read for what is the same in all, such as a label."""
FEWEST_ALIKE = 3
MOST_LABELLED = 40
MOST_OTHER_LABELS = 4
LONGEST_NUMBER = 40

Cell = tuple[Match, LexborNode, str]
"""A record, with the node and the value of one of its fields."""


def read_identity(document: Document) -> PageIdentity:
    title, heading = (document.first_with_tag(tag) for tag in ("title", "h1"))
    return PageIdentity(
        url=document.page.url,
        title=text_of(title)[:LONGEST_NOTE] if title else "",
        heading=text_of(heading)[:LONGEST_NOTE] if heading else "",
        closed=document.is_closed,
        left_open=0 if document.is_closed else document.left_open,
    )


def read_context(
    wrapper: Wrapper,
    documents: Sequence[Document],
    pages: Sequence[Sequence[Match]],
    around: Surroundings,
) -> Context:
    """`pages` has every match of the item on each page. The first page stands for the layout.

    `around` is of that page's records.
    """
    document, page = documents[0], read_identity(documents[0])
    records = [match for match in pages[0] if match.is_record]
    if not records:
        return Context(wrapper, page)
    items = [match.item for match in records]
    headers = None if wrapper.one_record else Headers(document, items)
    everywhere = [match for matches in pages for match in matches]
    fields = {
        name: _field(
            spec,
            cells_of(name, everywhere),
            keys_of(spec)[-1:] or [""] if document.data else _labels(name, spec, records, headers),
        )
        for name, spec in wrapper.fields.items()
    }
    if headers is None:
        return _one_record(Context(wrapper, page, fields), records[0])
    return Context(
        wrapper,
        page,
        fields,
        headers=headers.texts,
        sections=tuple(dict.fromkeys(map(around.heading_above, around.starts))),
        places=tuple(dict.fromkeys(map(path_of, around.starts))),
        notes=tuple(around.notes()),
        followed=is_followed(items),
        blanks=sum(_is_blank(m, records[0]) for m in everywhere if len(everywhere) > len(records)),
        second_page=read_identity(documents[1]) if len(documents) > 1 else None,
    )


def _one_record(context: Context, record: Match) -> Context:
    nodes = {name: at for name, at in record.places.items() if isinstance(at, LexborNode)}
    shown = {name: at for name, at in nodes.items() if at.tag not in ("meta", "title", "link")}
    fields = dict(context.fields)
    for name, node in shown.items():
        heading = Surroundings([node]).heading_above(node)
        fields[name] = replace(
            fields[name], section="" if heading in record.row.values() else heading
        )
    return replace(context, fields=fields, followed=is_followed(list(shown.values())))


def cells_of(name: str, matches: Sequence[Match]) -> list[Cell]:
    return [
        (match, node, value)
        for match in matches
        if (value := match.row[name]) and isinstance(node := match.places[name], LexborNode)
    ]


def _labels(name: str, spec: Field, records: Sequence[Match], headers: Headers | None) -> list[str]:
    """The field's usual label, and then any others that single records have."""
    if spec.label or spec.column:
        return [spec.label or spec.column or ""]
    sample = cells_of(name, evenly(records, SAMPLE))
    if headers and sample and (header := headers.over(sample[-1][1], sample[-1][0].item)):
        return [header]
    if spec.attr or not sample:
        return [""]
    # Other words than a plain label count only where every record has the same.
    readers = {label_before: len(sample) // 2 + 1, words_beside: max(len(sample), FEWEST_ALIKE)}
    for read, needed in readers.items():
        label, count = _read_labels(read, sample).most_common(1)[0]
        if label and count >= min(needed, FEWEST_ALIKE):
            seen = _read_labels(read, cells_of(name, evenly(records, MOST_LABELLED)))
            usual = label if count >= needed else ""
            return [usual, *sorted(seen.keys() - {usual, ""})[:MOST_OTHER_LABELS]]
    return [""]


def _read_labels(read: Callable[[LexborNode, LexborNode], str], cells: list[Cell]) -> Counter[str]:
    labels = ((match, read(node, match.item)) for match, node, _ in cells)
    return Counter(label if label not in match.row.values() else "" for match, label in labels)


def _field(spec: Field, cells: list[Cell], labels: list[str]) -> FieldContext:
    label, *others = labels
    sample = evenly(cells, SAMPLE)
    paths = {path_of(node, match.item) for match, node, _ in sample}
    if spec.attr:
        images = cells if spec.attr == "src" and not spec.lazy else []
        lazy = (
            v for _, n, v in images if waiting_address(n) not in (None, n.attributes.get("src"))
        )
        return FieldContext(label, paths=tuple(sorted(paths)), lazy=next(lazy, ""))
    # One number that is out of date spoils the data, so all of those are read.
    numbers = _one_of_each_markup(cells) if any(_is_number(v) for *_, v in sample) else []
    paths.update(path_of(node, match.item) for match, node, _ in numbers)
    struck = (
        value
        for match, node, value in numbers
        if _is_number(value) and holds_struck_number(node, match.item, value)
    )
    return FieldContext(
        label,
        other_labels=tuple(others),
        paths=tuple(sorted(paths)),
        struck=next(struck, ""),
        rival_price=next(_rival_prices(spec, numbers), ""),
    )


def _is_number(value: str) -> bool:
    return len(value) <= LONGEST_NUMBER and any(map(str.isdigit, value))


def _one_of_each_markup(cells: list[Cell]) -> list[Cell]:
    """Cells whose markup differs. Most lists have only a few such, however long they are."""

    def markup(node: LexborNode) -> tuple[object, ...]:
        up, first, after = node.parent or node, node.child, node.next
        beside, attributes = after and (after.tag, after.next is None), node.attributes
        own = (node.tag, attributes.get("class"), attributes.get("style"))
        return (own, up.tag, up.attributes.get("class"), first and first.next is None, beside)

    return list({markup(node): (match, node, value) for match, node, value in cells}.values())


def _rival_prices(spec: Field, cells: list[Cell]) -> Iterator[str]:
    """Second prices in a record that no field takes."""
    by_class = spec.css and "." in spec.css and "contains(" not in spec.css
    css = f"{MAY_BE_SALE_PRICE}, {spec.css}" if by_class else MAY_BE_SALE_PRICE
    for match, node, value in cells:
        if not currency_of(value):
            continue
        near = lineage(node, match.item)[1:2]
        scope = near[0] if near and match.item.tag in ("html", "body") else match.item
        for other in scope.css(css):
            if is_rival_price(other, node, match.item) and text_of(other) not in match.row.values():
                yield text_of(other)


def _is_blank(match: Match, record: Match) -> bool:
    """Whether an item that gives no record is built like one that does, as a skeleton is."""
    item = match.item
    if match.is_record or item.tag != record.item.tag:
        return False
    if is_busy(item):
        return True
    built_alike = [each.tag for each in children(item)] == [e.tag for e in children(record.item)]
    return built_alike and name_of(item) == name_of(record.item) and not text_of(item)
