"""A site's life: the sequence of events and pages that a seed determines."""

from dataclasses import dataclass
from datetime import datetime
from itertools import count, islice
from typing import NamedTuple

from sentinel.model import Failure, Page, Policy, Snapshot, Wrapper
from tests.simulator.events import EVENTS, ORDINARY, RARE
from tests.simulator.site import Site
from tests.simulator.truth import Truth, records_on

LENGTH = 50
"""Checks in one story."""
RARE_SHARE = 0.05
"""Of events. They last some three checks, which leaves about 87% of checks ordinary."""
RARE_SHARE_IF_ONLY = 0.25


@dataclass(frozen=True)
class Step:
    """One fetch."""

    seed: int
    number: int
    event: str
    episode: int
    """The same for all steps of one occurrence of an event."""
    now: datetime
    policy: Policy
    fetched: Snapshot | Failure
    truth: Truth


class Pair(NamedTuple):
    """A repair task."""

    old_page: Page
    old_wrapper: Wrapper
    new_page: Page
    new_wrapper: Wrapper | None
    """None if the new page lacks the data, or a part of it."""


def story(seed, only=None):
    """The steps, of which the first is healthy. With `only`, all else that happens is churn."""
    return islice(_steps(seed, only), LENGTH)


def _steps(seed, only):
    site, numbers = Site(seed), count()
    for episode in count():
        event = _next_event(site, only) if episode else EVENTS["churn"]
        for served in event.happen(site):
            when = (next(numbers), event.name, episode, site.now)
            yield Step(seed, *when, site.policy, served.fetched, served.truth)
            site.tick()


def _next_event(site, only):
    roll = site.chance.random()
    if only is None:
        events = RARE if roll < RARE_SHARE else ORDINARY
    elif roll >= RARE_SHARE_IF_ONLY:
        events = ()
    elif only == "reversion" and not site.earlier_layouts:
        events = (EVENTS["redesign"],)
    else:
        events = (EVENTS[only],)
    possible = [event for event in events if event.applies(site)] or [EVENTS["churn"]]
    return site.chance.choices(possible, [event.weight for event in possible])[0]


def pairs(seed, only=None):
    """The last page with data and a later one, wherever the right wrapper changes or is none.

    Each episode gives at most one pair without a wrapper, since its pages are much alike.
    """
    old, seen = None, None
    for step in story(seed, only):
        if isinstance(step.fetched, Failure):
            continue
        page, wrapper = step.fetched.pages[0], step.truth.wrapper
        if wrapper:
            if old and wrapper != old[1]:
                yield Pair(*old, page, wrapper)
            old = (page, wrapper)
        elif step.episode != seen and not _is_whole(step, old[1]):
            seen = step.episode
            yield Pair(*old, page, None)


def _is_whole(step, wrapper):
    """Whether the damage has spared the records, or only an optional field has gone."""
    found = records_on(step.fetched, wrapper)
    return bool(found) and found in step.truth.answers
