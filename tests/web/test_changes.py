import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from datetime import timedelta
from itertools import count

import pytest

from sentinel.service.workspace import now
from sentinel.store.db.engine import Store
from sentinel.store.queries import records, sources
from tests.support import shop

REPRICED = [("The Salt Road", "Ada Quill", "$13.50"), *shop.MORE_BOOKS[2:]]


def bag(found):
    return Counter(frozenset(record.items()) for record in found)


def apply(held, kind, record, previous):
    """As a consumer would. Fails on an event that does not fit what it holds."""
    if kind != "added":
        gone = frozenset((previous or record).items())
        assert held[gone] > 0
        held[gone] -= 1
    if kind != "removed":
        held[frozenset(record.items())] += 1


def brief(events):
    return [(event["change"], event["record"]["title"]) for event in events]


def test_the_feed_starts_with_every_record_and_always_gives_a_cursor(web, project):
    web.start(project.source())
    empty = web.get("changes")
    assert empty["items"] == []
    web.check(shop.table())
    events = web.changes(empty["next"])
    assert [event["record"] for event in events] == shop.records()
    assert web.changes(events[4]["cursor"]) == events[5:]
    assert web.get("changes", after=web.cursor()) == {"items": [], "next": web.cursor()}


def test_with_a_key_a_new_price_is_a_change(healthy):
    start = healthy.cursor()
    healthy.check(shop.table(REPRICED))
    removed, changed, added = healthy.changes(start)
    assert brief([removed, added]) == [
        ("removed", "Winter Orchard"),
        ("added", "Letters from the Marsh"),
    ]
    assert (changed["change"], changed["key"]) == ("changed", {"title": "The Salt Road"})
    assert (changed["previous"]["price"], changed["record"]["price"]) == ("$12.50", "$13.50")


def test_without_a_key_a_record_is_known_by_its_content(web, project):
    web.start(project.source())
    web.check(shop.table())
    start = web.cursor()
    web.check(shop.table([REPRICED[0], *shop.BOOKS[1:]]))
    assert brief(web.changes(start)) == [("removed", "The Salt Road"), ("added", "The Salt Road")]


def test_another_order_is_no_change(healthy):
    start = healthy.cursor()
    assert healthy.check(shop.table(shop.BOOKS[::-1]))["outcome"] == "ok"
    assert (healthy.changes(start), healthy.records()) == ([], shop.records()[::-1])


def test_a_list_that_is_empty_for_a_moment_is_no_change(healthy):
    start = healthy.cursor()
    assert healthy.check(shop.table([]))["outcome"] not in ("ok", "repaired")
    back = healthy.check(shop.table())
    assert (back["outcome"], back["wrapper_version"], healthy.changes(start)) == ("ok", 1, [])


def test_with_allow_empty_an_empty_list_is_data(web, project):
    web.start(project.source(allow_empty=True))
    web.check(shop.table())
    start = web.cursor()
    assert web.check(shop.table([]))["outcome"] == "ok"
    assert web.check(shop.table())["wrapper_version"] == 1
    assert [event["change"] for event in web.changes(start)] == ["removed"] * 8 + ["added"] * 8


def test_a_repair_that_gives_the_same_data_is_no_change(web, project):
    web.start(project.source(min_confidence=0.5))
    web.check(shop.table())
    start = web.cursor()
    assert web.check(shop.cards(), times=2)["outcome"] == "repaired"
    assert web.changes(start) == []


def test_a_rollback_emits_the_corrections(waiting):
    start = waiting.cursor()
    waiting.post("reviews/1/approve")
    waiting.post("sources/books/rollback")
    events = waiting.changes(start)
    assert brief(events) == [(kind, "Letters from the Marsh") for kind in ("added", "removed")]
    assert [event["wrapper_version"] for event in events] == [2, 3]


def test_the_records_say_where_the_feed_continues(healthy):
    loaded = healthy.get("sources/books/records")
    healthy.check(shop.table(shop.MORE_BOOKS))
    assert brief(healthy.changes(loaded["changes_after"])) == [("added", "Letters from the Marsh")]


def test_one_sources_feed_moves_on_past_the_others_events(web, project):
    web.start(project.source(), project.source("other"))
    web.check(shop.table())
    web.check(shop.table(), name="other")
    page = web.get("changes", source="books")
    assert ({e["source"] for e in page["items"]}, page["next"]) == ({"books"}, web.cursor())


def test_a_cursor_older_than_retention_is_refused(web, any_project):
    web.start(any_project.source())
    with any_project.stored() as (db, source):
        records.replace(db, source, shop.records(), (), 1, now() - timedelta(days=400))
    web.check(shop.table(shop.MORE_BOOKS))
    assert any_project.lines("prune")[0]["changes"] == 8
    assert brief(web.changes("8")) == brief(web.changes()) == [("added", "Letters from the Marsh")]
    error = web.call("GET", "changes", 410, after="7")["error"]
    assert (error["code"], "older" in error["message"]) == ("cursor_gone", True)
    assert "older" in any_project.refusal("changes", "--after", 7)


def test_a_cursor_that_a_restore_has_lost_is_refused_for_ever(project):
    project.declare()
    project.check(shop.table())
    project.run("backup", project.folder / "backup.db")
    project.check(shop.table(shop.MORE_BOOKS))
    lost = project.lines("changes")[-1]["cursor"]
    project.write(project.source(), database="sqlite:///restored.db")
    assert project.run("restore", project.folder / "backup.db").exit_code == 0
    assert "before a restore" in project.refusal("changes", "--after", lost)
    project.check(shop.table(REPRICED))
    assert "before a restore" in project.refusal("changes", "--after", lost)
    # One that the backup holds is still good.
    assert len(project.lines("changes", "--after", 8)) == 4


def test_a_transaction_that_fails_leaves_no_event(healthy, project):
    start = healthy.cursor()
    with pytest.raises(KeyError), project.stored() as (db, source):
        records.replace(db, source, [], (), 1, now())
        raise KeyError
    assert (healthy.cursor(), healthy.records()) == (start, shop.records())


def follow(web, writers):
    """Reads the feed in small pages while the writers run, and holds it to the records."""
    events, after = [], ""
    while True:
        finished = all(writer.done() for writer in writers)
        page = web.get("changes", after=after, limit=7)
        events, after = events + page["items"], page["next"]
        if finished and not page["items"]:
            break
    assert [int(event["cursor"]) for event in events] == list(range(1, len(events) + 1))
    held = {name: Counter() for name in web.workspace.config.sources}
    for event in events:
        apply(held[event["source"]], event["change"], event["record"], event["previous"])
    assert held == {name: bag(web.records(name)) for name in held}
    return events


def test_a_reader_misses_nothing_while_transactions_overlap_and_fail(web, any_project, database):
    names, turns = ["a", "b", "c", "d"], 30
    web.start(*map(any_project.source, names))

    def write(name):
        # A store of its own, as another process has.
        with closing(Store(database)) as store:
            for turn in range(turns):
                with suppress(KeyError), store.write_rows() as db:
                    records.replace(db, sources.find(db, name), [{"n": turn}], (), 1, now())
                    # Between taking its numbers and committing, so that others can overtake it.
                    for _ in range(turn % 3):
                        web.get("changes", limit=1)
                    if turn % 5 == 1:
                        raise KeyError

    with ThreadPoolExecutor(len(names)) as threads:
        writers = [threads.submit(write, name) for name in names]
        events = follow(web, writers)
    assert [writer.result() for writer in writers] == [None] * len(names)
    assert sum(event["change"] == "added" for event in events) == len(names) * turns * 4 // 5


def test_a_reader_misses_nothing_while_the_daemon_and_commands_check(web, any_project, site):
    project = any_project
    names, turns = ["a", "b", "c"], count()

    def rotating(handler):
        turn = next(turns) % 9
        handler.reply(shop.table(shop.MORE_BOOKS[:turn] + shop.MORE_BOOKS[turn + 1 :]))

    for name in names:
        site.route(f"/{name}", rotating)
    web.start(*map(project.source, names))
    command = [sys.executable, "-m", "sentinel", "--config", project.config, "check"]
    with ThreadPoolExecutor(5) as threads:
        processes = [threads.submit(subprocess.run, command, capture_output=True) for _ in "12"]

        def keep_checking(name):
            while not all(process.done() for process in processes):
                web.check(name=name)

        writers = [*processes, *(threads.submit(keep_checking, name) for name in names)]
        events = follow(web, writers)
    assert [getattr(writer.result(), "returncode", 0) for writer in writers] == [0] * 5
    assert any(event["change"] == "removed" for event in events)
