"""A copy that is kept by key, and one that is kept by content, equal the published records."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import update

from sentinel.store.columns import to_json
from sentinel.store.queries import records
from sentinel.store.queries.feed import change_feed
from sentinel.store.schema import SOURCES
from tests.support import shop
from tests.support.consumer import Consumer

TWICE = [*shop.BOOKS, ("The Salt Road", "Ada Quill", "$30.00")]

values = st.sampled_from([None, "a", "b", 1, True])
lists = st.lists(st.fixed_dictionaries({"id": values, "value": values}), max_size=6)
keys = st.sampled_from([(), ("id",), ("value",), ("id", "value")])


def events(found):
    return [vars(each) | {"change": each.kind} for each in found]


def between(before, after, key):
    return events(records.differences([*map(to_json, before)], [*map(to_json, after)], key))


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(st.lists(st.tuples(lists, keys), max_size=4))
def test_the_events_lead_from_any_list_and_key_to_any_other(steps):
    consumer, published, key = Consumer(), [], ()
    for after, new_key in steps:
        consumer.take(*events(change_feed.rekeyed(published, key, new_key)))
        key = new_key
        found = between(published, after, key)
        consumer.take(*found).assert_holds([{"record": each} for each in after])
        still_there = [to_json(change_feed.key_of(each, key)) for each in after]
        gone = [each["key"] for each in found if each["change"] == "removed" and each["key"]]
        assert not set(map(to_json, gone)).intersection(still_there)
        assert between(after, after[::-1], key) == []
        published = after


def assert_in_step(project):
    consumer = Consumer().take(*project.lines("changes"))
    consumer.assert_holds(project.lines("export"))
    return consumer


@pytest.mark.parametrize("left", [TWICE[1:], TWICE[:-1]])
def test_a_repeated_key_is_noted_and_stays_when_one_of_its_records_goes(project, left):
    project.declare(key="title")
    assert (
        '2 records share the `key` "The Salt Road"'
        in project.check(shop.table(TWICE))["reasons"][0]
    )
    assert project.check(shop.table(left))["reasons"] == []
    assert len(assert_in_step(project).by_key) == 8


@pytest.mark.parametrize("older_store", [False, True])
@pytest.mark.parametrize(("old", "new"), [("title", "author"), (None, "title"), ("title", None)])
def test_an_edited_key_moves_every_record_over(project, old, new, older_store):
    project.declare(key=old)
    project.check(shop.table())
    if older_store:
        with project.stored() as (db, _):
            db.execute(update(SOURCES).values(feed_key=None))
    project.declare(key=new)
    project.check(shop.table(shop.MORE_BOOKS[1:]))
    assert len(assert_in_step(project).by_key) == (8 if new else 0)


def test_with_many_pages_a_key_goes_with_its_page(project, site):
    def check(first, second, key):
        urls = [site.serve(f"/{n}", shop.table(each)) for n, each in enumerate((first, second))]
        project.declare(url=None, urls=urls, key=key)
        assert project.check()["outcome"] == "ok"
        assert_in_step(project)

    check(shop.BOOKS[:4], shop.BOOKS[4:], "title")
    check(shop.BOOKS[:5], shop.BOOKS[5:], "title")
    check(shop.BOOKS[:5], shop.BOOKS[4:], "author")
    check(shop.BOOKS[1:5], shop.BOOKS[4:], "author")
