"""On PostgreSQL, writers leave their events unnumbered, and readers number them."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime

import pytest

from sentinel.store import Store, backup
from sentinel.store.queries import records, sources
from sentinel.store.queries.feed import change_feed
from sentinel.store.queries.overview.selection import Selection
from sentinel.store.schema import Declaration

NAMES = ("tea", "coffee", "cocoa")
TEA = Selection(("tea",))


@pytest.fixture
def url(postgres):
    url = postgres.new_database()
    with closing(Store(url)) as store, store.write() as db:
        for name in NAMES:
            sources.add(db, name, Declaration("https://shop.example"))
    return url


@pytest.fixture
def store(url):
    with closing(Store(url)) as opened:
        yield opened


def publish(db, name, count):
    published = [{"n": n} for n in range(count)]
    records.replace(db, sources.find(db, name), published, (), 1, datetime.now(UTC))


def feed(store, after=0):
    store.number_changes()
    with store.read() as db:
        events = change_feed.between(db, after, change_feed.newest(db), None, 10_000)
    return [(event.id, name, event.record["n"]) for name, event in events]


def test_a_slow_writer_holds_up_nobody_and_a_failed_one_leaves_no_gap(store, url):
    with closing(Store(url)) as slow, slow.write_rows() as first:
        publish(first, "tea", 1)
        with pytest.raises(ZeroDivisionError), store.write_rows() as db:
            publish(db, "cocoa", 1)
            raise ZeroDivisionError
        with store.write_rows() as db:
            publish(db, "coffee", 1)
        assert feed(store) == [(1, "coffee", 0)]
    assert feed(store, after=1) == [(2, "tea", 0)]


def test_many_events_keep_their_order(store, monkeypatch):
    monkeypatch.setattr(change_feed, "NUMBERED_AT_ONCE", 3)
    with store.write_rows() as db:
        publish(db, "tea", 8)
    assert feed(store) == [(n + 1, "tea", n) for n in range(8)]


def test_records_and_their_cursor_agree_while_others_write_and_number(store, url):
    def grow(name):
        with closing(Store(url)) as own:
            for count in range(1, 31):
                with own.write_rows() as db:
                    publish(db, name, count)
                with own.read_with_feed("tea") as db:
                    events = change_feed.between(db, 0, change_feed.newest(db), TEA, 100)
                    assert [event.record for _, event in events] == records.load(db, 1)

    with ThreadPoolExecutor(len(NAMES)) as pool:
        list(pool.map(grow, NAMES))
    assert [number for number, *_ in feed(store)] == list(range(1, 91))


def test_a_backup_keeps_unnumbered_events_and_gives_them_no_number_that_was_used(
    store, url, tmp_path
):
    for name in ("tea", "coffee"):
        store.number_changes()
        with store.write_rows() as db:
            publish(db, name, 1)
    backup.back_up(url, tmp_path / "backup.db")
    backup.restore(tmp_path / "backup.db", f"sqlite:///{tmp_path}/restored.db")
    with closing(Store(f"sqlite:///{tmp_path}/restored.db")) as restored:
        assert [name for _, name, _ in feed(restored, after=1)] == ["coffee"]
        with restored.read() as db:
            assert change_feed.is_cursor(db, 1) and not change_feed.is_cursor(db, 2)
