"""Faults that no page shows by itself, and a batch of verified pages does."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sentinel.detect.field_profile import Profile
from sentinel.detect.rules.fields import FEWEST_ALIKE
from sentinel.detect.rules.page.completeness import PLACEHOLDER
from sentinel.detect.rules.signals import quote
from sentinel.detect.value_types import kind_of
from sentinel.model import Baseline, Row

FEWEST_TWINS = 3
"""Two pages may well be merged into one."""
FEWEST_LOSSES = 4
NEARLY_ALL = 0.8
RARE = 0.25
"""The share of the first pages up to which the place of a value is not trusted on its own."""


@dataclass(frozen=True)
class KnownPage:
    """A page of one record that has passed verification, or has not changed."""

    was: Row
    now: Row
    held_for: tuple[str, ...] = ()
    """The reasons of its last check, if that held it."""


def odd_ones(pages: Sequence[Baseline]) -> list[int]:
    """Of a source's first pages: those that are better verified against the rest than trusted."""
    # A notice that many addresses show counts once.
    distinct = list({repr(page.rows): page for page in pages}.values())
    names = Counter(name for page in distinct for name in _filled(page))
    usual = {name for name, count in names.items() if 2 * count > len(distinct)}
    places = Counter(place for page in distinct for place in _places(page))

    def is_bare(page: Baseline) -> bool:
        values = (value for row in page.rows for value in row.values() if value)
        has_few = 2 * len(_filled(page) & usual) <= len(usual)
        return has_few or any(map(PLACEHOLDER.fullmatch, values))

    def has_rare_place(page: Baseline) -> bool:
        return any(places[place] <= RARE * len(distinct) for place in _places(page))

    signs = [
        sign for sign in (is_bare, has_rare_place) if 2 * sum(map(sign, distinct)) < len(distinct)
    ]
    odd = [n for n, page in enumerate(pages) if any(sign(page) for sign in signs)]
    return odd if len(odd) < len(pages) else []


def _filled(page: Baseline) -> set[str]:
    return {name for row in page.rows for name, value in row.items() if value}


def _places(page: Baseline) -> set[tuple[str, str]]:
    """Of a page that is one record: each field, with the markup down to its value."""
    fields = page.contexts[0].fields if page.wrapper.one_record else {}
    return {(name, path) for name, field in fields.items() for path in field.paths}


def shared_faults(pages: Sequence[KnownPage], profile: Baseline) -> dict[int, str]:
    """The reason to hold each page that has one. It stands when the page comes again alone."""
    found: dict[int, str] = {}
    if all(page.was == page.now for page in pages):
        return found
    for reason, numbers, is_fault in _alike_changes(pages, profile):
        for number in numbers:
            if is_fault or reason in pages[number].held_for:
                found.setdefault(number, reason)
    return found


def _alike_changes(
    pages: Sequence[KnownPage], profile: Baseline
) -> Iterator[tuple[str, list[int], bool]]:
    """Each change that pages share: in words, the pages, and whether they are too many."""
    by_record, by_value = defaultdict(list), defaultdict(list)
    for number, page in enumerate(pages):
        if page.was != page.now:
            by_record[tuple(page.now.values())].append(number)
        for name, value in page.now.items():
            if value != page.was.get(name):
                by_value[name, value].append(number)
    for record, numbers in by_record.items():
        # Records of a value or two, such as a status, are alike by nature.
        if sum(map(bool, record)) > 2:
            first = quote(next(filter(None, record)))
            reason = f"Pages that had records of their own now all give one: {first}."
            differed = {tuple(pages[number].was.values()) for number in numbers}
            yield reason, numbers, len(differed) >= FEWEST_TWINS
    for (name, value), numbers in by_value.items():
        had = [old for page in pages if (old := page.was.get(name))]
        if not value:
            is_many = len(numbers) >= max(FEWEST_LOSSES, NEARLY_ALL * len(had))
            is_fault = is_many and Profile(profile.reference, name).fill > 0.5
            yield f"`{name}` has gone from nearly all pages that had it.", numbers, is_fault
        elif kind_of(value) != "date":
            is_many = len(numbers) >= max(FEWEST_ALIKE, NEARLY_ALL * len(pages))
            reason = f"`{name}` is now {quote(value)} on pages that each had their own."
            yield reason, numbers, is_many and len(set(had)) > NEARLY_ALL * len(pages)
