"""Answering a review while things move, in Chromium."""

import re

import pytest

from tests.support import shop
from tests.support.shelves import redesign
from tests.support.web import in_thread
from tests.web.test_browser import TWO_PRICES, press, saved, shown, two_prices

expect = pytest.importorskip("playwright.sync_api").expect

UNPRICED = [(title, author, "") for title, author, _ in shop.BOOKS]
TITLES_AND_PRICES = 'item = "table.books tbody tr"\n[fields]\ntitle = "td"\nprice = "td:last-child"'


def in_review(web, project, page, broken, good=None, **settings):
    web.start(project.source(min_confidence=1.0, **settings))
    web.check(good or shop.table())
    assert web.check(broken, times=2)["review"] == 1
    page.goto(f"{web.address}/reviews/1")
    expect(saved(page).locator("body.pointing")).to_be_visible()


def selected(page):
    return page.get_by_role("tab", selected=True)


def test_an_approval_of_a_page_that_has_changed_leads_to_the_new_one(waiting, page):
    page.goto(f"{waiting.address}/reviews/1")
    waiting.check(shop.cards(shop.BOOKS[:3]))
    page.locator("#approve").click()
    page.wait_for_url("**/reviews/2")
    expect(page.locator("#notice.bad")).to_contain_text("has changed since")
    expect(saved(page).locator("[data-item]")).to_have_count(3)
    assert waiting.records() == shop.records()
    page.locator("#approve").click()
    expect(page.locator("#notice")).to_contain_text("Published 3 records")


def test_a_refused_edit_is_shown_on_the_new_page(healthy, page):
    page.goto(f"{healthy.address}/sources/books/edit")
    page.locator("textarea").fill(TITLES_AND_PRICES)
    expect(selected(page)).to_contain_text("Your edit")
    healthy.check(shop.table([(*book[:2], book[3]) for book in TWO_PRICES]))
    page.locator("#approve").click()
    expect(page.locator("#notice.bad")).to_contain_text("price has changed in 8 of 8")
    expect(selected(page)).to_contain_text("Your edit")
    expect(page.locator("textarea")).to_have_value(TITLES_AND_PRICES)
    page.locator("#approve").click()
    expect(page.locator("h1 span.badge")).to_have_text("edited")
    assert healthy.records()[1] == {"title": "Winter Orchard", "price": "$38.99"}


def choose_other_author(page):
    page.get_by_role("radio", name="author").check()
    saved(page).get_by_text("Winter Orchard").click()
    expect(selected(page)).to_contain_text("Your pick 1")
    page.locator("#approve").click()
    expect(page.locator("#notice")).to_contain_text("Published 8 records")


def test_a_pick_keeps_the_edit_that_was_just_typed(web, project, page):
    in_review(web, project, page, two_prices())
    press(page, "e")
    fields = 'title = "h3"\nauthor = ".by"\nprice = ".bound"'
    page.locator("textarea").fill(f'item = ".book"\n[fields]\n{fields}')
    choose_other_author(page)
    assert web.records() == shop.records([(b[0], b[0], b[3]) for b in TWO_PRICES])


def test_a_pick_keeps_the_other_fields_of_the_tab_that_is_shown(web, project, page):
    # Neither price is a known one, so each is a candidate's.
    between = [(*book[:2], f"$1{book[2][1:]}") for book in shop.BOOKS]
    in_review(web, project, page, two_prices(), good=shop.table(between))
    first, second, *_ = (each["records"] for each in web.get("reviews/1")["candidates"])
    assert [each["price"] for each in first] != [each["price"] for each in second]
    press(page, "2")
    expect(selected(page)).to_contain_text("Candidate 2")
    page.wait_for_load_state("networkidle")
    choose_other_author(page)
    assert web.records() == [each | {"author": each["title"]} for each in second]


def moved_prices():
    """The wrapper finds no prices, and a candidate does."""
    return shop.table(
        [(title, author, f"@{price}") for title, author, price in shop.BOOKS]
    ).replace("<td>@", "<td></td><td>")


def test_a_double_click_on_the_page_is_fine_only_shows_its_records(web, project, page):
    in_review(web, project, page, moved_prices())
    expect(selected(page)).to_contain_text("Candidate 1")
    page.locator("#accept").dblclick()
    expect(selected(page)).to_contain_text("Current wrapper")
    expect(page.locator("#accept")).to_be_enabled()
    assert web.get("reviews/1")["status"] == "open"
    page.locator("#accept").click()
    expect(page.locator("#notice")).to_contain_text("Published 8 records of books with version 1")


def test_a_page_that_a_setting_forbids_cannot_be_called_fine(web, project, page):
    in_review(web, project, page, shop.table(shop.BOOKS[:4]), min_records=5)
    page.get_by_role("tab", name="Current wrapper").click()
    expect(shown(page).locator(".verdict")).to_contain_text("change min_records")
    expect(page.locator("#accept")).to_be_disabled()


def test_rows_that_lack_a_value_come_first_and_all_can_be_reached(web, project, page):
    books = [(f"Volume {n} of the county records", "Ada Quill", f"${n}.50") for n in range(200)]
    gaps = [*books[:150], *((*book[:2], "") for book in books[150:])]
    page.set_viewport_size({"width": 1280, "height": 800})
    in_review(web, project, page, shop.cards(gaps), good=shop.table(books))
    expect(shown(page).locator(".tally")).to_contain_text("50 without price")
    rows = shown(page).locator("tbody tr.new")
    expect(rows.first).to_have_text(re.compile(r"Volume 150 .*null", re.DOTALL))
    shown(page).get_by_role("button", name="Show more: 140 rows left").click()
    expect(rows).to_have_count(200)
    expect(shown(page).locator(".more")).to_have_count(0)
    press(page, "e")
    fields = 'title = "h3"\nauthor = ".by"\nprice = ".by"'
    page.locator("textarea").fill(f'item = ".book"\n[fields]\n{fields}')
    expect(selected(page)).to_contain_text("Your edit")
    warning = shown(page).locator(".verdict")
    expect(warning).to_contain_text("price")
    box = warning.bounding_box()
    assert box["y"] + box["height"] < page.locator(".actions").bounding_box()["y"]


def test_an_outage_and_a_prune_are_told_while_the_review_is_open(web, project, page):
    web.start(project.source(min_confidence=1.0), retention={"snapshots": 1})
    web.check(shop.table())
    web.check(shop.cards(), times=2)
    web.check(shop.cards() + "<p>1</p>")
    page.goto(f"{web.address}/reviews/1")
    web.check("down", status=503)
    expect(page.locator("#news")).to_contain_text(re.compile("gave no page.*503", re.DOTALL))
    web.check(shop.cards() + "<p>2</p>")
    in_thread(project.run, "prune")
    expect(page.locator("#news")).to_contain_text("it was pruned")
    page.get_by_role("link", name="Reload").click()
    expect(page.locator("#news .callout")).to_have_count(0)
    page.locator("#approve").click()
    expect(page.locator("#notice")).to_contain_text("Published 8 records")


def test_a_rejection_takes_the_incident_and_can_be_taken_back(grouped, page):
    redesign(grouped, "books")
    redesign(grouped, "sale")
    page.goto(f"{grouped.address}/reviews/1")
    page.locator("#reject").click()
    expect(page.locator("dialog")).to_contain_text("rejected too")
    page.locator("dialog .danger").click()
    expect(page.locator("#notice")).to_contain_text("Also rejected: sale")
    page.goto(f"{grouped.address}/sources/sale")
    expect(page.locator("#timeline li").first).to_contain_text("By 127.0.0.1 (web UI), in review 2")
    page.get_by_role("button", name="Check now").click()
    expect(page.locator("#notice")).to_contain_text("sale needs a person")
    page.get_by_role("button", name="Reopen the review").click()
    page.wait_for_url("**/reviews/2")
    expect(page.locator("#approve")).to_be_enabled()


def test_the_rollback_dialog_says_what_will_happen(web, project, site, page):
    project.declare()
    in_thread(project.check, shop.table())
    wider = shop.CARD_WRAPPER | {"fields": shop.CARD_WRAPPER["fields"] | {"all": {}}}
    web.start(project.source(url=site.serve("/moved", shop.cards()), **wider))
    web.check()
    page.goto(f"{web.address}/sources/books")
    page.get_by_role("button", name="Roll back to 1").click()
    expect(page.locator("dialog")).to_contain_text("All published records (8) are withdrawn")
    expect(page.locator("dialog")).to_contain_text("The field all goes")
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("dialog")).to_be_hidden()
    assert len(web.records()) == 8
