"""The queue's tables, and the turns that processes take at a host."""

import asyncio
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from sentinel.store import Store, StoreError
from sentinel.store.queries import sources
from sentinel.store.schema import Declaration

pytest.importorskip("procrastinate", reason="the `postgres` extra is not installed")
from procrastinate.schema import SchemaManager

from sentinel.store.cluster import queue_schema
from sentinel.store.cluster.host_slots import HostSlots
from sentinel.store.cluster.job_queue import open_queue

ZERO, HOUR = timedelta(), timedelta(hours=1)
FUNCTIONS = "SELECT proname FROM pg_proc WHERE proname LIKE 'procrastinate%' ORDER BY 1"


def prepare(url):
    with closing(Store(url)) as store:
        queue_schema.prepare(store)
    return url


def with_queue(url, work):
    async def run():
        async with open_queue(url) as queue:
            await work(queue)

    asyncio.run(run())


@pytest.fixture
def url(postgres):
    return prepare(postgres.new_database())


def test_the_queue_of_an_older_procrastinate_is_upgraded(postgres, url):
    old = postgres.new_database()
    Store(old).close()
    first = min(Path(SchemaManager.get_migrations_path()).glob("*.sql"))
    postgres.execute(old, first.read_text())
    postgres.execute(old, f"CREATE TABLE queue_migrations AS SELECT '{first.name}'::text AS name")
    prepare(prepare(old))
    assert postgres.execute(old, FUNCTIONS) == postgres.execute(url, FUNCTIONS)


def test_the_queue_of_a_newer_procrastinate_is_refused(postgres, url):
    postgres.execute(url, "INSERT INTO queue_migrations VALUES ('99.00.00_01_future.sql')")
    with pytest.raises(StoreError, match="newer Procrastinate"):
        prepare(url)


def test_a_taken_job_is_dropped_once_it_is_old_and_nobody_holds_its_source(postgres, url):
    now = datetime.now(UTC)
    with closing(Store(url)) as store, store.write() as db:
        for name in ("held", "abandoned", "waiting"):
            sources.add(db, name, Declaration(""))
        sources.claim(db, "held", "lease", now, now + HOUR)

    async def work(queue):
        await queue.add(["held", "abandoned", "waiting"])
        postgres.execute(url, "UPDATE procrastinate_jobs SET status = 'doing' WHERE id < 3")
        await queue.drop_abandoned(HOUR, now)
        assert await queue.pending() == {"held", "abandoned", "waiting"}
        await queue.drop_abandoned(ZERO, now)
        assert await queue.pending() == {"held", "waiting"}

    with_queue(url, work)


def test_one_of_many_processes_gets_the_turn(url):
    async def work(queue):
        everyone = [HostSlots(queue, str(number), HOUR) for number in range(8)]
        answers = await asyncio.gather(*(turns.claim("a:80", HOUR, 1, 9) for turns in everyone))
        assert answers.count(None) == 1
        assert all(HOUR / 2 < left <= HOUR for left in answers if left is not None)
        assert await everyone[0].claim("b:80", HOUR, 1, 9) is None

    with_queue(url, work)


def test_open_requests_count_until_they_end_or_their_process_falls_silent(url):
    async def work(queue):
        one, other = HostSlots(queue, "one", HOUR), HostSlots(queue, "other", HOUR)
        assert await one.claim("a:80", ZERO, 2, 3) is None
        assert await other.claim("a:80", ZERO, 1, 3) is None
        assert await other.claim("a:80", ZERO, 2, 3) <= ZERO
        await one.report("a:80", 1)
        assert await other.claim("a:80", ZERO, 2, 3) is None
        await HostSlots(queue, "one", -HOUR).report("a:80", 1)
        assert await other.claim("a:80", ZERO, 3, 3) is None

    with_queue(url, work)


def test_turns_and_jobs_from_before_the_servers_clock_stepped_back_hold_nothing_up(postgres, url):
    async def work(queue):
        minute = timedelta(minutes=1)
        assert await HostSlots(queue, "dead", HOUR).claim("a:80", minute, 1, 1) is None
        await queue.add(["abandoned"])
        for statement in (
            "UPDATE host_turns SET last_request = last_request + interval '1 hour'",
            "UPDATE procrastinate_jobs SET status = 'doing'",
            "UPDATE procrastinate_events SET at = at + interval '1 hour'",
        ):
            postgres.execute(url, statement)
        slots = HostSlots(queue, "alive", minute)
        assert await slots.claim("a:80", minute, 1, 1) is None
        assert await slots.claim("a:80", minute, 1, 1) > ZERO
        await queue.drop_abandoned(minute, datetime.now(UTC))
        assert await queue.pending() == set()

    with_queue(url, work)
