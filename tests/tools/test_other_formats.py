"""The commands, on sources that are not HTML."""

import json

import pytest

from sentinel.api import repair, verify
from tests.support import documents
from tests.support.documents import JSON_WRAPPER, LOTS, api, records, renamed

JSON = {"Content-Type": "application/json"}
EXAMPLES = ("--example", "Old Mill Yard", "--example", "Castle Gate")
TEXTS = [{"text": lot["name"]} for lot in LOTS]
SHEET = documents.workbook(Lots=[list(LOTS[0]), *(list(lot.values()) for lot in LOTS)])


def test_a_json_source_is_fetched_repaired_and_saved_as_a_fixture(project, site, tmp_path):
    project.declare(**JSON_WRAPPER)
    assert project.check(api(), headers=JSON)["outcome"] == "ok"
    assert project.check(api(renamed(LOTS, name="title")), times=2)["outcome"] == "repaired"
    assert json.dumps(project.records()) == json.dumps(records())
    assert 'name = "$.title"' in project.run("wrappers", "show", "books").stdout
    assert project.run("replay", "books", "--save", tmp_path / "case").exit_code == 0
    assert (tmp_path / "case/good.json").read_text() == api()
    assert project.run("replay", "--fixture", tmp_path / "case").exit_code == 0


def test_a_source_asks_for_its_own_format(project, site):
    def respond(handler):
        handler.reply(documents.page() if "html" in handler.headers["Accept"] else api())

    project.declare(url=site.route("/lots", respond), **JSON_WRAPPER)
    assert project.check()["outcome"] == "ok"


def test_json_in_place_of_html_names_the_setting(project):
    project.declare()
    assert 'format = "json"' in project.check(api(), headers=JSON)["reasons"][0]


def test_a_wrapper_is_learned_from_examples_in_the_declared_format(project):
    examples = records(LOTS[:2], ["name", "url"])
    project.declare(format="json", item=None, fields=None, examples=examples)
    assert project.check(api(), times=2)["outcome"] == "repaired"
    assert project.records() == records(LOTS, ["name", "url"])


@pytest.mark.parametrize(
    ("file", "body", "item", "field"),
    [
        ("lots", api(), "$.lots[*]", {"path": "$.name"}),
        ("lots", documents.rss(), "/rss/channel/item", {"path": "./title"}),
        ("lots.csv", documents.table(), "", {"column": "name"}),
        ("lots", SHEET, "", {"column": "name"}),
    ],
    ids=["json", "xml", "csv", "xlsx"],
)
def test_suggest_and_add_tell_the_format(project, site, tmp_path, file, body, item, field):
    (tmp_path / file).write_bytes(body if isinstance(body, bytes) else body.encode())
    best = project.lines("suggest", tmp_path / file, *EXAMPLES)[0]
    assert (best["wrapper"]["item"], best["wrapper"]["fields"]) == (item, {"text": field})
    project.write(project.source("other"))
    url = site.serve(f"/{file}", body, headers={"Content-Type": "application/octet-stream"})
    project.lines("add", url, *EXAMPLES, "--name", "books", "--pick", "1")
    assert project.check()["outcome"] == "ok"
    assert project.records() == TEXTS


def test_with_no_examples_each_key_is_a_field(project, tmp_path):
    (tmp_path / "lots.json").write_text(api(renamed(LOTS, name="lotName")))
    best = project.lines("suggest", tmp_path / "lots.json")[0]
    assert json.dumps(best["records"]) == json.dumps(renamed(LOTS, name="lot_name"))


@pytest.mark.parametrize("shown", [LOTS[:8], []], ids=["shown too", "only there"])
def test_embedded_json_is_offered_when_it_holds_the_examples(project, site, shown):
    script = f'<script id="__NEXT_DATA__" type="application/json">{api()}</script>'
    lines = project.lines(
        "suggest", site.serve("/", documents.page(shown, script=script)), *EXAMPLES
    )
    offer = lines[1 if shown else 0]
    assert (offer["wrapper"]["json_in"], offer["records"]) == ("script#__NEXT_DATA__", TEXTS)


def test_the_pages_own_feed_is_offered_and_added(project, site, other_site):
    feeds = [other_site.serve("/feed", documents.rss()), site.serve("/feed", documents.rss())]
    head = "".join(f'<link rel="alternate" type="application/rss+xml" href="{u}">' for u in feeds)
    url = site.serve("/", documents.page(LOTS[:8], head=head))
    assert project.lines("suggest", url, *EXAMPLES)[1]["url"] == feeds[1]
    project.write(project.source("other"))
    project.lines("add", url, *EXAMPLES, "--name", "books", "--pick", "2")
    project.check()
    assert project.records() == TEXTS
    assert not other_site.hits("/feed")


def test_the_python_interface_verifies_and_repairs_json():
    moved = api(key="results")
    assert verify(api(LOTS[1:]), JSON_WRAPPER, good_html=api())
    assert not verify(moved, JSON_WRAPPER, good_html=api())
    assert "cut off" in verify(api()[:-9], JSON_WRAPPER, good_html=api()).reasons[0]
    assert repair(moved, JSON_WRAPPER, good_html=api())[0].wrapper["item"] == "$.results[*]"
    assert repair(moved, examples=["Castle Gate"])[0].records == TEXTS
