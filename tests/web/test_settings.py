"""Showing a source's settings, and changing those of one that was made through the API."""

import tomllib

import pytest

from tests.support import shop

expect = pytest.importorskip("playwright.sync_api").expect

TWO_FIELDS = {"title": shop.FIELDS["title"], "price": shop.FIELDS["price"]}


@pytest.fixture
def made(web, project):
    """Made with two fields, and given a third in the editor."""
    web.start(allow_private_sources=True)
    web.post("sources", 201, **project.source(fields=TWO_FIELDS, every="90m", confirm=3))
    web.check(shop.table())
    web.post("sources/books/wrappers", wrapper=shop.TABLE_WRAPPER)
    return web


def settings(web):
    return web.get("sources/books")["settings"]


def test_settings_are_shown_and_secrets_never(web, project, site, monkeypatch):
    monkeypatch.setenv("SHOP_KEY", "hush-variable")
    secret = {
        "url": site.url("/books?key=${SHOP_KEY}").replace("//", "//ada:hush-url@"),
        "headers": {"X-Shop": "hush-header", "X-Key": "${SHOP_KEY}", "Accept-Language": "de"},
        "cookies": {"seen": "hush-cookie"},
        "post_json": {"query": [{"code": "hush-body"}]},
        "login": {"url": site.url("/in?hush"), "form": {"pin": "hush-login"}},
        "proxy": site.url("").replace("//", "//ada:hush-proxy@"),
    }
    web.start(project.source(key="title", cron="30 2 * * *", max_size="2MB", **secret))
    shown = settings(web)
    assert shown["url"] == site.url("/books?key=${SHOP_KEY}")
    assert (shown["cron"], shown["key"], shown["host_delay"]) == ("30 2 * * *", ["title"], "0s")
    assert shown["headers"] == {"X-Shop": "***", "X-Key": "${SHOP_KEY}", "Accept-Language": "de"}
    assert "30 2 * * *" in web.http.get("/sources/books").text
    for path in ("api/v1/sources/books", "sources/books", "sources/books/settings", ""):
        assert "hush" not in web.http.get(f"/{path}").text, path


def test_a_source_from_the_file_is_changed_there(healthy):
    assert settings(healthy)["every"] == "1h"
    refusal = healthy.call("PATCH", "sources/books", 409, {"every": "5m"})
    assert "config file" in refusal["error"]["message"]
    assert "/settings" not in healthy.http.get("/sources/books").text


@pytest.mark.parametrize("method", ["PUT", "PATCH"])
def test_a_field_from_the_editor_can_be_the_key(made, project, method):
    whole = project.source(fields=TWO_FIELDS) if method == "PUT" else {}
    made.call(method, "sources/books", body=whole | {"key": "author"})
    assert made.check(shop.table(shop.MORE_BOOKS))["wrapper_version"] == 2
    assert made.changes()[-1]["key"] == {"author": "Ines Prado"}
    assert made.records() == shop.records(shop.MORE_BOOKS)


def test_a_change_leaves_the_other_settings_and_a_refused_one_leaves_all(made):
    before = settings(made)
    assert before.pop("every") == "1h30m"
    made.call("PATCH", "sources/books", body={"cron": "0 3 * * *", "confirm": None})
    assert before.pop("confirm") == 3
    assert settings(made) == before | {"cron": "0 3 * * *"}
    for wrong in ({"key": "isbn"}, {"every": "soon"}, {"name": "other"}, {"cookies": {"a": "b"}}):
        made.call("PATCH", "sources/books", 422, wrong)
    assert settings(made) == before | {"cron": "0 3 * * *"}


def test_a_moved_page_gets_its_new_address_in_the_browser(made, site, page):
    assert "change `url`" in made.check("gone", status=404)["reasons"][0]
    moved = site.serve("/shelf", shop.table(shop.MORE_BOOKS))
    page.goto(f"{made.address}/sources/books")
    expect(page.locator("#settings")).to_contain_text("1h30m")
    page.get_by_role("link", name="Edit settings").click()
    expect(page.get_by_label("Other settings")).to_have_value("confirm = 3\n")
    page.get_by_label("Address").fill(moved)
    page.get_by_label("Check every").fill("@daily")
    page.get_by_role("checkbox", name="author").check()
    page.get_by_label("Tags").fill("shops, daily")
    page.get_by_label("Other settings").fill("min_records = few")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".problem")).to_contain_text("not valid TOML")
    page.get_by_label("Other settings").fill("min_records = 5")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#timeline li").first).to_contain_text("settings changed")
    assert settings(made) == {
        "url": moved,
        "cron": "0 0 * * *",
        "key": ["author"],
        "tags": ["shops", "daily"],
        "min_records": 5,
        "host_delay": "0s",
    }
    assert made.check()["outcome"] == "ok"
    assert made.records() == shop.records(shop.MORE_BOOKS)


@pytest.mark.parametrize("way", [("POST", "sources", 201), ("PUT", "sources/books", 200)])
def test_a_removed_name_gets_the_fields_that_it_is_added_with(made, project, way):
    made.call("DELETE", "sources/books")
    assert settings(made) is None
    made.call(*way, project.source(fields=TWO_FIELDS))
    made.check()
    assert list(made.records()[0]) == list(TWO_FIELDS)


def test_a_source_is_copied_as_toml(made, page):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto(f"{made.address}/sources/books")
    page.get_by_role("button", name="Copy as TOML").click()
    expect(page.locator("#notice")).to_contain_text("Copied")
    (table,) = tomllib.loads(page.evaluate("navigator.clipboard.readText()"))["sources"]
    assert (table["every"], table["fields"]) == ("90m", shop.FIELDS)


def test_a_file_that_is_behind_is_marked_and_found(web, project, page):
    web.start(project.source(), project.source("other"))
    web.check(shop.table())
    assert web.check(shop.cards(), times=2)["outcome"] == "repaired"
    page.goto(web.address)
    page.get_by_role("link", name="file is behind 1").click()
    expect(page.locator(".sources .name a:first-child")).to_have_text(["books"])
    page.locator(".sources").get_by_role("link", name="file is behind").click()
    expect(page.locator("#settings")).to_contain_text("sentinel wrappers sync books")
