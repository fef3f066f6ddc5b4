from contextlib import closing

import pytest

from sentinel.store import Store
from sentinel.store.queries import sources
from sentinel.store.schema import Declaration
from tests.support import shop
from tests.support.web import Web

TAGS = {"shop-de": ["eu", "team:a"], "shop-us": ["team:a"], "Shop_x": ["EU"], "news": ["eu"]}


@pytest.fixture
def fleet(project):
    project.write(*(project.source(name, tags=tags) for name, tags in TAGS.items()))
    for name in TAGS:
        project.site.serve(f"/{name}", shop.table())
    return project


def names(lines):
    return sorted({line["source"] for line in lines})


def test_commands_take_patterns_and_tags(fleet):
    for command in ("check", "status", "export", "changes"):
        assert names(fleet.lines(command, "shop-*", "news")) == ["news", "shop-de", "shop-us"]
        assert names(fleet.lines(command, "--tag", "eu")) == ["news", "shop-de"]
        assert names(fleet.lines(command, "s*", "--tag", "eu", "--tag", "team:a")) == ["shop-de"]


def test_a_pattern_passes_over_paused_sources_unless_it_resumes_them(fleet):
    assert names(fleet.lines("pause", "--tag", "eu")) == ["news", "shop-de"]
    assert names(fleet.lines("check", "shop-??")) == ["shop-us"]
    assert names(fleet.lines("resume", "shop-*")) == ["shop-de", "shop-us"]
    assert "--tag" in fleet.refusal("pause")


def test_a_pattern_or_a_tag_that_selects_nothing_is_refused(fleet):
    assert 'no source matches "shp*"' in fleet.refusal("check", "shp*")
    assert 'no source has the tag "e*"' in fleet.refusal("export", "--tag", "e*")


def test_the_api_and_the_feed_take_patterns_and_tags(project):
    with Web(project) as web:
        web.start(*(project.source(name, tags=tags) for name, tags in TAGS.items()))
        for name in TAGS:
            web.check(shop.table(), name=name)
        for route in ("sources", "changes"):
            assert names(web.get(route, source=["*-us", "news"])["items"]) == ["news", "shop-us"]
            assert names(web.get(route, tag=["eu", "team:a"])["items"]) == ["shop-de"]
            assert web.get(route, tag="none")["items"] == []
        assert web.get("sources/news")["tags"] == ["eu"]


def test_both_databases_match_patterns_alike(database):
    with closing(Store(database)) as store, store.write() as db:
        for name in ("a_b", "axb", "A_b", "ä.b"):
            sources.add(db, name, Declaration(""))
        found = {p: sources.matching(db, [p]) for p in ("a_*", "?.b", "a%*", "[a]*", "*\\", "a?b")}
    assert {pattern: each for pattern, each in found.items() if each} == {
        "a_*": ["a_b"],
        "?.b": ["ä.b"],
        "a?b": ["a_b", "axb"],
    }
