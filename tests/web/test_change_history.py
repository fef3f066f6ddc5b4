"""Browsing a source's changes, and reading one record's history."""

import json
import re
from datetime import timedelta

import pytest
from sqlalchemy import update

from sentinel.service.workspace import now
from sentinel.store.schema import CHANGES
from sentinel.web.ui.text_difference import difference
from tests.support import shop

expect = pytest.importorskip("playwright.sync_api").expect

STORY = "A long account of the road and of those who took it. " * 12
BOOKS = [(f"Über {n}", f"{STORY}Part {n} is open.", f"${n}.50") for n in range(1, 61)]


def repriced(books, count, cents):
    return [(*book[:2], book[2].replace(".50", cents)) for book in books[:count]] + books[count:]


def three_days(web):
    """60 records came two days ago, 20 changed yesterday, and one today."""
    web.start(web.project.source(key="title"))
    yesterday = repriced(BOOKS, 20, ".75")
    today = [("Über 1", f"{STORY}Part 1 is shut.", "$1.75"), *yesterday[1:]]
    for days, books in ((2, BOOKS), (1, yesterday), (0, today)):
        before = int(web.cursor())
        assert web.check(shop.table(books))["outcome"] == "ok"
        with web.workspace.store.write() as db:
            fresh = update(CHANGES).where(CHANGES.c.id > before)
            db.execute(fresh.values(published_at=now() - timedelta(days=days)))
    return web


def test_the_api_finds_changes_by_time_words_and_record(any_web):
    web, today = three_days(any_web), now().date()

    def found(**query):
        return web.get("sources/books/changes", **query)["items"]

    yesterday = found(since=today - timedelta(days=1), until=today)
    assert [each["fields"] for each in yesterday] == [["price"]] * 20
    first = web.get("sources/books/changes", limit=50)
    both = first["items"] + found(after=first["next"])
    assert [each["cursor"] for each in both] == [str(number) for number in range(81, 0, -1)]
    history = found(key=json.dumps({"title": "Über 1"}))
    assert [(each["change"], each["fields"]) for each in history] == [
        ("changed", ["author"]),
        ("changed", ["price"]),
        ("added", []),
    ]
    assert found(key=json.dumps({"title": "Über 1", "price": "$1.50"})) == history[1:]
    assert found(key=json.dumps({"title": "ÜBER 1"})) == []
    assert found(q="über SHUT") == history[:1]
    assert len(found(change="added")) == 60
    assert "JSON" in web.call("GET", "sources/books/changes", 422, key="[")["error"]["message"]


def test_yesterdays_changes_and_a_records_history_in_a_browser(web, page):
    page.goto(f"{three_days(web).address}/sources/books")
    page.get_by_role("link", name="All changes").click()
    changes = page.locator("#changes li")
    expect(changes).to_have_count(50)
    expect(changes.first.locator("dl")).to_have_text(
        re.compile(r"author ….{30,45} is openshut\.\s*$")
    )
    page.get_by_role("link", name="Older").click()
    expect(changes).to_have_count(31)
    page.get_by_role("link", name="yesterday").click()
    expect(changes.locator("dt")).to_have_text(["price"] * 20)
    expect(changes.last.locator("ins")).to_have_text("$1.75")
    page.get_by_role("link", name="Über 1", exact=True).click()
    expect(changes.locator(".badge")).to_have_text(["changed", "changed", "added"])
    page.get_by_role("link", name="Show every record").click()
    page.get_by_label("Search values").fill("shut")
    page.get_by_role("button", name="Show").click()
    expect(changes).to_have_count(1)


def test_a_record_with_no_key_has_a_history_too(web, project, page):
    web.start(project.source())
    web.check(shop.table())
    web.check(shop.table(repriced(shop.BOOKS, 1, ".95")))
    page.goto(f"{web.address}/sources/books")
    page.get_by_role("link", name="History").first.click()
    expect(page.locator("#changes .badge")).to_have_text(["added", "removed", "added"])


@pytest.mark.parametrize("length", [10, 400, 30_000])
@pytest.mark.parametrize("place", [0, 0.5, 1])
def test_a_difference_is_in_view_wherever_it_is(length, place):
    words = [f"word{number}" for number in range(length)]
    at = int(place * (length - 1))
    old, new = (" ".join([*words[:at], word, *words[at + 1 :]]) for word in ("open", "shut"))
    pieces = difference(old, new)
    assert [piece for piece in pieces if piece[0] != "same"] == [("del", "open"), ("ins", "shut")]
    assert sum(len(text) for _, text in pieces) < 100
