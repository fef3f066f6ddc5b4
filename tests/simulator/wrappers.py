"""The wrapper that a person would write for a site as it is now."""

from dataclasses import replace

from sentinel.model import WHOLE_PAGE, Field, Wrapper
from tests.simulator.frames import aside_repeats_markup
from tests.simulator.markup import title_tag
from tests.simulator.subjects import DETAIL, JOBS


def right_wrapper(site, layouts):
    """`layouts` has two where a roll-out mixes their items. They differ in class names only."""
    items = [_item(site, layout) for layout in layouts]
    fields = {}
    for name, rules in site.fields.items():
        specs = [_field(site, layout, name) for layout in layouts]
        fields[name] = replace(specs[0], css=_union(s.css for s in specs)).with_rules_of(rules)
    return Wrapper(_union(items), fields)


def _union(selectors):
    return ", ".join(dict.fromkeys(filter(None, selectors))) or None


def _is_whole_page(site, layout):
    return site.subject is DETAIL and layout.style_name != "list" and layout.frame_variant % 4


def _item(site, layout):
    if _is_whole_page(site, layout):
        return WHOLE_PAGE
    tag = layout.style.item_tag
    if layout.item_class:
        item = layout.selector("item")
    else:
        item = ("tbody tr" if tag == "tr" else tag) + ":not(.sponsored)" * site.ads
    if site.filtered:
        column = site.subject.filter_by[0]
        item += f".{column}-0" if layout.filter_by_class else f'[data-{column}="0"]'
    if not layout.item_class or layout.frame_variant % 3 == 1:
        item = f"{layout.selector('list')} {item}"
    if site.subject is JOBS:
        by_position = f"section:nth-of-type({1 + site.closed_first})"
        return f"{'#open' if layout.sections_by_id else by_position} {item}"
    return f"#content {item}" if aside_repeats_markup(site) else item


def _field(site, layout, name):
    title = site.subject.title
    if name == "image":
        return Field(css="img", attr="src" if layout.eager_images is None else "data-src")
    if name == "url":
        return Field(css="a", attr="href")
    cell = _cell(site, layout, name)
    if name == "price" and site.discounts:
        reduced = layout.sale[1]
        return Field(css=f"{cell} {reduced}, {cell}:not(:has({reduced}))")
    inner = None
    if name == title and site.linked:
        inner = "a"
    elif name == "price" and layout.amounts:
        inner = layout.selector("amount")
    if layout.locate == "label" and layout.has_header:
        return Field(column=layout.labels[name], css=inner)
    if layout.locate == "label" and name != title:
        return Field(label=layout.labels[name], css=inner)
    return Field(css=f"{cell} {inner}" if inner else cell)


def _cell(site, layout, name):
    style = layout.style
    if layout.by_class:
        return layout.selector(name)
    if name == site.subject.title and not layout.has_header:
        return title_tag(site, layout)
    title_is_outside = style.around_cells != "{}"
    place = layout.columns.index(name) + 1 - title_is_outside
    cell = (style.labelled_position if layout.labelled else style.position).format(n=place)
    return f"{layout.selector('item')} {cell}" if _is_whole_page(site, layout) else cell
