"""A review from the break to the rollback, in Chromium, as Sentinel is really deployed."""

import json

import pytest
import trustme

from tests.support import shop
from tests.support.postgres import always_write
from tests.support.processes import Process
from tests.support.project import eventually
from tests.support.proxy import Proxy
from tests.support.web import in_thread

expect = pytest.importorskip("playwright.sync_api").expect


def go_through_a_review(page, address, change_site):
    """Review 1 is open. `change_site` returns once a check has read the page that it is given."""
    page.goto(f"{address}/reviews/1")
    saved = page.frame_locator("#saved")
    expect(saved.locator("body.pointing [data-item]")).to_have_count(8)
    change_site(shop.cards(shop.BOOKS[:4]))
    page.locator("#approve").click()
    page.wait_for_url(f"{address}/reviews/2")
    expect(saved.locator("body.pointing [data-item]")).to_have_count(4)
    page.locator("#reject").click()
    page.locator("dialog .danger").click()
    expect(page.locator("#notice")).to_contain_text("Rejected review 2")
    page.goto(f"{address}/sources/books")
    page.get_by_role("button", name="Reopen the review").click()
    expect(saved.locator("body.pointing")).to_be_visible()
    page.get_by_role("radio", name="price").check()
    saved.get_by_text("$8.99").click()
    expect(page.get_by_role("tab", selected=True)).to_contain_text("Your pick 1")
    page.locator("#approve").click()
    expect(page.locator("#notice")).to_contain_text("Published 4 records")
    page.goto(f"{address}/sources/books")
    page.get_by_role("button", name="Roll back to 1").click()
    page.locator("dialog .danger").click()
    expect(page.locator("#notice")).to_contain_text("Published: 8 records")
    done = page.locator("#timeline li:has-text('(web UI)') .badge")
    expect(done).to_have_text(["rolled back", "approved", "reopened", "rejected"])


def test_on_postgresql_with_a_worker(project, site, postgres, page):
    always_write(project, database=postgres.new_database())
    project.declare(min_confidence=1.0, every="1s")
    in_thread(project.check, shop.table())

    def change_site(content):
        before = project.status()["review"]
        site.serve("/books", content)
        eventually(lambda: project.status()["review"] != before)

    with (
        Process(project.config, "worker", "--listen", "127.0.0.1:0") as worker,
        Process(project.config, "run") as daemon,
    ):
        eventually(worker.checks)
        change_site(shop.cards())
        go_through_a_review(page, daemon.address, change_site)
    assert project.records() == shop.records()


def test_with_pages_that_scripts_draw(web, project, page):
    def check(content, times=1):
        return web.check(f"<body><script>document.write({json.dumps(content)})</script>", times)

    web.start(project.source(min_confidence=1.0, render=True))
    check(shop.table())
    assert check(shop.cards(), times=2)["review"] == 1
    go_through_a_review(page, web.address, check)
    assert web.records() == shop.records()


def test_below_a_path_behind_a_tls_proxy(web, project, browser, monkeypatch):
    monkeypatch.setenv("SENTINEL_TOKEN", "secret")
    with (
        Proxy().secure(trustme.CA()) as proxy,
        browser.new_context(ignore_https_errors=True) as context,
    ):
        web.start(project.source(min_confidence=1.0), public_url=proxy.address)
        proxy.upstream = web.address
        web.http.headers["Authorization"] = "Bearer secret"
        web.check(shop.table())
        web.check(shop.cards(), times=2)
        context.set_default_timeout(60_000)
        page = context.new_page()
        page.goto(proxy.address)
        page.get_by_label("Token").fill("secret")
        page.get_by_role("button", name="Sign in").click()
        expect(page.locator("h1")).to_have_text("1 incident needs you")
        assert all(cookie["secure"] for cookie in context.cookies())
        go_through_a_review(page, proxy.address, web.check)
    assert (proxy.strays, web.records()) == ([], shop.records())
