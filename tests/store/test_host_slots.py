"""The turns that processes take at a host."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta

import pytest

from sentinel.store import Store
from sentinel.store.host_slots import HostSlots, Turn, create_table

HOUR = timedelta(hours=1)


@pytest.fixture
def store(postgres):
    with closing(Store(postgres.new_database())) as opened:
        with opened.write() as db:
            create_table(db)
        yield opened


def test_one_of_many_processes_gets_the_turn_at_each_host(store):
    def claim(number):
        turns = [Turn("a:80", 3600, 1, 9), Turn("b:80", 3600, 1, 9), Turn("c:80", 0, 1, 9)]
        with store.autocommit() as db:
            return HostSlots(str(number), HOUR).claim(db, turns[:: (-1) ** number])

    with ThreadPoolExecutor(8) as pool:
        refusals = [pair for refused in pool.map(claim, range(8)) for pair in refused.items()]
    assert sorted(host for host, _ in refusals) == ["a:80"] * 7 + ["b:80"] * 7
    assert all(1800 < left <= 3600 for _, left in refusals)


def test_open_requests_count_until_they_end_or_their_process_falls_silent(store):
    one, other = HostSlots("one", HOUR), HostSlots("other", HOUR)
    with store.autocommit() as db:
        assert one.claim(db, [Turn("a:80", 0, 2, 3)]) == {}
        assert other.claim(db, [Turn("a:80", 0, 1, 3)]) == {}
        assert other.claim(db, [Turn("a:80", 0, 2, 3), Turn("b:80", 0, 2, 3)]) == {"a:80": 0}
        one.report(db, {"a:80": 1})
        assert other.claim(db, [Turn("a:80", 0, 2, 3)]) == {}
        HostSlots("one", -HOUR).report(db, {"a:80": 1})
        assert other.claim(db, [Turn("a:80", 0, 3, 3)]) == {}
