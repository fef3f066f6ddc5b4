"""Changes that the site's owner means: sales, formats, columns, designs and empty lists."""

from dataclasses import replace

from tests.simulator import frames, markup
from tests.simulator.events.event import Event, a_while, is_list
from tests.simulator.languages import date_patterns
from tests.simulator.layouts import NAMINGS, class_names, random_layout
from tests.simulator.subjects import JOBS, KINDS, OPTIONAL
from tests.simulator.truth import Served, healthy_page, page_with, records, snapshot, truth_of

SETTLING_CHECKS = 2
"""As many as a repair or a review takes by default, so that it counts under its own event."""


def _settling(site):
    for _ in range(SETTLING_CHECKS):
        yield healthy_page(site)


def _watches(*kinds):
    return lambda site: any(KINDS.get(name) in kinds for name in site.fields)


def sale(site):
    chance, wanted = site.chance, site.wanted
    chosen = chance.choice([site.entries, chance.sample(wanted, 1 + len(wanted) // 4)])
    site.discounts = {entry["id"]: chance.choice([0.5, 0.7, 0.8, 0.9]) for entry in chosen}
    for _ in range(chance.randint(2, 4)):
        yield healthy_page(site)
    site.discounts = {}
    yield from _settling(site)


def _nothing_listed(site, html, healthy):
    allowed = site.policy.allow_empty
    truth = truth_of(site, [()] if allowed else [], healthy=allowed and healthy)
    return Served(snapshot(html, site.url), truth)


def empty_list(site):
    layout, text = site.layout, site.say("empty")
    notice = f'<p class="notice">{text}</p>'
    listings = [notice, markup.listing(layout, []) + notice]
    listings.append(markup.listing(layout, [markup.full_width(layout, text, "notice")]))
    listing = site.chance.choice(listings + [None] * (site.subject is JOBS))
    for _ in a_while(site):
        yield _nothing_listed(site, frames.data_page(site, listing, 0), listing is not None)
    yield healthy_page(site)


def empty_filter(site):
    """The list goes on, with nothing in it that the person asked for."""
    column, key = site.subject.filter_by
    for _ in a_while(site):
        others = [entry for entry in site.entries if not site.passes_filter(entry)]
        others = others or [entry | {column: site.words[key][1]} for entry in site.new_entries(2)]
        listing = markup.listing(site.layout, markup.items(site, site.layout, others))
        yield _nothing_listed(site, frames.data_page(site, listing, len(others)), True)
    yield healthy_page(site)


def section_swap(site):
    site.closed_first = not site.closed_first
    yield from _settling(site)


def currency_change(site):
    usual = site.formats
    other = site.chance.choice([code for code in ("USD", "EUR", "GBP") if code != usual.currency])
    site.formats = replace(usual, currency=other)
    yield from _settling(site)
    if site.chance.random() < 0.5:
        site.formats = usual
        yield from _settling(site)


def unit_change(site):
    site.formats = replace(site.formats, kilograms=not site.formats.kilograms)
    yield from _settling(site)


def decimal_change(site):
    decimal, thousands = (",", "\u00a0") if site.formats.decimal == "." else (".", ",")
    site.formats = replace(site.formats, decimal=decimal, thousands=thousands)
    yield from _settling(site)


def date_format_change(site):
    patterns = date_patterns(site.language, site.typed_dates)
    patterns.remove(site.formats.date_pattern)
    site.formats = replace(site.formats, date_pattern=site.chance.choice(patterns))
    yield from _settling(site)


def lazy_images(site):
    eager = site.chance.choice([0, 2, 4]) if is_list(site) else 0
    site.change_layout(replace(site.layout, eager_images=eager))
    yield from _settling(site)


def column_swap(site):
    chance, layout, alike = site.chance, site.layout, site.subject.watched[-2:]
    first = chance.choice(alike)
    if len(alike) == 2 and chance.random() < 0.7:
        first, second = alike
    else:
        second = chance.choice([name for name in layout.columns[1:] if name != first])
    swapped = {first: second, second: first}
    site.change_layout(replace(layout, columns=tuple(swapped.get(n, n) for n in layout.columns)))
    yield from _settling(site)
    if chance.random() < 0.4:
        site.change_layout(layout)
        yield from _settling(site)


def _lacks_spare(site):
    return site.subject.spare not in site.layout.columns


def column_insertion(site):
    columns = list(site.layout.columns)
    columns.insert(site.chance.randint(1, len(columns)), site.subject.spare)
    site.change_layout(replace(site.layout, columns=tuple(columns)))
    yield from _settling(site)


def _without(site, name, layout):
    """Pages in a layout that lacks a watched column, until the site brings the column back."""
    for _ in range(site.chance.randint(2, 4)):
        html = page_with(site, markup.items(site, layout, site.entries), layout)
        nulled = tuple(record | {name: None} for record in records(site))
        yield Served(snapshot(html, site.url), truth_of(site, [nulled] if name in OPTIONAL else []))
    yield from _settling(site)


def column_replacement(site):
    """Values of the same kind take a column's place, under their own label."""
    layout, name, spare = site.layout, site.subject.watched[0], site.subject.spare
    columns = tuple(spare if each == name else each for each in layout.columns)
    classes = layout.classes
    if site.chance.random() < 0.5:
        classes = classes | {spare: classes[name]}
    yield from _without(site, name, replace(layout, columns=columns, classes=classes))


def field_leaves(site):
    name = site.chance.choice([each for each in site.layout.columns[1:] if each in site.fields])
    columns = tuple(each for each in site.layout.columns if each != name)
    yield from _without(site, name, replace(site.layout, columns=columns))


def _new_design(site):
    return random_layout(site.chance, site.subject, site.words, site.layout.columns)


def redesign_losing_field(site):
    site.change_layout(_new_design(site))
    yield from field_leaves(site)


def redesign(site):
    site.change_layout(_new_design(site))
    yield from _settling(site)


def _renamed(site, naming):
    return replace(
        site.layout, naming=naming, classes=class_names(site.chance, naming, site.subject)
    )


def class_renaming(site):
    """The same markup under other class names, as each build of a hashed design gives."""
    hashed = site.layout.naming == "hashed"
    site.change_layout(_renamed(site, "hashed" if hashed else site.chance.choice(NAMINGS)))
    yield from _settling(site)


def alternating_rollout(site):
    old, new = site.layout, _new_design(site)
    site.change_layout(new)
    for _ in range(site.chance.randint(3, 6)):
        yield healthy_page(site)
        site.layout = site.chance.choice([old, new])
    site.layout = site.chance.choice([old, new, new])
    yield from _settling(site)


def mixed_rollout(site):
    """A growing share of the items comes from a new component, in the same list."""
    old = site.layout
    new = _renamed(site, site.chance.choice([each for each in NAMINGS if each != old.naming]))
    new = replace(new, classes=new.classes | {"list": old.classes["list"]})
    for share in (2, 3, 6):
        rendered = [
            markup.item(site, new if entry["id"] % 10 < share else old, entry, place)
            for place, entry in enumerate(site.entries)
        ]
        yield healthy_page(site, rendered, [old, new])
    site.change_layout(new)
    yield from _settling(site)


def reversion(site):
    site.change_layout(site.earlier_layouts.pop())
    yield from _settling(site)


EVENTS = (
    Event(sale, lambda site: "price" in site.fields, 3),
    Event(empty_list, is_list, 2),
    Event(empty_filter, lambda site: site.filtered, 3),
    Event(section_swap, lambda site: site.subject is JOBS, 2),
    Event(currency_change, _watches("money")),
    Event(unit_change, _watches("mass"), 1.5),
    # Yen have no decimals to show which sign is which.
    Event(decimal_change, lambda site: site.language != "ja" and _watches("money", "rate")(site)),
    Event(date_format_change, _watches("date")),
    Event(lazy_images, lambda site: "image" in site.fields and site.layout.eager_images is None, 2),
    Event(column_swap, lambda site: len(site.layout.columns) > 2, 1.5),
    Event(column_insertion, _lacks_spare),
    Event(column_replacement, lambda site: _lacks_spare(site) and site.layout.names_columns),
    Event(field_leaves),
    Event(redesign_losing_field, weight=0.5),
    Event(redesign, weight=2),
    Event(class_renaming),
    Event(alternating_rollout, weight=0.6),
    Event(mixed_rollout, is_list, 0.6),
    Event(reversion, lambda site: bool(site.earlier_layouts), 3),
)
