"""How often a check parses and searches, from the command to the store."""

import gc

import pytest

from sentinel.decide.gc_pause import collector_paused
from sentinel.decide.inspection import Inspection
from sentinel.extract import Document
from tests.support import shop
from tests.support.pages import Watched, table, tools


@pytest.fixture
def searches(monkeypatch):
    plans, plan = [], Inspection.plan
    monkeypatch.setattr(Inspection, "plan", lambda page: plans.append(page) or plan(page))
    return plans


def test_a_changed_page_is_parsed_once_and_the_same_bytes_never(project, parsed):
    project.declare()
    project.check(shop.table())
    project.check(shop.table(shop.MORE_BOOKS), times=2)
    assert parsed == [shop.table(), shop.table(shop.MORE_BOOKS)]


def test_a_rule_that_reads_the_good_page_has_each_page_parsed_once(project, parsed, searches):
    project.declare()
    project.check(shop.table())
    parsed.clear()
    restyled = shop.table().replace("<tr>", '<tr class="entry">')
    assert project.check(restyled)["outcome"] == "ok"
    assert (parsed, searches) == ([restyled, shop.table()], [])


def test_findings_outlast_the_process_that_made_them(project, searches):
    project.declare()
    project.check(shop.table())
    assert project.check(shop.cards(), times=2)["outcome"] == "repaired"
    assert project.records() == shop.records()
    assert len(searches) == 1


def test_a_healthy_check_builds_no_tree_and_leaves_no_page_to_the_collector(monkeypatch):
    def page(things):
        return table(things).replace("<th>Code</th><th>Price</th>", '<th colspan="2">Offer</th>')

    source = Watched(good=page(tools(30)))
    monkeypatch.setattr(Document, "tree", property(lambda _: pytest.fail("a tree was built")))
    with collector_paused():
        before = sum(isinstance(each, Document) for each in gc.get_objects())
        assert source.check(page(tools(31)[1:])).outcome == "ok"
        assert sum(isinstance(each, Document) for each in gc.get_objects()) == before
