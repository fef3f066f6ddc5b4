"""The right page, with only a part of its data."""

import re

from tests.simulator import markup
from tests.simulator.events.event import Event, a_while, is_list
from tests.simulator.truth import damaged_page, page_with

TEXT = re.compile(r"(?<=>)[^<>]{2,}(?=<)")
CRASHES = (
    "<br><b>Fatal error</b>: Allowed memory size exhausted in <b>/srv/www/list.php</b> on line 88",
    "<pre>Traceback (most recent call last):\nOperationalError: connection lost</pre>",
    "<!-- upstream timed out -->",
)
PLACEHOLDERS = ("{{{{ item.{} }}}}", "${{{}}}", "%{}%", "undefined", "[object Object]")


def _rendered(site):
    return markup.items(site, site.layout, site.entries)


def _wanted_places(site):
    return [place for place, entry in enumerate(site.entries) if site.passes_filter(entry)]


def _split_at_item(site):
    """The page before one of the wanted items, and that item."""
    rendered = _rendered(site)
    item = rendered[site.chance.choice(_wanted_places(site))]
    return page_with(site, rendered).partition(item)[0], item


def _cut_after_tag(site):
    before, item = _split_at_item(site)
    if is_list(site) and site.chance.random() < 0.5:
        return before
    ends = [place + 1 for place, sign in enumerate(item[:-1]) if sign == ">"]
    return before + item[: site.chance.choice(ends)]


def cut_after_tag(site):
    for _ in range(site.chance.randint(1, 2)):
        yield damaged_page(site, _cut_after_tag(site))


def cut_in_text(site):
    for _ in range(site.chance.randint(1, 2)):
        before, item = _split_at_item(site)
        start, end = site.chance.choice([text.span() for text in TEXT.finditer(item)])
        yield damaged_page(site, before + item[: site.chance.randrange(start + 1, end)])


def error_in_tail(site):
    """The script dies, or it catches its error and finishes the page without the other items."""
    caught = is_list(site) and site.chance.random() < 0.5
    notice = markup.full_width(site.layout, site.say("error"), "alert alert-danger")
    crash = site.chance.choice(CRASHES) + site.chance.choice(["", "</body></html>"])
    for _ in a_while(site):
        if caught:
            kept = _rendered(site)[: site.chance.choice(_wanted_places(site))]
            yield damaged_page(site, page_with(site, [*kept, notice]))
        else:
            yield damaged_page(site, _cut_after_tag(site) + crash)


def _with_stand_ins(site, filler):
    """Pages on which `filler` writes the last few of the wanted items, or all of them."""
    for _ in a_while(site):
        rendered, places = _rendered(site), _wanted_places(site)
        count = site.chance.choice([1, 2, len(places) // 2 + 1, len(places)])
        for place in places[-count:]:
            rendered[place] = markup.item(site, site.layout, site.entries[place], place, filler)
        yield damaged_page(site, page_with(site, rendered))


def skeletons(site):
    shapes = ['<u class="skeleton" aria-busy="true"></u>', site.words["loading"][0], "░░░░░"]
    shape = site.chance.choice(shapes)
    yield from _with_stand_ins(site, lambda column: shape)


def placeholders(site):
    pattern = site.chance.choice(PLACEHOLDERS)
    columns = site.chance.choice([site.layout.columns, site.subject.watched[:1]])
    yield from _with_stand_ins(site, lambda name: pattern.format(name) if name in columns else None)


EVENTS = tuple(map(Event, (cut_after_tag, cut_in_text, error_in_tail, skeletons, placeholders)))
