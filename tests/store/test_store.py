import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta, timezone

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from sentinel.model import Baseline, Field, Page, Snapshot, Trouble, Wrapper
from sentinel.service.output.published import read_changes
from sentinel.store import Store, StoreError
from sentinel.store.migrations import VERSION_TABLE
from sentinel.store.queries import baselines, records, snapshots, sources
from sentinel.store.queries.feed import change_feed
from sentinel.store.schema import Declaration, metadata
from tests.support.rows import set_columns

NOW = datetime(2027, 1, 1, tzinfo=UTC)
SECOND = timedelta(seconds=1)
AWKWARD = "'; DROP TABLE records; -- \0 \ud83d 茶"


@pytest.fixture
def store(database):
    with closing(Store(database)) as opened:
        with opened.write() as db:
            sources.add(db, "tea", Declaration("https://shop.example"))
        yield opened


def test_the_migrations_produce_the_declared_schema(store):
    with store.read() as db:
        context = MigrationContext.configure(db, opts={"version_table": VERSION_TABLE})
        assert compare_metadata(context, metadata) == []


def test_sqlite_runs_in_wal_mode_with_foreign_keys(tmp_path):
    with closing(Store(f"sqlite:///{tmp_path}/a.db")) as store, store.read() as db:
        assert db.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"
        assert db.exec_driver_sql("PRAGMA foreign_keys").scalar() == 1


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (f"CREATE TABLE {VERSION_TABLE} AS SELECT '9999'", "newer release"),
        ("CREATE TABLE invoices (id)", "another program's database"),
    ],
)
def test_a_database_that_is_not_ours_to_use_is_left_untouched(tmp_path, script, cause):
    path = tmp_path / "other.db"
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script)
    before = path.read_bytes()
    with pytest.raises(StoreError, match=cause):
        Store(f"sqlite:///{path}")
    assert path.read_bytes() == before


def test_a_bad_path_is_named(tmp_path):
    (tmp_path / "notes.db").write_text("shopping list " * 20)
    with pytest.raises(StoreError, match=r"notes\.db: file is not a database"):
        Store(f"sqlite:///{tmp_path}/notes.db")
    with pytest.raises(StoreError, match="folder does not exist"):
        Store(f"sqlite:///{tmp_path}/missing/a.db")


def test_values_come_back_as_they_went_in(store):
    wrapper = Wrapper("li", {"z": Field("b", type="price"), "a": Field()})
    rows = ({"z": AWKWARD, "a": None},)
    baseline = Baseline(wrapper, rows, rows, (1,), date_orders={"z": "DMY"})
    trouble = Trouble(NOW.astimezone(timezone(timedelta(hours=2))), 1, wrapper, 1)
    published = [{"z": AWKWARD, "a": 1}, {"z": "1", "a": 1.5}, {"z": "1", "a": 1.5}]
    snapshot = Snapshot((Page(b"\xff\0", "u", "text/html", "cp1252"), Page(b"<p>2")), "a.next")
    with store.write() as db:
        source = sources.find(db, "tea")
        saved = [snapshots.save(db, source.id, snapshot, "u", "digest") for _ in range(2)]
        baselines.save(db, source.id, baseline, saved[0])
        records.replace(db, source, published, (), 1, NOW)
        set_columns(db, source.id, trouble=trouble, due_at=trouble.since)
    with store.read() as db:
        assert saved[0] == saved[1]
        assert snapshots.load(db, saved[0]) == snapshot
        assert repr(baselines.find(db, source.id)) == repr(baseline)
        assert baselines.good_page(db, source.id) == snapshot.pages[0]
        assert repr(records.load(db, source.id)) == repr(published)
        assert (sources.find(db, "tea").trouble, sources.find(db, "tea").due_at) == (trouble, NOW)


def test_a_failed_transaction_stores_nothing(store):
    with pytest.raises(ZeroDivisionError), store.write() as db:
        records.replace(db, sources.find(db, "tea"), [{"a": "1"}], (), 1, NOW)
        raise ZeroDivisionError
    with store.read() as db:
        assert (records.load(db, 1), sources.find(db, "tea").record_count) == ([], 0)


def test_a_lease_excludes_others_until_it_runs_out(store):
    with store.write() as db:
        set_columns(db, 1, due_at=NOW, settings_digest="d")
        first = sources.claim(db, "tea", "first", NOW, NOW + SECOND)
        assert sources.claim(db, "tea", "second", NOW, NOW + SECOND) is None
        assert sources.claim_due(db, "second", NOW, NOW + SECOND) == []
        (second,) = sources.claim_due(db, "second", NOW + 2 * SECOND, NOW + 3 * SECOND)
        assert not sources.release_unchanged(db, first)
        assert sources.release_unchanged(db, second)


def test_a_batch_is_the_longest_due_that_are_not_paused_resting_or_of_a_busy_server(store):
    most = sources.CLAIMED_AT_ONCE
    with store.write() as db:
        due = [sources.add(db, f"s{n}", Declaration(f"http://h:{n + 1}")) for n in range(most + 5)]
        for age, source in enumerate(reversed(due)):
            set_columns(db, source.id, due_at=NOW - age * SECOND)
        set_columns(db, due[0].id, paused=True)
        set_columns(db, 1, due_at=NOW + SECOND)
        assert sources.first_due(db) == NOW - (most + 3) * SECOND

        def claim(**passed_over):
            return [each.id for each in sources.claim_due(db, "l", NOW, NOW, **passed_over)]

        numbers = [source.id for source in due]
        assert claim(busy=["h:2"], resting=[numbers[2]]) == numbers[3:-2]
        assert claim() == numbers[1:3] + numbers[-2:]
        assert claim() == []


def test_writers_that_open_a_new_database_together_lose_nothing(database):
    def count(_):
        with closing(Store(database)) as store:
            for _ in range(25):
                with store.write() as db:
                    source = sources.find(db, "n") or sources.add(db, "n", Declaration(""))
                    set_columns(db, source.id, record_count=source.record_count + 1)

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(count, range(4)))
    with closing(Store(database)) as store, store.read() as db:
        assert sources.find(db, "n").record_count == 100


def test_a_read_sees_one_moment_and_blocks_no_writer(store):
    with store.read() as early:
        assert sources.find(early, "tea").record_count == 0
        with store.write() as db:
            set_columns(db, 1, record_count=5)
        assert sources.find(early, "tea").record_count == 0


def test_a_reader_of_the_feed_gets_each_event_once_while_writers_commit_and_fail(store, database):
    names, rounds = ["a", "b", "c", "d"], 30

    def publish(name):
        with closing(Store(database)) as own:
            with own.write() as db:
                number = sources.add(db, name, Declaration("")).id
            for turn in range(rounds):
                with suppress(ZeroDivisionError), own.write_rows() as db:
                    set_columns(db, number, checked_at=NOW)
                    rows = [{"turn": turn, "n": n} for n in range(3)]
                    records.replace(db, sources.find(db, name), rows, ["n"], 1, NOW)
                    # Commits are held back unevenly, so that a later one can try to overtake.
                    time.sleep(turn % 3 * 0.003)
                    if turn % 5 == 1:
                        raise ZeroDivisionError

    seen, cursor, finished = [], 0, False
    with ThreadPoolExecutor(len(names)) as threads:
        writers = [threads.submit(publish, name) for name in names]
        while not finished:
            finished = all(writer.done() for writer in writers)
            store.number_changes()
            with store.read() as db:
                batch = read_changes(db, cursor, None, 1000)
            seen, cursor = seen + batch.events, batch.last
        for writer in writers:
            writer.result()
    assert [event.id for _, event in seen] == list(range(1, len(names) * 24 * 3 + 1))
    replayed = {(name, event.key["n"]): event.record for name, event in seen}
    with store.read() as db:
        assert change_feed.newest(db) == cursor
        for name in names:
            published = records.load(db, sources.find(db, name).id)
            assert published == [replayed[name, n] for n in range(3)]


def test_an_old_sqlite_is_named_before_a_file_is_made(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.34.1")
    with pytest.raises(StoreError, match=r"has SQLite 3\.34\.1, and Sentinel needs 3\.35"):
        Store(f"sqlite:///{tmp_path / 'sentinel.db'}")
    assert not list(tmp_path.iterdir())
