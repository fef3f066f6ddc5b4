"""What is particular to PostgreSQL, and the whole product on it."""

import json
import traceback
from contextlib import closing
from urllib.parse import quote

import pytest
from alembic import command
from alembic.config import Config

from sentinel.model import Page, Snapshot
from sentinel.store import Store, StoreError, migrations
from sentinel.store.migrations import VERSION_TABLE
from sentinel.store.queries import snapshots, sources
from sentinel.store.queries.overview import statuses
from sentinel.store.schema import Declaration
from tests.support import shop
from tests.support.postgres import PASSWORD, always_write, free_port
from tests.support.project import eventually
from tests.support.rows import set_columns

TABLES = "SELECT tablename FROM pg_tables WHERE schemaname = 'public' ORDER BY 1"


@pytest.fixture
def url(postgres):
    return postgres.new_database()


@pytest.fixture
def store(url):
    with closing(Store(url)) as opened:
        with opened.write() as db:
            for name in ("tea", "coffee"):
                sources.add(db, name, Declaration("https://shop.example"))
        yield opened


def test_checks_a_review_a_rollback_and_the_feed(project, url):
    always_write(project, database=url).declare(key=["title"], min_confidence=1.0)
    assert project.check(shop.table())["outcome"] == "ok"
    assert project.check(shop.notice())["outcome"] == "unavailable"
    assert project.check(shop.cards(shop.MORE_BOOKS), times=2)["outcome"] == "review"
    assert project.records() == shop.records()

    (review,) = project.lines("review", "list")
    assert project.lines("review", "approve", review["id"])[0]["outcome"] == "repaired"
    assert json.dumps(project.records()) == json.dumps(shop.records(shop.MORE_BOOKS))
    assert project.check()["outcome"] == "ok"

    project.run("wrappers", "rollback", "books")
    assert project.authors() == ["config", "review", "rollback"]
    feed = project.lines("changes")
    assert [line["change"] for line in feed] == ["added"] * 9 + ["removed"]
    assert project.lines("changes", "--after", feed[7]["cursor"]) == feed[8:]
    assert not list(project.folder.glob("*.db"))


def test_the_daemon_sits_out_a_crash_of_the_server(project, site, postgres, url):
    site.serve("/books", shop.table())
    always_write(project, database=url).declare(every="1h")
    with project.daemon() as daemon:
        eventually(lambda: daemon.events("check.finished"))
        postgres.stop("immediate")
        eventually(lambda: daemon.events("store.unavailable"))
        assert daemon.metrics()["sentinel_store_up"] == 0
        with pytest.raises(OSError, match="503"):
            eventually(lambda: not daemon.get("/readyz"))

        postgres.start()
        site.serve("/books", shop.table(shop.MORE_BOOKS))
        for action in ("pause", "resume"):
            project.run(action, "books")
        eventually(lambda: daemon.events("check.finished", records=9))
        assert daemon.metrics()["sentinel_store_up"] == 1
        assert daemon.stop() == 0
    assert PASSWORD not in daemon.log.read_text()
    assert "Traceback" not in daemon.log.read_text()


def test_a_restart_between_transactions_goes_unnoticed(store, postgres):
    postgres.restart()
    with store.write() as db:
        assert sources.find(db, "tea")


def test_checks_of_two_sources_commit_side_by_side(store, url):
    with closing(Store(url)) as other, store.write_rows() as first:
        set_columns(first, 1, record_count=1)
        with other.write_rows() as second:
            set_columns(second, 2, record_count=2)
        assert sources.find(first, "coffee").record_count == 2


def test_a_process_that_freezes_in_a_transaction_loses_it_and_blocks_nobody(
    store, url, monkeypatch
):
    from sentinel.store.db.postgres import BEGIN

    monkeypatch.setitem(BEGIN, "write_rows", BEGIN["write_rows"].replace("'15s'", "'500ms'"))
    with closing(Store(url)) as other, pytest.raises(StoreError), store.write_rows() as frozen:
        set_columns(frozen, 1, record_count=1)
        with other.write() as db:
            set_columns(db, 2, record_count=2)
    with store.read() as db:
        assert [sources.find(db, name).record_count for name in ("tea", "coffee")] == [0, 2]


def test_nul_in_a_header_or_a_search_is_no_error(store):
    with store.write() as db:
        page = Page(b"<p>", "u", "text/html\0")
        saved = snapshots.save(db, 1, Snapshot((page,)), "u", "digest")
        assert snapshots.load(db, saved).pages[0].content_type == "text/html\ufffd"
        assert statuses.in_order(db, statuses.Filter("te\0a")) == []


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (f"CREATE TABLE {VERSION_TABLE} AS SELECT '9999'::text", "newer release"),
        ("CREATE TABLE invoices (id int)", "another program's database"),
    ],
)
def test_a_database_that_is_not_ours_to_use_is_left_untouched(postgres, url, script, cause):
    postgres.execute(url, script)
    (table,) = before = postgres.execute(url, TABLES)
    rows = postgres.execute(url, f"SELECT xmin::text, * FROM {table[0]}")
    with pytest.raises(StoreError, match=cause):
        Store(url)
    assert postgres.execute(url, TABLES) == before
    assert postgres.execute(url, f"SELECT xmin::text, * FROM {table[0]}") == rows


def test_a_schema_of_its_own_lets_it_share_a_database(postgres, url):
    postgres.execute(url, "CREATE TABLE invoices (id int); CREATE SCHEMA sentinel_data")
    Store(f"{url}?options=-csearch_path%3Dsentinel_data").close()
    assert postgres.execute(url, TABLES) == [("invoices",)]
    assert postgres.execute(url, "SELECT count(*) FROM sentinel_data.sources") == [(0,)]


def test_a_database_that_cannot_hold_all_text_is_refused(postgres):
    with pytest.raises(StoreError, match="encoding is LATIN1"):
        Store(postgres.new_database("ENCODING 'LATIN1' TEMPLATE template0"))


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("sentinel:s3cret@127.0.0.1:{port}/postgres", "password authentication failed"),
        ("127.0.0.1:{port}/postgres?user=sentinel&password=s3cret", "password authentication"),
        ("sentinel:s3cret@127.0.0.1:{closed}/postgres", "Connection refused"),
        ("sentinel:x@s3cret@127.0.0.1:{port}/postgres", "%40"),
        ("sentinel:1/s3cret@127.0.0.1:{port}/postgres", "%2F"),
        ("sentinel:s3cret%zz@127.0.0.1:{port}/postgres", "%25"),
        ("sentinel:s3cret@127.0.0.1:{port}/postgres?colour=red", "unknown option"),
        ("127.0.0.1:s3cret/postgres", "no PostgreSQL address"),
    ],
)
def test_an_error_names_its_cause_and_never_the_password(postgres, address, cause):
    with pytest.raises(StoreError, match=cause) as caught:
        Store(f"postgresql://{address.format(port=postgres.port, closed=free_port())}")
    assert "s3cret" not in "".join(traceback.format_exception(caught.value))


def test_the_password_or_the_whole_address_can_come_from_the_environment(
    project, postgres, url, monkeypatch
):
    odd = "p@ss/w:rd?#% é"
    postgres.execute(url, f"CREATE ROLE odd LOGIN SUPERUSER PASSWORD '{odd}'")
    place = url.partition("@")[2]
    project.write(project.source(), database=f"postgres://odd:${{DB_PASSWORD}}@{place}")
    assert "DB_PASSWORD is not set" in project.refusal("status")
    monkeypatch.setenv("DB_PASSWORD", odd)
    assert project.check(shop.table())["outcome"] == "ok"
    monkeypatch.setenv("DB_URL", f"postgresql+psycopg://odd:{quote(odd, safe='')}@{place}")
    project.write(project.source(), database="${DB_URL}")
    assert project.records() == shop.records()


def test_the_job_queue_of_an_earlier_release_is_dropped(postgres, url):
    from sentinel.store.db.postgres import Postgres

    with Postgres(url).engine.begin() as db:
        config = Config(attributes={"connection": db})
        config.set_main_option("script_location", str(migrations.FOLDER))
        command.upgrade(config, "0003")
    postgres.execute(
        url,
        """CREATE TABLE queue_migrations (name text);
        CREATE TYPE procrastinate_status AS ENUM ('todo');
        CREATE TABLE procrastinate_jobs (id serial, status procrastinate_status);
        CREATE FUNCTION procrastinate_fetch(int) RETURNS procrastinate_jobs
            LANGUAGE sql AS 'SELECT * FROM procrastinate_jobs'""",
    )
    Store(url).close()
    names = "SELECT typname FROM pg_type UNION SELECT proname FROM pg_proc"
    assert not [name for (name,) in postgres.execute(url, names) if "procrastinate" in name]
