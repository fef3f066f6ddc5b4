"""The short version of the fault run, and proof that its audit can fail."""

from contextlib import closing

import pytest

from sentinel.store import Store
from tests.support import shop
from tests.support.postgres import always_write, find_binaries
from tests.support.receiver import Receiver

pytest.importorskip("psycopg", reason="the `postgres` extra is not installed")
from benchmarks.faults.audit import Audit
from benchmarks.faults.disk import CannotMount
from benchmarks.faults.run import Plan, fault_run
from benchmarks.faults.shelves import Shelf


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
def test_kills_outages_and_a_full_disk_lose_nothing(kind, tmp_path):
    if kind == "postgresql" and not find_binaries():
        pytest.skip("PostgreSQL's server is not installed")
    try:
        figures, problems = fault_run(Plan(kind, kills=4, sources=70), tmp_path)
    except CannotMount as error:
        pytest.skip(str(error))
    assert problems == []
    assert figures["source.repaired messages"] and figures["records.changed messages"]


@pytest.mark.parametrize(
    ("damage", "finding"),
    [
        ("SELECT 1", None),
        ("DELETE FROM changes WHERE id = 8", "differ from the replayed feed"),
        ("UPDATE sources SET wrapper_version = 1", "not that of its last repair"),
        ("UPDATE baselines SET snapshot_id = 1", "baseline is not that of its records"),
        ("DELETE FROM notices", "was owed ['source.repaired'], and got []"),
    ],
)
def test_the_audit_finds_damage(project, tmp_path, damage, finding):
    url, shelf = f"sqlite:///{tmp_path}/audited.db", Shelf("books", 1, asks=False)
    shelf.served.add(tuple(shop.BOOKS))
    with Receiver() as receiver, closing(Store(url)) as store:
        channel = receiver.channel(events=["changes", "repairs"])
        always_write(project, database=url, notify=[channel]).declare(confirm=1)
        project.check(shop.table())
        assert project.check(shop.cards())["outcome"] == "repaired"
        with store.write() as db:
            db.exec_driver_sql(damage)
        project.run("notify", "send")
        audit = Audit({"books": shelf}, receiver)
        audit.look(store)
        audit.conclude(project.lines("changes"), project.lines("export"))
    assert finding in "\n".join(audit.problems) if finding else audit.problems == []
