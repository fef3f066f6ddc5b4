"""Finding the stale, the broken and the removed among many sources."""

import re
from datetime import timedelta

import pytest

from sentinel.model import Outcome, Trouble
from sentinel.service.workspace import now
from sentinel.store.queries import sources
from tests.support import shop
from tests.support.rows import set_columns

expect = pytest.importorskip("playwright.sync_api").expect

HOUR = timedelta(hours=1)
NAMES = ["fresh", "a-bit-late", "overdue", "long-overdue", "down", "paused", "new", "Ärzte"]


def put(web, name, fetched, due, **columns):
    """A source that was last fetched, and is due, so many hours from now."""
    times = {"published_at": now() + fetched * HOUR, "due_at": now() + due * HOUR}
    with web.workspace.store.write() as db:
        set_columns(db, sources.find(db, name).id, **{"outcome": Outcome.OK} | times | columns)


def fleet(web):
    project = web.project
    tables = [project.source(name, tags=["late"] * ("due" in name)) for name in NAMES]
    project.write(*tables, project.source("gone"))
    project.lines("status")
    web.start(*tables)
    put(web, "fresh", -0.5, 0.5, record_count=3)
    put(web, "Ärzte", -0.1, 1, record_count=90)
    put(web, "a-bit-late", -1.5, -0.5)
    put(web, "overdue", -4, -3)
    put(web, "long-overdue", -73, -72)
    failing = {"outcome": Outcome.UNAVAILABLE, "trouble": Trouble(now() - 5 * HOUR)}
    put(web, "down", -30, 1, reasons=("The site answered 503.",), **failing)
    put(web, "paused", -6, 1, reasons=("`item` matches nothing.",), **failing)
    web.http.post("/api/v1/sources/paused/pause", headers={"Sentinel-Actor": "Ada"})
    return web


def test_the_api_and_the_overview_agree_on_what_is_stale(any_web):
    web = fleet(any_web)

    def names(**query):
        return [item["source"] for item in web.get("sources", **query)["items"]]

    stale = [item["source"] for item in web.get("sources")["items"] if item["stale"]]
    assert (
        names(stale=True) == stale == ["overdue", "long-overdue", "down", "paused", "new", "gone"]
    )
    assert names(origin="removed") == ["gone"]
    listed = re.findall(r'href="/sources/([^"#]+)"', web.http.get("/?state=stale").text)
    assert listed == ["down", "long-overdue", "overdue", "paused"]


def test_a_search_is_blind_to_the_case_of_any_letter(any_web, any_project):
    escaped = any_project.source("list", url=any_project.site.url("/%C3%84rzte(1)"))
    any_web.start(any_project.source("Ärzte", url=any_project.site.url()), escaped)
    for words, found in (("ärzte", 2), ("ÄRZTE", 2), ("a\u0308rzte(", 1), ("ä.zte", 0), ("%", 1)):
        assert len(any_web.get("sources", q=words)["items"]) == found, words


def test_the_stale_are_one_click_away_with_why_and_since_when(web, page):
    page.goto(fleet(web).address)
    chips = ["all 8", "stale 4", "broken 1", "unavailable 1", "overdue 2", "unchecked 1", "ok 3"]
    expect(page.locator("#filters a")).to_have_text([*chips, "paused 1", "removed 1"])
    expect(page.locator("#attention")).to_contain_text("3 of 8")
    page.get_by_role("link", name="stale 4").click()
    expect(page.locator(".sources .state")).to_have_text(
        ["unavailable for 5h", "overdue for 3d", "overdue for 3h", re.compile(r"paused\s+for \d")]
    )
    expect(page.locator(".sources .why")).to_have_text(
        [
            "The site answered 503.",
            *["Its check has not run on time."] * 2,
            "Paused by Ada (API). Its last check failed: item matches nothing.",
        ]
    )
    page.get_by_role("link", name="down", exact=True).click()
    expect(page.locator("#summary .callout")).to_contain_text("Failing for 5h")


def test_the_list_is_sorted_and_narrowed_by_tag(web, page):
    page.goto(fleet(web).address)
    names = page.locator(".sources .name a:first-child")
    page.get_by_label("Order").select_option("Most records")
    expect(names.first).to_have_text("Ärzte")
    page.get_by_label("Order").select_option("Oldest data")
    expect(names.nth(1)).to_have_text("long-overdue")
    page.get_by_label("Tag").select_option("late (2)")
    expect(names).to_have_text(["long-overdue", "overdue"])
    expect(page.locator("#filters a")).to_have_text(["all 2", "stale 2", "overdue 2"])


def test_a_removed_source_is_set_apart_and_can_be_deleted(web, page):
    page.goto(fleet(web).address)
    expect(page.locator("#sources")).not_to_contain_text("gone")
    page.get_by_role("link", name="removed 1").click()
    expect(page.locator(".sources tbody tr")).to_contain_text(
        re.compile(r"Removed by an edit of the config.\s+removed\s+for \d")
    )
    page.get_by_role("link", name="gone").click()
    page.get_by_role("button", name="Delete").click()
    page.keyboard.press("Enter")
    expect(page.locator("dialog")).to_be_hidden()
    assert web.get("sources/gone")["origin"] == "removed"
    page.get_by_role("button", name="Delete").click()
    page.locator("dialog .danger").click()
    expect(page.locator("#notice")).to_contain_text("Deleted gone.")
    expect(page.locator("#filters")).not_to_contain_text("removed")
    web.call("GET", "sources/gone", 404)
    page.goto(f"{web.address}/sources/fresh")
    expect(page.get_by_role("button", name="Delete")).to_have_count(0)


def wait_for_refresh(page):
    with page.expect_response(page.url):
        page.clock.fast_forward(5000)


def test_a_click_or_a_cancelled_dialog_does_not_stop_the_refresh(web, project, page):
    web.start(allow_private_sources=True).post("sources", 201, **project.source())
    web.check(shop.table())
    page.clock.install()
    page.goto(f"{web.address}/sources/books")
    page.locator("#records td").nth(1).click()
    web.check(shop.table(shop.MORE_BOOKS))
    wait_for_refresh(page)
    expect(page.locator("#records tbody tr")).to_have_count(9)
    expect(page.locator("#records .scroll")).to_be_focused()
    page.get_by_role("button", name="Remove").click()
    page.get_by_role("button", name="Cancel").click()
    web.check(shop.table())
    wait_for_refresh(page)
    expect(page.locator("#summary dd").first).to_have_text("8")
    expect(page.get_by_role("button", name="Remove")).to_be_focused()


def test_a_section_with_selected_text_says_that_it_is_held(healthy, page):
    page.clock.install()
    page.goto(f"{healthy.address}/sources/books")
    page.locator("#records").get_by_text("Ada Quill").select_text()
    healthy.check(shop.table(shop.MORE_BOOKS))
    wait_for_refresh(page)
    expect(page.locator("#records[data-held] tbody tr")).to_have_count(8)
    page.locator("h1").click()
    wait_for_refresh(page)
    expect(page.locator("#records:not([data-held]) tbody tr")).to_have_count(9)


def test_a_page_says_so_when_the_daemon_is_gone(healthy, page):
    page.clock.install()
    page.goto(healthy.address)
    healthy.close()
    page.clock.fast_forward(5000)
    expect(page.locator("#notice.bad")).to_contain_text("may be out of date")


def test_a_suspect_check_is_no_good_news_and_its_code_is_set_as_code(healthy, site, page):
    site.serve("/books", shop.cards())
    page.goto(f"{healthy.address}/sources/books")
    page.get_by_role("button", name="Check now").click()
    notice = page.locator("#notice.bad")
    expect(notice).to_contain_text("suspect")
    expect(notice.locator("code").first).to_have_text("item")
    assert "`" not in page.locator("body").inner_text()


def test_a_message_links_to_the_review_that_it_names(healthy, page):
    page.goto(healthy.address)
    page.evaluate("notify('Review 12 is closed: <b>no</b>. See review 13.', true)")
    expect(page.locator("#notice a")).to_have_attribute("href", "/reviews/13")
    expect(page.locator("#notice")).to_contain_text("<b>no</b>. See review 13.")


def test_the_json_link_gives_every_record(web, project, page):
    web.start(project.source())
    web.check(shop.table([(f"Title {n}", f"Author {n % 70}", f"${n}.00") for n in range(1500)]))
    page.goto(f"{web.address}/sources/books")
    link = page.get_by_role("link", name="JSON", exact=True).get_attribute("href")
    whole, first = web.http.get(link).json(), web.get("sources/books/records")
    assert (len(whole["items"]), whole["next"], whole.keys()) == (1500, None, first.keys())
    assert whole["items"][:1000] == first["items"]
