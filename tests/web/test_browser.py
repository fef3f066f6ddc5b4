"""What a person does, in Chromium."""

import json
import re

import pytest

from tests.support import shop
from tests.support.shelves import redesign

expect = pytest.importorskip("playwright.sync_api").expect

TWO_PRICES = [(title, author, price, f"$3{price[1:]}") for title, author, price in shop.BOOKS]


def two_prices():
    form = (
        "<div class='book'><h3>{}</h3><p class='by'>{}</p><b>{}</b> <b class='bound'>{}</b></div>"
    )
    return shop.page("".join(form.format(*book) for book in TWO_PRICES))


def press(page, key):
    """Keys are asleep for a moment after a page opens."""
    page.locator("body[data-keys]").wait_for()
    page.keyboard.press(key)


def shown(page):
    return page.locator(".option:visible")


def saved(page):
    return page.frame_locator("#saved")


def test_from_a_break_through_review_to_published_records(waiting, page):
    page.goto(waiting.address)
    expect(page.locator("h1")).to_have_text("1 incident needs you")
    expect(page.locator("#waiting")).to_have_text("1")
    press(page, "n")
    expect(page.locator(".callout")).to_contain_text("matches nothing")
    expect(shown(page).locator(".tally")).to_have_text(re.compile(r"8 same\s+1 new"))
    expect(shown(page).locator("td ins").first).to_have_text("Letters from the Marsh")
    expect(shown(page).locator(".diff del").first).to_contain_text("table.books")
    titles = [book[0] for book in shop.MORE_BOOKS]
    expect(saved(page).locator("[data-field='0']")).to_have_text(titles)
    press(page, "a")
    expect(page.locator("#notice")).to_contain_text("Published 9 records of books with version 2")
    expect(page.locator("h1")).to_have_text("Nothing needs you")
    assert waiting.records() == shop.records(shop.MORE_BOOKS)


def test_the_page_before_the_break_can_be_seen_but_not_pointed_at(waiting, page):
    page.goto(f"{waiting.address}/reviews/1")
    expect(saved(page).locator("body.pointing [data-item]")).to_have_count(9)
    press(page, "b")
    expect(saved(page).locator("tr[data-item]")).to_have_count(8)
    expect(page.locator("#shown")).to_have_text("Last good page")
    expect(saved(page).locator("body.pointing")).to_have_count(0)
    press(page, "b")
    expect(saved(page).locator("body.pointing [data-item]")).to_have_count(9)


def test_a_sources_page_shows_what_changed_and_each_check(healthy, page):
    healthy.check(shop.table([("The Salt Road", "Ada Quill", "$13.50"), *shop.BOOKS[1:]]))
    page.goto(f"{healthy.address}/sources/books")
    newest = page.locator("#changes li").first
    expect(newest).to_contain_text(
        re.compile(r"changed\s+The Salt Road[\s\S]*price \$12.50\$13.50")
    )
    expect(page.locator("#timeline li")).to_have_count(1)
    page.get_by_role("link", name="Every check").click()
    expect(page.locator("#timeline li")).to_have_count(2)


def test_any_candidate_can_be_approved(web, project, page):
    web.start(project.source(min_confidence=1.0))
    web.check(shop.table())
    web.check(two_prices(), times=2)
    second = web.get("reviews/1")["candidates"][1]
    page.goto(f"{web.address}/reviews/1")
    press(page, "2")
    press(page, "a")
    expect(page.locator("#notice")).to_contain_text("Published")
    assert web.records() == second["records"]


@pytest.mark.parametrize("way", ["click", "paste"])
def test_pointing_at_a_value_fixes_a_field(web, project, page, way):
    web.start(project.source(min_confidence=1.0))
    web.check(shop.table())
    web.check(two_prices(), times=2)
    page.goto(f"{web.address}/reviews/1")
    expect(saved(page).locator("body.pointing")).to_be_visible()
    page.get_by_role("radio", name="price").check()
    if way == "click":
        saved(page).get_by_text("$38.99").click()
    else:
        press(page, "p")
        page.keyboard.type("$38.99\n")
    expect(page.get_by_role("tab", selected=True)).to_contain_text("Your pick 1")
    expect(saved(page).locator("[data-field='2']")).to_have_text([b[3] for b in TWO_PRICES])
    page.get_by_role("button", name="Approve").click()
    expect(page.locator("#notice")).to_contain_text("Published 8 records")
    assert web.records() == shop.records([(*book[:2], book[3]) for book in TWO_PRICES])


def test_selectors_are_edited_with_a_live_preview(waiting, page):
    page.goto(f"{waiting.address}/reviews/1")
    press(page, "e")
    editor, approve = page.locator("textarea"), page.locator("#approve")
    expect(editor).to_be_focused()
    editor.fill('item = "main/div"')
    expect(page.locator("#editor .problem")).to_contain_text("XPath")
    expect(approve).to_be_disabled()
    editor.fill('item = ".book"\n[fields]\ntitle = "h3"')
    expect(page.get_by_role("tab", selected=True)).to_contain_text("Your edit")
    expect(saved(page).locator("[data-field]")).to_have_count(9)
    approve.click()
    expect(page.locator("#notice")).to_contain_text("Published 9 records")
    assert waiting.records() == [{"title": book[0]} for book in shop.MORE_BOOKS]


def test_the_page_is_fine_shows_its_records_before_it_publishes_them(web, project, page):
    sold_out = [(title, author, "") for title, author, _ in shop.BOOKS]
    web.start(project.source(min_confidence=1.0))
    web.check(shop.table())
    assert web.check(shop.table(sold_out), times=2)["review"] == 1
    page.goto(f"{web.address}/reviews/1")
    press(page, "f")
    if web.get("reviews/1")["candidates"]:
        expect(page.get_by_role("tab", selected=True)).to_contain_text("Current wrapper")
        assert web.records() == shop.records()
        expect(page.locator("#accept")).to_be_enabled()
        press(page, "f")
    expect(page.locator("#notice")).to_contain_text("Published 8 records of books with version 1")
    assert not any(record["price"] for record in web.records())


def test_one_key_in_the_browser_fixes_the_incident_and_leads_to_what_is_left(grouped, page):
    redesign(grouped, "books")
    redesign(grouped, "sale")
    stranger = redesign(grouped, "gifts", shop.bullets)
    page.goto(f"{grouped.address}/reviews/next")
    page.locator("body[data-keys]").press("a")
    page.wait_for_url(f"**/reviews/{stranger}")
    notice = page.locator("#notice").inner_text()
    assert "holds on 1 of 2 other sources" in notice and "gifts still waits" in notice


def test_a_rejection_is_confirmed_first(waiting, page):
    page.goto(f"{waiting.address}/reviews/1")
    press(page, "r")
    press(page, "Escape")
    expect(page.locator("dialog")).to_be_hidden()
    assert waiting.get("reviews/1")["status"] == "open"
    page.locator("#reject").click()
    press(page, "Enter")
    expect(page.locator("#notice")).to_contain_text("Rejected review 1")


def test_a_second_approval_is_refused_in_words(waiting, page):
    page.goto(f"{waiting.address}/reviews/1")
    waiting.post("reviews/1/approve")
    press(page, "a")
    expect(page.locator("#notice")).to_contain_text("it was approved already")
    expect(page.locator("h1")).to_have_text("Review 1 is closed")
    expect(page.locator("main")).to_contain_text("by 127.0.0.1 (API)")


def test_a_rollback_brings_the_earlier_records_back(waiting, page):
    waiting.post("reviews/1/approve")
    page.goto(f"{waiting.address}/sources/books")
    expect(page.locator("#records tbody tr")).to_have_count(9)
    page.get_by_role("button", name="Roll back to 1").click()
    page.locator("dialog .danger").click()
    expect(page.locator("#records tbody tr")).to_have_count(8)
    expect(page.locator("#versions li").first).to_contain_text("Rollback by 127.0.0.1 (web UI)")
    assert waiting.records() == shop.records()


def test_a_source_is_added_from_an_example_checked_and_paused(web, site, page):
    web.start(allow_private_sources=True)
    page.goto(web.address)
    page.get_by_role("link", name="Add a source").click()
    page.get_by_label("Address").fill(site.serve("/books", shop.table()))
    page.get_by_label("Its value in one record").fill("The Salt Road")
    page.get_by_role("button", name="Add a field").click()
    page.keyboard.type("price")
    page.get_by_label("Its value in one record").last.fill("$12.50")
    page.get_by_role("button", name="Find the records").click()
    page.get_by_role("button", name="Add the source").click()
    expect(page.locator("#records tbody tr")).to_have_count(8)
    assert web.records()[1] == {"title": "Winter Orchard", "price": "$8.99"}
    site.serve("/books", shop.table(shop.MORE_BOOKS))
    page.get_by_role("button", name="Check now").click()
    expect(page.locator("#records tbody tr")).to_have_count(9)
    page.get_by_role("button", name="Pause").click()
    expect(page.locator("h1")).to_contain_text("paused")


def test_a_source_that_scripts_draw_is_added_with_a_browser(web, site, page):
    drawn = f"<body><script>document.write({json.dumps(shop.cards())})</script>"
    web.start(allow_private_sources=True)
    page.goto(f"{web.address}/add")
    page.get_by_label("Address").fill(site.serve("/books", drawn))
    page.get_by_label("Its value in one record").fill("The Salt Road")
    page.get_by_role("button", name="Find the records").click()
    expect(page.locator("#suggestions")).to_contain_text("scripts")
    page.get_by_label("Scripts draw").check()
    page.get_by_role("button", name="Find the records").click()
    page.get_by_role("button", name="Add the source").click()
    expect(page.locator("#records tbody tr")).to_have_count(8)


def test_the_overview_puts_trouble_first_and_searches_as_you_type(web, project, page):
    web.start(*(project.source(f"shelf-{number:02}") for number in range(60)))
    web.check("down", status=500, name="shelf-42")
    names = page.locator(".sources .name a")
    page.goto(web.address)
    expect(names.first).to_have_text("shelf-42")
    page.get_by_role("link", name="Next").click()
    expect(names).to_have_count(10)
    press(page, "/")
    page.keyboard.type("f-07")
    expect(names).to_have_text(["shelf-07"])


def test_a_reader_signs_in_and_has_no_buttons(web, project, page, monkeypatch):
    monkeypatch.setenv("SENTINEL_TOKEN", "full")
    monkeypatch.setenv("SENTINEL_READ_TOKEN", "read")
    web.start(project.source(min_confidence=1.0))
    web.http.headers["Authorization"] = "Bearer full"
    web.check(shop.table())
    web.check(shop.cards(), times=2)

    def sign_in(token):
        page.goto(f"{web.address}/reviews/1")
        page.get_by_label("Token").fill(token)
        page.get_by_label("Your name").fill("Zoë Ng")
        page.get_by_role("button", name="Sign in").click()
        expect(saved(page).locator("[data-item]")).to_have_count(8)

    sign_in("read")
    expect(page.locator(".actions button")).to_have_count(0)
    page.get_by_role("button", name="Sign out").click()
    page.wait_for_url("**/sign-in")
    sign_in("full")
    press(page, "a")
    expect(page.locator("#notice")).to_contain_text("Published")
    assert web.get("sources/books/wrappers")["items"][-1]["actor"] == "Zoë Ng (web UI)"


def test_a_saved_page_runs_nothing_and_makes_no_request(web, project, site, other_site, page):
    far = other_site.url("/")
    busy = f"""
        <script>document.write("<p>It " + "ran</p>"); new Image().src = "{far}made"</script>
        <script src="{far}script"></script><link rel="stylesheet" href="{far}sheet">
        <style>@import "{far}import"; h1 {{ background: url({far}background) }}</style>
        <img src="{far}image" srcset="{far}set 2x"
             onerror="new Image().src = '{far}e'" alt="A cover">
        <iframe src="{far}frame"></iframe><video poster="{far}poster" src="{far}video"></video>
        <svg><image href="{far}svg"/></svg><object data="{far}object"></object>
        <p style="background: url({far}inline)"><a href="{far}link">Elsewhere</a></p>"""
    web.start(project.source(min_confidence=1.0))
    web.check(shop.table())
    web.check(shop.cards() + busy, times=2)
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(f"{web.address}/reviews/1", wait_until="networkidle")
    expect(saved(page).get_by_text("A cover")).to_be_visible()
    expect(saved(page).get_by_text("It ran")).to_have_count(0)
    with page.expect_response("**/edit/pointed"):
        saved(page).get_by_text("Elsewhere").click()
    page.goto(f"{web.address}/api/v1/sources/books/snapshots/2/page", wait_until="networkidle")
    assert other_site.requests == []
    assert [url for url in requested if not url.startswith(web.address)] == []
    # The live page does all of that, so this test can fail.
    page.goto(site.url("/books"))
    expect(page.get_by_text("It ran")).to_be_visible()
    assert other_site.hits("/script") and other_site.hits("/sheet")


def test_no_page_is_wider_than_a_phone(web, project, page):
    name = "a-name-" * 12 + "end"
    books = [(title + " " + "x" * 90, *rest) for title, *rest in shop.BOOKS]
    web.start(project.source(name, min_confidence=1.0))
    web.check(shop.table(books), name=name)
    web.check(shop.cards(books), times=2, name=name)
    page.set_viewport_size({"width": 360, "height": 740})
    own = [f"sources/{name}{part}" for part in ("", "/edit", "/changes")]
    for path in ("", "reviews", "reviews/1", *own, "add", "x"):
        page.goto(f"{web.address}/{path}")
        assert page.evaluate("document.documentElement.scrollWidth") == 360, path
