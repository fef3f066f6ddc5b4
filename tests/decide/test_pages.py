"""The pure decisions for a source of many pages."""

from dataclasses import replace
from datetime import UTC, datetime

import pytest

from sentinel.decide.pages.health import is_broken
from sentinel.decide.pages.page import decide_page
from sentinel.decide.pages.profile import restarted, widened
from sentinel.decide.pages.repair import BrokenPage, repair_pages
from sentinel.extract import parse_wrapper
from sentinel.model import Outcome, Page, Snapshot, SourceState
from tests.support.catalogue import WRAPPER, new_design, old_design, product

NOW = datetime(2026, 3, 1, tzinfo=UTC)
SOURCE = SourceState(parse_wrapper(WRAPPER))


def snapshot(number, html):
    return Snapshot((Page(html.encode(), f"https://shop.example/p/{number}"),))


def known(count):
    """Each page's state after a first check, and the profile of them all."""
    states, profile = [], None
    for number in range(count):
        page = snapshot(number, old_design(product(number)))
        own = decide_page(SOURCE, page, NOW, profile=None).baseline
        states.append(replace(SOURCE, baseline=own, good_page=page.pages[0]))
        profile = widened(profile, own) if profile else restarted(None, own)
    return states, profile


def repair(design, count=5):
    states, profile = known(count)
    pages = [BrokenPage(state, snapshot(n, design(n))) for n, state in enumerate(states)]
    return repair_pages(pages, profile, 3)


@pytest.mark.parametrize(
    ("failing", "checked", "broken"),
    [(0, 0, False), (1, 1, True), (1, 2, False), (2, 2, True), (24, 100, False), (25, 100, True)],
)
def test_a_source_is_broken_by_a_quarter_of_its_pages(failing, checked, broken):
    assert is_broken(failing, checked) is broken


def test_the_profile_stops_growing():
    assert known(30)[1] == known(60)[1]


def test_a_healthy_page_needs_neither_its_good_page_nor_a_search():
    states, profile = known(4)
    page = snapshot(1, old_design(product(1, price="$21.50")))
    for state in (replace(states[1], good_page=None), SOURCE):
        decision = decide_page(state, page, NOW, profile=profile, may_search=False)
        assert decision.records == (product(1, price="$21.50"),)


def test_a_page_that_shows_another_product_is_not_published():
    states, profile = known(4)
    other = snapshot("bestseller", old_design(product(77)))
    assert decide_page(states[1], other, NOW, profile=profile).outcome is Outcome.UNAVAILABLE


def test_a_new_page_that_has_lost_a_field_to_other_markup_is_not_published():
    states, profile = known(4)
    moved = old_design(product(9)).replace('<p class="price">', '<p class="amount">')
    new = replace(SOURCE, good_page=states[0].good_page)
    decision = decide_page(new, snapshot(9, moved), NOW, profile=profile, settle=True)
    assert decision.outcome is Outcome.SUSPECT


def test_other_pages_tell_the_price_from_one_that_equals_it_on_the_searched_page():
    def design(number):
        teaser = f'<div class="deal"><span class="cost">{product(0)["price"]}</span></div>'
        return new_design(product(number)).replace(
            '<div class="summary">', f'{teaser}<div class="summary">'
        )

    published = repair(design).published
    assert [published[n].records for n in range(5)] == [(product(n),) for n in range(5)]


def test_nothing_is_committed_if_a_field_has_gone_from_the_site():
    found = repair(lambda number: new_design(product(number, price="")))
    assert not found.published
    assert found.candidates[0].records[0]["name"] == product(found.shown)["name"]
