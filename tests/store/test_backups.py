"""`sentinel backup` and `sentinel restore`, from and to both kinds of database."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Event

import pytest

from sentinel.store import Store, backup
from sentinel.store.migrations import VERSION_TABLE
from sentinel.store.queries import records, sources
from sentinel.store.queries.feed import change_feed
from sentinel.store.schema import metadata
from tests.support import shop
from tests.support.postgres import always_write
from tests.support.project import eventually


def live_a_little(project):
    project.declare(min_confidence=1.0)
    project.check(shop.table())
    assert project.check(shop.cards(shop.MORE_BOOKS), times=2)["outcome"] == "review"


def move_to(project, url):
    always_write(project, database=url).declare(min_confidence=1.0)


def everything(url, but=()):
    with closing(Store(url)) as store, store.read() as db:
        return {
            table.name: db.execute(table.select().order_by(*table.primary_key)).all()
            for table in metadata.sorted_tables
            if table.name not in but
        }


@pytest.fixture(params=["to sqlite", "to postgresql"])
def new_database(request, tmp_path):
    if request.param == "to sqlite":
        return f"sqlite:///{tmp_path}/restored.db"
    return request.getfixturevalue("postgres").new_database()


def test_a_restored_store_is_the_same_and_goes_on_working(
    any_project, database, new_database, monkeypatch
):
    monkeypatch.setattr(backup, "ROWS_AT_ONCE", 3)
    project, file = any_project, any_project.folder / "nightly ?#%.db"
    live_a_little(project)
    assert project.run("backup", file).exit_code == 0
    assert file.stat().st_mode & 0o777 == 0o600
    saved = file.read_bytes()

    move_to(project, new_database)
    project.status()
    assert "Copied 1 source" in project.run("restore", file).stdout
    assert everything(new_database, ["counters"]) == everything(database, ["counters"])
    assert file.read_bytes() == saved

    assert project.lines("review", "approve", 1)[0]["outcome"] == "repaired"
    assert project.check(shop.cards())["records"] == 8
    assert [line["change"] for line in project.lines("changes", "--after", 8)] == [
        "added",
        "removed",
    ]
    assert project.check(shop.bullets(), times=2)["review"] == 2
    assert "holds data already" in project.refusal("restore", file)


def test_a_cursor_from_after_the_backup_is_never_taken_for_a_new_one(project):
    project.declare()
    project.check(shop.table())
    project.run("backup", project.folder / "old.db")
    project.check(shop.table(shop.MORE_BOOKS))
    lost = project.lines("changes")[-1]["cursor"]
    move_to(project, "sqlite:///restored.db")
    project.run("restore", project.folder / "old.db")
    project.check(shop.table(shop.BOOKS[:-2]))
    assert len(project.lines("changes")) == 10
    assert "before a restore" in project.refusal("changes", "--after", lost)


def test_an_sqlite_store_moves_to_postgresql_with_its_cursors(project, postgres):
    file, url = project.folder / "sentinel.db", postgres.new_database()
    move_to(project, f"sqlite:///{file}")
    live_a_little(project)
    move_to(project, url)
    assert project.run("restore", file).exit_code == 0
    assert everything(url) == everything(f"sqlite:///{file}")
    project.run("review", "approve", 1)
    assert [line["cursor"] for line in project.lines("changes", "--after", 8)] == ["9"]


def test_a_backup_taken_during_writes_holds_one_moment(any_project, database):
    any_project.declare()
    any_project.check(shop.table())
    stop, turns = Event(), []

    def keep_writing():
        with closing(Store(database)) as store:
            while not stop.wait(0.001):
                with store.write() as db:
                    source = sources.find(db, "books")
                    rows = [{"turn": len(turns)}]
                    records.replace(db, source, rows, (), 1, source.checked_at)
                turns.append(None)

    file = any_project.folder / "copy.db"
    with ThreadPoolExecutor(1) as thread:
        writer = thread.submit(keep_writing)
        try:
            eventually(lambda: turns)
            assert any_project.run("backup", file).exit_code == 0
        finally:
            stop.set()
        writer.result()
    with closing(Store(f"sqlite:///{file}")) as copy, copy.write() as db:
        newest = change_feed.newest(db)
        ((_, last),) = change_feed.between(db, newest - 1, 2**40, None, 10)
        assert records.load(db, 1) == [last.record]


def test_a_backup_replaces_only_a_backup_and_only_when_told_to(project):
    move_to(project, "sqlite:///sentinel.db")
    file = project.folder / "copy.db"
    assert "no such file" in project.refusal("backup", file)
    project.check(shop.table())
    project.run("backup", file)
    assert "--force" in project.refusal("backup", file)
    assert project.run("backup", file, "--force").exit_code == 0
    for precious in (project.config, project.folder / "sentinel.db"):
        assert "is no backup" in project.refusal("backup", precious, "--force")
    assert "No such file or directory" in project.refusal("backup", project.folder / "a/b.db")
    assert not list(project.folder.glob(".sentinel*"))


def test_a_file_that_cannot_be_restored_is_named_and_changes_nothing(project):
    live_a_little(project)
    good, bad = project.folder / "good.db", project.folder / "bad.db"
    project.run("backup", good)
    move_to(project, "sqlite:///restored.db")
    whole = good.read_bytes()
    for content, cause in [
        (b"", "neither a Sentinel database"),
        (b"shopping list " * 20, "not a database"),
        (whole[: len(whole) // 2], "malformed"),
    ]:
        bad.write_bytes(content)
        assert f"{bad}: " in (said := project.refusal("restore", bad)) and cause in said
    with closing(sqlite3.connect(good)) as db, db:
        db.execute(f"UPDATE {VERSION_TABLE} SET version_num = '9999'")
    assert f"{good}: was written by a newer release" in project.refusal("restore", good)
    assert not (project.folder / "restored.db").exists()
