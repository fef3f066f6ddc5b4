"""Pairs from the simulator's shops, tables and job boards, of which the corpus has few."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count, islice

from benchmarks.fit.pairs import Pair, Side
from tests.simulator.events import EVENTS
from tests.simulator.layouts import random_layout
from tests.simulator.site import Site
from tests.simulator.truth import healthy_page

PAIRS = {
    "redesign": 110,
    "class_renaming": 20,
    "column_swap": 25,
    "column_insertion": 20,
    "section_swap": 15,
    "sale": 25,
    "empty_list": 40,
    "empty_filter": 15,
}
"""How many sites live through each of the simulator's events."""
LOST_FIELDS = 90
FIRST_SEED = 10**12
"""Far from the seeds of the tests and of benchmarks.simulate, which judge the fitted weights."""
ALL_NEW = 0.4
"""The share of sites on which no old record is left, so that the ranker cannot rely on them."""


def generated_pairs() -> Iterator[Pair]:
    seeds = count(FIRST_SEED)
    for name, number in PAIRS.items():
        sites = ((seed, Site(seed)) for seed in seeds)
        fitting = ((seed, site) for seed, site in sites if EVENTS[name].applies(site))
        for seed, site in islice(fitting, number):
            old = _before(site)
            yield _pair(seed, name, old, _side(next(EVENTS[name].happen(site))))
    yield from map(_losing_a_field, islice(seeds, LOST_FIELDS))


def _before(site: Site) -> Side:
    """The site's page, after which time passes."""
    old = _side(healthy_page(site))
    for _ in range(site.chance.choice((1, 3, 20))):
        site.tick()
    if site.pace and site.chance.random() < ALL_NEW:
        site.replace_entries(len(site.entries))
    return old


def _losing_a_field(seed: int) -> Pair:
    """A column goes, perhaps in a redesign. Another of its kind may take its place."""
    site = Site(seed)
    old, chance, subject = _before(site), site.chance, site.subject
    layout, spare = site.layout, subject.spare
    if chance.random() < 0.5:
        layout = site.layout = random_layout(chance, subject, site.words, layout.columns)
    whole = _side(healthy_page(site))
    if layout.names_columns and chance.random() < 0.4:
        lost = subject.watched[0]
        columns = tuple(spare if name == lost else name for name in layout.columns)
    else:
        lost = chance.choice([name for name in layout.columns[1:] if name in site.fields])
        columns = tuple(name for name in layout.columns if name != lost)
    site.layout = replace(layout, columns=columns)
    del site.fields[lost]
    answer = [row | {lost: None} for row in whole.rows()]
    new = replace(_side(healthy_page(site)), stated_rows=answer)
    return _pair(seed, "lost field", old, new)


def _side(served) -> Side:  # type: ignore[no-untyped-def]
    return Side(served.fetched.pages[0], served.truth.wrapper)


def _pair(seed: int, event: str, old: Side, new: Side) -> Pair:
    expect = "repair" if new.wrapper else "no_data"
    return Pair(f"{event}-{seed}", f"site{seed}", "records", expect, old, new, "generated")
