"""A list-valued field and a row filter, from the config to each output."""

import csv
import io
import json

import pytest

from tests.support.listed import FIELDS, NEW, NEW_TAG, OLD, OLD_TAG, shown, tagged


@pytest.fixture
def listed(web, project):
    settings = {"item": ".tool", "fields": FIELDS, "key": "name", "min_confidence": 1.0}
    web.start(project.source(**settings, unless={"tags": "joinery"}))
    assert web.check(shown(tagged(), OLD, OLD_TAG))["outcome"] == "ok"
    return web


def published(things):
    return [thing["tags"] for thing in things if "joinery" not in thing["tags"]]


def test_a_list_is_an_array_in_the_records_the_feed_and_csv(listed):
    things = tagged()
    things[1]["tags"] = [*things[1]["tags"], '=1, "x"']
    listed.check(shown(things, OLD, OLD_TAG))
    assert [record["tags"] for record in listed.records()] == published(things)
    *_, event = listed.get("changes")["items"]
    assert (event["change"], event["previous"]["tags"]) == ("changed", tagged()[1]["tags"])
    text = listed.http.get("/api/v1/sources/books/records?format=csv").text
    assert [json.loads(row["tags"]) for row in csv.DictReader(io.StringIO(text))] == published(
        things
    )


def test_a_list_is_shown_and_approved_in_a_browser(listed, page):
    expect = pytest.importorskip("playwright.sync_api").expect
    things = tagged()
    things[1]["tags"] = [*things[1]["tags"], "&lt;b&gt;gilding"]
    listed.check(shown(things, OLD, OLD_TAG))
    page.goto(f"{listed.address}/sources/books")
    members = page.locator(".records tbody tr").nth(1).get_by_role("listitem")
    expect(members).to_have_text([*tagged()[1]["tags"], "<b>gilding"])
    listed.check(shown(tagged(), NEW, NEW_TAG), times=2)
    page.goto(f"{listed.address}/reviews/1")
    marked = page.frame_locator("#saved").locator("[data-field='2']")
    expect(marked).to_have_text([tag for thing in tagged() for tag in thing["tags"]])
    page.locator("body[data-keys]").wait_for()
    page.keyboard.press("a")
    expect(page.locator("h1")).to_have_text("Nothing needs you")
    assert [record["tags"] for record in listed.records()] == published(tagged())


def test_a_source_with_these_keys_can_be_made_through_the_api(web, project):
    web.start(allow_private_sources=True)
    fields = FIELDS | {"name": {"css": "h3", "replace": [[" .*", ""]]}, "shelf": {"value": 4}}
    settings = project.source(item=".tool", fields=fields, where={"tags": "^veneer$"})
    web.post("sources", 201, **settings)
    web.check(shown(tagged(), OLD, OLD_TAG))
    wanted = [(t["name"].split()[0], 4) for t in tagged() if "veneer" in t["tags"]]
    assert [(record["name"], record["shelf"]) for record in web.records()] == wanted


def test_openapi_says_that_a_value_may_be_a_list(listed):
    shapes = listed.http.get("/openapi.json").json()["components"]["schemas"]
    value = shapes["PublishedRecord"]["properties"]["record"]["additionalProperties"]
    assert {"array", "string"} <= {each["type"] for each in value["anyOf"]}
