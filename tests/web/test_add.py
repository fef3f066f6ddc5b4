"""The form that adds a source: what it shows is what is saved."""

import pytest

from sentinel.extract import parse_wrapper
from sentinel.service.sources.offers import propose_types
from tests.support import shop

expect = pytest.importorskip("playwright.sync_api").expect


@pytest.fixture
def form(web, page):
    page.goto(f"{web.start(allow_private_sources=True).address}/add")
    return page


def search(page, address, **values):
    page.get_by_label("Address").fill(address)
    for row, (name, value) in enumerate(values.items()):
        if row == page.get_by_label("Field name").count():
            page.get_by_role("button", name="Add a field").click()
        page.get_by_label("Field name").nth(row).fill(name)
        page.get_by_label("Its value in one record").nth(row).fill(value)
    page.get_by_role("button", name="Find the records").click()
    expect(page.locator("#suggestions")).to_be_visible()


def save(page):
    page.get_by_role("button", name="Add the source").click()
    expect(page.locator("#notice")).to_contain_text("Added")


def test_a_changed_address_withdraws_the_suggestions(form, web, site):
    search(form, site.serve("/old", shop.table()), title="The Salt Road")
    form.get_by_label("Address").fill(site.serve("/books", shop.cards(shop.MORE_BOOKS)))
    expect(form.locator("#save")).to_be_hidden()
    form.get_by_role("button", name="Find the records").click()
    save(form)
    assert web.get("sources/books")["url"] == site.url("/books")
    assert len(web.records()) == 9


def test_an_address_that_changes_during_the_search_gets_no_suggestions(form, site):
    _, release = site.hold("/old", shop.table())
    form.get_by_label("Address").fill(site.url("/old"))
    form.get_by_label("Its value in one record").fill("The Salt Road")
    form.get_by_role("button", name="Find the records").click()
    form.get_by_label("Address").fill(site.url("/books"))
    release.set()
    expect(form.locator("#find .problem")).to_contain_text("Search again")
    expect(form.locator("#save")).to_be_hidden()


def test_an_example_that_is_not_on_the_page_is_named_and_no_guess_is_chosen(form, site):
    search(form, site.serve("/books", shop.table()), title="The Pepper Path")
    expect(form.locator("#suggestions")).to_contain_text("Not found: “The Pepper Path”")
    expect(form.locator("[name=wrapper]:checked")).to_have_count(0)
    expect(form.locator("#suggestions")).not_to_contain_text("<1%")


def test_a_proposed_type_and_a_cron_schedule_are_saved(form, web, site):
    search(form, site.serve("/books", shop.table()), title="The Salt Road", price="$12.50")
    form.get_by_role("checkbox", name="Publish price as a price $12.50 → 12.5").check()
    form.get_by_label("Check every").fill("30 2 * * mon-fri")
    form.get_by_label("Time zone").fill("Europe/Berlin")
    form.get_by_label("Key").select_option("title")
    save(form)
    assert web.records()[1] == {"title": "Winter Orchard", "price": 8.99}
    saved = web.workspace.config.sources["books"]
    assert (saved.cron, saved.timezone) == ("30 2 * * mon-fri", "Europe/Berlin")
    assert saved.key == ("title",)


@pytest.mark.parametrize(
    ("texts", "kind"),
    [
        (["12", "1,204", None, "7.5"], "number"),
        (["3 May 2024", "14 June 2024"], "date"),
        (["2024-05-03 14:30", "2024-06-14 09:00"], "datetime"),
        (["03/04/2024", "05/06/2024"], None),
        (["00412", "12345"], None),
        (["$4.20", "Sold out"], None),
        ([None], None),
    ],
)
def test_a_type_is_proposed_only_if_it_reads_every_value_one_way(texts, kind):
    proposed = propose_types(parse_wrapper({"item": "li"}), [{"text": text} for text in texts])
    assert [each.type for each in proposed.values()] == [kind] * bool(kind)


def test_a_suggestion_with_the_exact_example_precedes_one_that_pads_it(web, site):
    courts = ["District Court of the Northern Isles", "Harbour Tribunal", "Court of the Marsh"]
    rows = "".join(
        f"<tr><td>2024/05/{n:02}<td>24-{100 + n}<td>{author} v. Lund"
        + f"<br><font>{courts[n % 3]}</font>" * (n != 7)
        for n, (_, author, _) in enumerate(shop.BOOKS * 3, 1)
    )
    example = {"date": "2024/05/03", "docket": "24-103", "court": courts[0]}
    url = site.serve("/list", shop.page(f"<table>{rows}</table>"))
    found = web.start(allow_private_sources=True).post("suggestions", url=url, examples=[example])
    best, second, *_ = found["items"]
    assert best["records"][2] == example and len(best["records"]) == 24
    assert best["confidence"] >= second["confidence"]
    assert (best["not_found"], best["types"]) == ([], {"date": "date"})


def test_a_reader_does_not_get_the_form(web, monkeypatch):
    monkeypatch.setenv("SENTINEL_TOKEN", "full")
    monkeypatch.setenv("SENTINEL_READ_TOKEN", "read")
    headers = {"Authorization": "Bearer read", "Accept": "text/html"}
    refusal = web.start().http.get("/add", headers=headers)
    assert refusal.status_code == 403 and "<input" not in refusal.text
