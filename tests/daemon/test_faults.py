"""The short version of the fault run, and proof that its audit can fail."""

import shutil
from contextlib import closing

import pytest

from sentinel.store import Store
from tests.support import shop
from tests.support.postgres import find_binaries
from tests.support.receiver import Receiver

pytest.importorskip("psycopg", reason="the `postgres` extra is not installed")
from benchmarks.faults.audit import Audit
from benchmarks.faults.disk import CannotMount
from benchmarks.faults.pusher import Pusher
from benchmarks.faults.run import Plan, fault_run
from benchmarks.faults.shelves import PagedShelf, Shelf


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
def test_kills_and_every_other_fault_lose_nothing(kind, tmp_path):
    if kind == "postgresql" and not find_binaries():
        pytest.skip("PostgreSQL's server is not installed")
    try:
        figures, problems = fault_run(Plan(kind, kills=4), tmp_path)
    except CannotMount as error:
        pytest.skip(str(error))
    assert problems == []
    assert figures["source.repaired messages"] and figures["records.changed messages"]


DAMAGE = [
    ("DELETE FROM changes WHERE id = 8", "differ from the replayed feed"),
    ("UPDATE sources SET wrapper_version = 1", "not that of its last repair"),
    ("UPDATE baselines SET snapshot_id = 1", "baseline is not that of its records"),
    ("UPDATE records SET data = replace(data, '$8.99', '$9.99')", "the site never showed"),
    ("DELETE FROM page_records WHERE page_id = 2", "a page's records are not what its wrapper"),
    ("DELETE FROM page_records WHERE page_id = 1", "a push that was answered with records is lost"),
    ("UPDATE source_pages SET outcome = NULL", "counts of pages are wrong"),
    ("UPDATE sources SET record_count = 1", "count of records is wrong"),
    ("DELETE FROM notices", "was owed ['source.repaired'], and got []"),
    ("UPDATE subscriptions SET cursor = 1 WHERE stream = 'changes'", "the pushed feed"),
]


def test_the_audit_finds_each_kind_of_damage(project, site, tmp_path):
    shelves = {"books": Shelf("books", 1), "pages": PagedShelf("pages", 1, "urls")}
    for shelf in shelves.values():
        shelf.frozen = True
    pusher, first = Pusher([], None), ("pages", site.url("/pages/0"))
    pusher.sent[first], pusher.acknowledged[first] = [shop.BOOKS[0]], 0
    whole, file = tmp_path / "whole.db", tmp_path / "audited.db"

    def findings(damage):
        shutil.copy(whole, file)
        receiver.posts.clear()
        with closing(Store(url)) as store:
            with store.write() as db:
                db.exec_driver_sql(damage)
            project.run("notify", "send")
            audit = Audit(shelves, receiver, pusher)
            audit.look(store)
        audit.conclude(project.lines("changes"), project.lines("export"))
        return "\n".join(audit.problems)

    with Receiver() as receiver:
        url, channel = f"sqlite:///{file}", receiver.channel(events=["changes", "repairs"])
        tables = [{"confirm": 1, **shelf.open_at(site)} for shelf in shelves.values()]
        project.write(*tables, database=url, notify=[channel])
        project.lines("check")
        shelves["books"].redesign()
        assert project.check()["outcome"] == "repaired"
        shutil.copy(file, whole)
        assert findings("SELECT 1") == ""
        assert [damage for damage, finding in DAMAGE if finding not in findings(damage)] == []
