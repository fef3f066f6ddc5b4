"""The screens of a source with many pages, in a real browser."""

import pytest

from sentinel.api import Client
from tests.push import books
from tests.support import shop

expect = pytest.importorskip("playwright.sync_api").expect


@pytest.fixture
def client(web):
    """No candidate is certain, so with this threshold a redesign goes to review 1."""
    web.start(books.SOURCE | {"min_confidence": 1.0})
    with Client(web.address) as client:
        books.push_all(client, books.old_page, shop.BOOKS)
        yield client


def test_a_source_lists_its_pages_by_state(client, web, page):
    for number in range(8, 12):
        client.push("books", books.url(number), books.old_page(shop.BOOKS[number - 8]))
    client.push("books", books.url(11), shop.notice())
    page.goto(web.address)
    expect(page.locator("#sources")).to_contain_text("12 pages, 1 failing")
    page.goto(f"{web.address}/sources/books")
    listed = page.locator("#pages")
    expect(listed.locator("tbody .badge")).to_have_text(["ok"] * 10)
    listed.get_by_role("link", name="Next").click()
    expect(listed.locator("tbody .badge")).to_have_text(["ok", "unavailable"])
    listed.get_by_role("link", name="unavailable 1").click()
    expect(listed.locator("tbody a")).to_have_text([books.url(11)])


def test_a_review_shows_several_pages_and_one_answer_mends_them_all(client, web, page):
    assert books.push_all(client, books.new_page, shop.BOOKS)[-1].outcome == "review"
    assert [each["state"] for each in web.get("reviews/1")["pages"]] == ["suspect"] * 4
    page.goto(f"{web.address}/reviews/1")
    best = page.get_by_role("tabpanel", name="Candidate 1")
    expect(best.locator(".tally")).to_have_text(["1 same"] * 4)
    assert len(set(best.locator("tbody tr.new td:first-child").all_inner_texts())) == 4
    page.locator("#approve").click()
    expect(page.locator("#notice")).to_contain_text("with version 2")
    results = books.push_all(client, books.new_page, shop.BOOKS)
    assert [each.records for each in results] == [[record] for record in shop.records()]
