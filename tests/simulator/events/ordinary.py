"""The ordinary life of a healthy page. The churn of each hour comes on top of all of these."""

from tests.simulator.events.event import Event, is_list
from tests.simulator.subjects import RANKING, RATES
from tests.simulator.truth import healthy_page


def churn(site):
    yield healthy_page(site)


def turnover(site):
    site.replace_entries(len(site.entries))
    yield healthy_page(site)


def growth(site):
    site.resize(round(len(site.entries) * site.chance.uniform(1.1, 2.2)))
    yield healthy_page(site)


def shrinkage(site):
    site.resize(round(len(site.entries) * site.chance.uniform(0.35, 0.9)))
    yield healthy_page(site)


def reordering(site):
    column = site.chance.choice([site.subject.title, *site.subject.watched])
    site.entries.sort(key=lambda entry: entry[column], reverse=site.chance.random() < 0.5)
    yield healthy_page(site)


def badges(site):
    site.badges = not site.badges
    yield healthy_page(site)


def ads(site):
    site.ads = not site.ads
    # A wrapper that takes every child of the list now needs a repair, and that two checks.
    yield healthy_page(site)
    yield healthy_page(site)


def class_change(site):
    site.extra_class = site.chance.choice(["", "js-track", "is-loaded", "fade-in", "v2"])
    yield healthy_page(site)


def frame_change(site):
    chance, menu = site.chance, site.words["menu"]
    site.banner = chance.choice(["", site.say("banner")])
    if chance.random() < 0.5:
        site.menu = menu[: chance.randint(4, len(menu))]
    yield healthy_page(site)


EVENTS = (
    Event(churn, weight=84),
    Event(turnover, lambda site: is_list(site) and site.subject not in (RATES, RANKING), 3),
    Event(growth, is_list, 2.5),
    Event(shrinkage, is_list, 2.5),
    Event(reordering, lambda site: is_list(site) and site.subject is not RANKING, 2),
    Event(badges, weight=1.5),
    Event(ads, is_list, 0.7),
    Event(class_change, weight=1.5),
    Event(frame_change, weight=2),
)
