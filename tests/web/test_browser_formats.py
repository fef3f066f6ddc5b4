"""Reviews and new sources that are not HTML, in Chromium."""

import pytest

from tests.support import documents
from tests.support.documents import CSV_WRAPPER, JSON_WRAPPER, LOTS, api, records, renamed, table

expect = pytest.importorskip("playwright.sync_api").expect

HOSTILE = "<img src=x onerror=alert(1)>\"'"
FEES = [lot | {"fee": 20.5 + number, HOSTILE: HOSTILE} for number, lot in enumerate(LOTS)]


@pytest.mark.parametrize(
    ("wrapper", "write", "kind"), [(JSON_WRAPPER, api, float), (CSV_WRAPPER, table, str)]
)
def test_pointing_at_a_value_in_a_saved_document(web, project, page, wrapper, write, kind):
    web.start(project.source(**{"item": None} | wrapper))
    web.check(write())
    assert web.check(write(renamed(FEES, price=None)), times=2)["outcome"] == "review"
    page.goto(f"{web.address}/reviews/1")
    saved = page.frame_locator("#saved")
    expect(saved.locator(".pointing [data-field='0']")).to_have_text([lot["name"] for lot in LOTS])
    expect(saved.locator("img")).to_have_count(0)
    page.get_by_role("radio", name="price").check()
    saved.get_by_text("22.5", exact=True).click()
    expect(page.get_by_role("tab", selected=True)).to_contain_text("Your pick 1")
    expect(saved.locator("[data-field='2']")).to_have_text([str(lot["fee"]) for lot in FEES])
    page.get_by_role("button", name="Approve").click()
    expect(page.locator("#notice")).to_contain_text("Published 10 records")
    assert [record["price"] for record in web.records()] == [kind(lot["fee"]) for lot in FEES]


@pytest.mark.parametrize("path", ["/api", "/page"])
def test_an_api_or_a_pages_feed_is_added(web, site, page, path):
    site.serve("/api", api(), headers={"Content-Type": "application/json"})
    site.serve("/feed", documents.rss(), headers={"Content-Type": "application/rss+xml"})
    head = '<link rel="alternate" type="application/rss+xml" href="/feed">'
    site.serve("/page", documents.page(LOTS[:4], head=head))
    web.start(allow_private_sources=True)
    page.goto(f"{web.address}/add")
    page.get_by_label("Address").fill(site.url(path))
    page.get_by_label("Its value in one record").fill("Old Mill Yard")
    page.get_by_role("button", name="Find the records").click()
    if path == "/page":
        page.get_by_label("from the page's feed").check()
    page.get_by_role("button", name="Add the source").click()
    expect(page.locator("#records tbody tr")).to_have_count(10)
    assert web.records(path[1:]) == renamed(records(names=["name"]), name="title")
