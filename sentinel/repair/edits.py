"""Small edits to a wrapper that is nearly right. They keep what its author wrote."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice

from sentinel.detect.agreement import is_close
from sentinel.detect.comparison import Comparison
from sentinel.detect.filters import conditions_in, states_in
from sentinel.detect.phrases import SUGGESTED
from sentinel.detect.rules.page.intent import NUMBERED_CLASS, lost_by_narrowing
from sentinel.detect.rules.page.missed import lost_entries
from sentinel.detect.rules.records import lost_values, strays
from sentinel.extract import Document
from sentinel.extract.extraction import Extraction
from sentinel.extract.formats.paths import is_path
from sentinel.extract.locators.lazy_images import LAZY_ATTRIBUTE
from sentinel.extract.rows import column_of
from sentinel.extract.tree import Node
from sentinel.model import Field, Row, Wrapper
from sentinel.repair.inputs.names import naming_of, tag_token

POSITION = re.compile(r"(?<=:nth-child\()\d+(?=\))|(?<=:nth-of-type\()\d+(?=\))")
MOST_POSITIONS = 30
ITEM_LEVELS = 4
"""How far above a record's name its item may be."""


def load_lazy_images(check: Comparison) -> Wrapper:
    """Images are taken from where a script would get them."""
    wrapper, fields = check.found.wrapper, dict(check.found.wrapper.fields)
    for name, spec in fields.items():
        old = check.baseline.wrapper.fields[name]
        moved = old.attr == "src" and LAZY_ATTRIBUTE.match(spec.attr or "")
        if moved or (check.now.fields[name].lazy and not check.before.fields[name].lazy):
            fields[name] = replace(spec, attr="src", lazy=True)
    return replace(wrapper, fields=fields)


def skip_strays(check: Comparison) -> Wrapper:
    """The item leaves out what is no entry, such as an advertisement or a row that spans all."""
    wrapper, item, found = check.found.wrapper, check.found.wrapper.item, strays(check)
    # Where records are missing, the odd row may be the error that took their place.
    whole = len(check.found.rows) - len(found) >= check.baseline.counts[-1]
    harmless = (each for each in found if whole or SUGGESTED.search(" ".join(each.classes)))
    marks = (_own_mark(check, each) for each in harmless if "," not in item)
    conditions = "".join(f":not({mark})" for mark in dict.fromkeys(marks) if mark)
    return replace(wrapper, item=item + conditions)


def _own_mark(check: Comparison, stray: Node) -> str | None:
    """What the stray has and no entry does."""
    entries = (item for item, _ in check.found.located(0) if item.classes != stray.classes)
    usual = {name for item in entries for name in item.classes}
    own = (f".{name}" for name in stray.classes if name not in usual and name.isalpha())
    spans = any("colspan" in cell.attrs for cell in stray.children)
    return next(own, ":has(> [colspan])" if spans else None)


def widen_item(check: Comparison) -> Wrapper:
    """The item takes the entries that a candidate's own leaves out for no reason."""
    wrapper = check.found.wrapper
    return replace(wrapper, item=next((css for css, _ in lost_by_narrowing(check)), wrapper.item))


def follow_labels(check: Comparison) -> Wrapper:
    """Fields that count their position go to where their header or label now is."""
    wrapper, fields = check.found.wrapper, dict(check.found.wrapper.fields)
    wanted = {
        name: label
        for name, spec in fields.items()
        if POSITION.search(spec.css or "") and (label := check.before.fields[name].label)
        if label != check.now.fields[name].label
    }
    for position in range(1, MOST_POSITIONS) if wanted else ():
        moved = {name: _at(fields[name], position) for name in wanted}
        there = Extraction(replace(wrapper, fields=moved), check.found.documents[:1]).context.fields
        for name in [name for name in there if there[name].label == wanted[name]]:
            fields[name] = moved[name]
            del wanted[name]
        if not wanted:
            return replace(wrapper, fields=fields)
    return wrapper


def _at(spec: Field, position: int) -> Field:
    return replace(spec, css=POSITION.sub(str(position), spec.css or "", count=1))


def take_new_markup(check: Comparison) -> Wrapper:
    """Known records that have moved into other markup are taken beside the rest."""
    wrapper = check.found.wrapper
    first, located = check.found.documents[0], check.found.located(0)
    for number, _ in islice(lost_values(check), 1):
        if number < len(located):
            row = check.baseline.rows[check.join.numbers[number]]
            wrapper = _with_fields_in(located[number][0], row, wrapper, first) or wrapper
    for row, document, node in lost_entries(check):
        for item in list(node.ancestors())[:ITEM_LEVELS]:
            if wider := _with_fields_in(item, row, wrapper, document):
                return _with_item(item, wider, document) or check.found.wrapper
    return wrapper


def _with_fields_in(item: Node, row: Row, wrapper: Wrapper, document: Document) -> Wrapper | None:
    """The wrapper, with a second selector for each value of `row` that it misses in `item`."""
    fields = dict(wrapper.fields)
    for name, spec in fields.items():
        was, ((_, value),) = row[name], column_of(spec, document, [item])
        if not was or (value and is_close(was, value)):
            continue
        css = _selector_of_value(item, was, spec, document)
        if value or not css or not spec.css or spec.label or spec.column:
            return None
        fields[name] = replace(spec, css=f"{spec.css}, {css}")
        if column_of(fields[name], document, [item])[0][1] != was:
            return None
    renamed = sum(fields[name] != spec for name, spec in wrapper.fields.items())
    # Where all names are new, a field that this record lacks would stay behind unnoticed.
    return None if renamed > 1 and not all(row.values()) else replace(wrapper, fields=fields)


def _selector_of_value(item: Node, value: str, spec: Field, document: Document) -> str | None:
    """None too where the value stands in two places, of which one may be another field's."""
    plain = replace(spec, css=None)
    nodes = [n for n in item.descendants() if column_of(plain, document, [n])[0][1] == value]
    if not nodes or (not spec.attr and not nodes[0].contains(nodes[-1])):
        return None
    node = nodes[-1]
    named = next((each for each in (node, *node.ancestors()) if _name(each)), item)
    inside = named is not item and item.contains(named)
    own = _name(node) or tag_token(node)
    return f"{_name(named)} {own}" if inside and named is not node else own


def _with_item(item: Node, wrapper: Wrapper, document: Document) -> Wrapper | None:
    """The wrapper with a second item. The author's scope and filter stay where they can."""
    css, name = wrapper.item, _name(item)
    if item in document.select(css):
        return wrapper
    classes = [part for part in conditions_in(css) if part not in states_in(css)]
    swapped = (name[len(item.tag) :].join(css.rsplit(part, 1)) for part in classes)
    alone = [] if states_in(css) or len(classes) > 1 else [name]
    for other in (*swapped, *alone) if name else ():
        if item in document.select(other):
            return replace(wrapper, item=f"{css}, {other}")
    return None


def _name(node: Node) -> str:
    """The tag with the name that is likeliest to last, or nothing if it has none."""
    *names, _ = naming_of(node).shared
    return next((name for name in names if not NUMBERED_CLASS.fullmatch(name[len(node.tag) :])), "")


Edit = Callable[[Comparison], Wrapper]
TOUCH_UPS: dict[Edit, str] = {
    load_lazy_images: "Images now load lazily, and their addresses are read from where they wait.",
    skip_strays: "Rows that are no entries of the list are left out.",
    widen_item: "`item` takes all of the list's entries, as the old one did.",
}
"""These suit a candidate from the search too."""
EDITS: dict[Edit, str] = {
    follow_labels: "Each field follows its header or label to its new position.",
    take_new_markup: "Known records have moved into new markup, which is taken beside the old.",
    **TOUCH_UPS,
}


def edits_of(check: Comparison, edits: dict[Edit, str]) -> Iterator[tuple[Wrapper, str]]:
    """Each edit that changes the wrapper, with its reason. None is verified yet."""
    for edit, reason in () if is_path(check.found.wrapper.item) else edits.items():
        if (wrapper := edit(check)) != check.found.wrapper:
            yield wrapper, reason
