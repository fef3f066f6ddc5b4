"""A kind of event, and the sites that it can happen to."""

from collections.abc import Callable
from dataclasses import dataclass

from tests.simulator.subjects import DETAIL


@dataclass(frozen=True)
class Event:
    happen: Callable
    """Takes the site, and yields one `Served` for each check."""
    applies: Callable = lambda site: True
    weight: float = 1

    @property
    def name(self):
        return self.happen.__name__


def is_list(site):
    return site.subject is not DETAIL


def a_while(site):
    """The checks that a passing fault lasts. A few outlast the default patience."""
    return range(site.chance.choice([1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 4, 8]))
