"""One wrapper over many pages: publishing, failing pages, repair and review."""

import csv
import io
import json

import pytest
from sqlalchemy import func, select

from sentinel.decide.pages.page import decide_plain_pages
from sentinel.store.queries.pages import page_records
from sentinel.store.schema import SNAPSHOTS
from sentinel.workers.runner import OverLimit
from tests.support import catalogue
from tests.support.catalogue import new_design, product, serve, source
from tests.support.inline import InlinePool

ALL = range(8)


@pytest.fixture
def shop(project, site):
    project.write(source(urls=serve(site, ALL), key="name"))
    assert project.check()["outcome"] == "ok"
    return project


def stale(project):
    return [n for n, line in enumerate(project.lines("export")) if line["stale"]]


def test_every_line_names_its_page(shop, site):
    urls = [site.url(f"/p/{n}") for n in ALL]
    assert [(x["url"], x["record"]) for x in shop.lines("export")] == [
        (urls[n], product(n)) for n in ALL
    ]
    assert [line["url"] for line in shop.lines("changes")] == urls
    table = csv.DictReader(io.StringIO(shop.run("export", "--format", "csv").stdout))
    assert [row["url"] for row in table] == urls


def test_every_reader_gets_all_records_though_they_come_in_stretches(shop, monkeypatch):
    monkeypatch.setattr(page_records, "ROWS_AT_ONCE", 3)
    names = [product(n)["name"] for n in ALL]
    assert [record["name"] for record in shop.records()] == names
    table = csv.DictReader(io.StringIO(shop.run("export", "--format", "csv").stdout))
    assert [row["name"] for row in table] == names
    answers = shop.lines("query", "q(N) :- books(N, P, A).", "-r", "20")
    assert sorted(answer["values"][0] for answer in answers) == sorted(names)


def test_csv_has_a_new_field_though_the_first_page_has_failed_since_the_edit(shop, site):
    fields = catalogue.WRAPPER["fields"] | {"footer": "footer"}
    shop.write(source(urls=serve(site, ALL), fields=fields))
    site.serve("/p/0", "down", 500)
    shop.check()
    table = csv.DictReader(io.StringIO(shop.run("export", "--format", "csv").stdout))
    assert [bool(row["footer"]) for row in table] == [n > 0 for n in ALL]


def test_a_changed_page_is_one_event_and_its_old_version_is_dropped(shop, site):
    for price in ("$34.50", "$35.50", "$36.50"):
        serve(site, [2, 3], price=price)
        shop.check()
    events = [(e["change"], e["url"]) for e in shop.lines("changes")[len(ALL) :]]
    assert events == [("changed", site.url("/p/2")), ("changed", site.url("/p/3"))] * 3
    shop.write(source(urls=serve(site, ALL), key="name"), retention={"snapshots": 1})
    assert shop.run("prune").exit_code == 0
    with shop.stored() as (db, _):
        assert db.scalar(select(func.count()).select_from(SNAPSHOTS)) == len(ALL)


def test_each_page_is_asked_with_its_own_validators(project, site):
    def respond(handler):
        is_same = handler.headers["If-None-Match"] == f'"{handler.path}"'
        body = catalogue.old_design(product(int(handler.path[-1])))
        handler.reply(
            "" if is_same else body, 304 if is_same else 200, {"ETag": f'"{handler.path}"'}
        )

    project.write(source(urls=[site.route(f"/p/{n}", respond) for n in range(3)]))
    assert project.check(times=2)["records"] == 3
    assert site.hits("/p/1")[1].headers["If-None-Match"] == '"/p/1"'
    assert stale(project) == []


def test_a_failing_page_keeps_its_records_while_the_others_publish(shop, site):
    site.serve("/p/1", "down", 500)
    serve(site, [2], price="$27.50")
    line = shop.check()
    assert line["outcome"] == "ok"
    assert site.url("/p/1") in line["reasons"][0]
    assert shop.records()[1:3] == [product(1), product(2, price="$27.50")]
    assert stale(shop) == [1]


def test_the_source_is_broken_when_enough_pages_fail(shop, site):
    for n in range(3):
        site.serve(f"/p/{n}", "down", 500)
    assert (shop.check()["outcome"], stale(shop)) == ("unavailable", [0, 1, 2])
    serve(site, ALL)
    assert (shop.check()["outcome"], stale(shop)) == ("ok", [])


def test_a_redesign_of_more_pages_than_a_batch_is_one_repair(project, site):
    numbers = range(40)
    project.write(source(urls=serve(site, numbers)))
    project.check()
    serve(site, numbers, new_design)
    serve(site, [37], new_design, price="$30.50")
    assert project.check()["outcome"] == "repaired"
    assert project.records() == [
        product(n, **{"price": "$30.50"} if n == 37 else {}) for n in numbers
    ]
    assert (project.authors(), stale(project)) == (["config", "repair"], [])


def test_a_page_that_a_repair_has_mended_costs_no_search_worker(shop, site):
    class NoSearches(InlinePool):
        async def run(self, job, /, *args, **options):
            assert job is decide_plain_pages
            return await super().run(job, *args, **options)

    serve(site, range(3), new_design)
    assert shop.check()["outcome"] == "repaired"
    serve(site, ALL, new_design)
    shop.pool_class = NoSearches
    assert shop.check()["reasons"] == []
    assert {line["wrapper_version"] for line in shop.lines("export")} == {2}


def test_a_page_that_kills_a_shared_job_fails_alone(shop, site):
    class Fragile(InlinePool):
        async def run(self, job, /, *args, **options):
            if "$666.00" in repr(args):
                raise OverLimit("Reading the page takes over 30 seconds.")
            return await super().run(job, *args, **options)

    serve(site, ALL, price="$30.50")
    serve(site, [3], price="$666.00")
    shop.pool_class = Fragile
    assert "over 30 seconds" in shop.check()["reasons"][1]
    assert (stale(shop), shop.records()[4]["price"]) == ([3], "$30.50")


def test_both_versions_work_while_a_redesign_arrives_page_by_page(shop, site):
    outcomes = []
    for n in range(4):
        serve(site, [n], new_design)
        outcomes.append(shop.check()["outcome"])
    assert outcomes == ["ok", "repaired", "ok", "ok"]
    serve(site, [7], price="$60.50")
    shop.check()
    assert [line["wrapper_version"] for line in shop.lines("export")] == [2] * 4 + [1] * 4
    assert (shop.records()[7]["price"], stale(shop)) == ("$60.50", [])


def test_one_odd_page_never_rewrites_the_wrapper(shop, site):
    serve(site, [5], new_design)
    assert shop.check(times=3)["outcome"] == "ok"
    assert (shop.authors(), stale(shop)) == (["config"], [5])


def test_a_new_page_is_verified_against_the_others(shop, site):
    wall = '<html><body><h1 class="name">404: page not found</h1></body></html>'
    more = [
        *serve(site, [8]),
        *serve(site, [9], about=None),
        *serve(site, [10], price="{{ price }}"),
        site.serve("/p/11", wall),
    ]
    shop.write(source(urls=[*serve(site, ALL), *more], key="name"))
    shop.check()
    assert shop.records()[8:] == [product(8), product(9, about=None)]


def test_an_answer_to_the_one_review_mends_every_page(project, site):
    project.write(source(urls=serve(site, range(20)), min_confidence=1.0))
    project.check()
    serve(site, range(20), new_design)
    assert project.check()["outcome"] == "suspect"
    review = project.check()["review"]
    assert len(project.lines("review", "list")) == 1
    assert project.run("review", "approve", review).exit_code == 0
    assert project.check()["outcome"] == "ok"
    assert (project.records(), stale(project)) == ([product(n) for n in range(20)], [])


def test_accepting_one_page_accepts_the_change_on_all(shop, site):
    serve(site, ALL, price="Ask us")
    review = shop.check(times=2)["review"]
    assert shop.run("review", "accept", review).exit_code == 0
    assert shop.check()["outcome"] == "ok"
    assert shop.records() == [product(n, price="Ask us") for n in ALL]


def test_a_rollback_withdraws_what_the_repair_published(shop, site):
    serve(site, range(4), new_design)
    assert shop.check()["outcome"] == "repaired"
    assert shop.run("wrappers", "rollback", "books").exit_code == 0
    assert shop.records() == [product(n) for n in range(4, 8)]
    assert shop.check(times=2)["outcome"] not in ("ok", "repaired")
    assert shop.status()["records"] == 4


def test_a_wrapper_is_learned_from_the_examples_of_one_page(project, site):
    urls = [
        site.serve(f"/list/{n}", catalogue.listing([f"/p/{n}{m}" for m in range(6)], "Lamp"))
        for n in range(1, 6)
    ]
    project.write({"name": "books", "urls": urls, "examples": ["Lamp 50", "Lamp 52", "Lamp 55"]})
    assert project.check(times=2)["records"] == 30


def test_a_source_can_change_between_one_page_and_many(shop, site):
    shop.write(source(url=site.url("/p/0")))
    assert shop.check()["records"] == 1
    assert ["url" in line for line in shop.lines("export")] == [False]
    shop.write(source(urls=serve(site, [1, 2])))
    assert shop.check()["records"] == 2
    kinds = [event["change"] for event in shop.lines("changes")]
    assert kinds.count("added") - kinds.count("removed") == 2


def test_replay_tries_held_and_good_pages_each_against_its_own_past(shop, site):
    serve(site, [5], new_design)
    shop.check()
    lines = shop.lines("replay", "books", "--last", "3")
    assert [(line["url"], line["health"]) for line in lines] == [
        (site.url("/p/1"), "healthy"),
        (site.url("/p/0"), "healthy"),
        (site.url("/p/5"), "broken"),
    ]


@pytest.mark.parametrize(("redesigned", "expected"), [([5], 0), (ALL, 1)])
def test_a_fixture_has_one_page_before_and_after(shop, site, tmp_path, redesigned, expected):
    serve(site, redesigned, new_design)
    shop.check()
    folder, number = tmp_path / "fixture", redesigned[0]
    assert shop.lines("replay", "books", "--save", folder)[0]["records"] == expected
    assert (folder / "good.html").read_text() == catalogue.old_design(product(number))
    assert (folder / "broken.html").read_text() == new_design(product(number))
    (folder / "expected.jsonl").write_text(json.dumps(product(number)))
    assert shop.run("replay", "--fixture", folder).exit_code == 0


def test_a_backup_keeps_each_page_and_its_past(shop, site, tmp_path):
    before = shop.lines("export")
    assert shop.run("backup", tmp_path / "copy.db").exit_code == 0
    shop.write(source(urls=serve(site, ALL), key="name"), database="sqlite:///other.db")
    assert shop.run("restore", tmp_path / "copy.db").exit_code == 0
    assert shop.lines("export") == before
    serve(site, ALL, new_design)
    assert shop.check()["outcome"] == "repaired"


def test_a_review_can_be_answered_though_its_page_has_changed_since(project, site):
    project.write(source(urls=serve(site, ALL), min_confidence=1.0))
    project.check()
    for number in range(6):
        serve(site, ALL, lambda record, n=number: f"{new_design(record)}<!-- request {n} -->")
        review = project.check()["review"]
    assert project.run("review", "approve", review).exit_code == 0
    assert project.check()["outcome"] == "ok"


def test_edited_selectors_are_applied_to_every_page(shop, site):
    shop.write(source(urls=serve(site, ALL), fields={"name": "h1.name", "cost": "p.price"}))
    assert shop.check()["outcome"] == "ok"
    assert shop.records() == [{"name": p["name"], "cost": p["price"]} for p in map(product, ALL)]


def test_a_renamed_key_of_a_json_api_is_one_repair(project, site):
    def answer(key):
        for n in ALL:
            entry = {"title": product(n)["name"], key: product(n)["about"]}
            yield site.serve(f"/p/{n}", json.dumps({"data": entry}))

    fields = {"name": "$.data.title", "about": "$.data.about"}
    project.write(source(urls=list(answer("about")), format="json", item="$", fields=fields))
    project.check()
    before = project.records()
    list(answer("description"))
    assert project.check()["outcome"] == "repaired"
    assert (project.records(), len(before), stale(project)) == (before, len(ALL), [])
