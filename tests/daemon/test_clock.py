"""A clock that steps back, under a running daemon and between two starts."""

import asyncio
from datetime import datetime, timedelta

import pytest
from sqlalchemy import func, select

from sentinel.daemon.clock_watch import ClockWatch
from sentinel.daemon.periodic import PeriodicTasks
from sentinel.service.leases import Discarded, Leases
from sentinel.service.workspace import now, open_workspace
from sentinel.store.queries import host_pauses, sources
from sentinel.store.schema import SOURCE_PAGES
from tests.support import catalogue, shop
from tests.support.receiver import Receiver

HOUR = timedelta(hours=1)


def time_until(written):
    return datetime.fromisoformat(written) - now()


def restart(project):
    with open_workspace(project.config) as workspace:
        asyncio.run(ClockWatch(workspace).follow())


def test_ticks_go_on(time_machine):
    async def run():
        tasks, ticked = PeriodicTasks(), asyncio.Event()

        async def tick():
            ticked.set()

        tasks.every(0.05, tick)
        tasks.start()
        await ticked.wait()
        time_machine.move_to(-HOUR)
        for _ in range(3):
            ticked.clear()
            await asyncio.wait_for(ticked.wait(), 60)
        await tasks.stop()

    asyncio.run(run())


def test_a_step_shortens_each_wait_once_however_many_daemons_see_it(any_project, time_machine):
    with Receiver() as receiver:
        receiver.status, receiver.reply_headers = 503, {"Retry-After": "1800"}
        any_project.write(
            any_project.source(every="7d"), notify=[receiver.channel(events="changes")]
        )
        any_project.check(shop.table())
        any_project.run("notify", "send")
    before = any_project.status()

    async def run(workspace):
        await workspace.write(host_pauses.extend, ("a", 80), now() + 3 * HOUR, now())
        watches = [ClockWatch(workspace), ClockWatch(workspace)]
        async with Leases(workspace).hold("books") as lease:
            time_machine.move_to(-HOUR)
            for watch in watches * 2:
                await watch.follow()
            with pytest.raises(Discarded):
                await lease.commit(sources.reschedule, lease.source.id, now() + HOUR)
        return (await workspace.read(host_pauses.load))["a", 80] - now()

    with open_workspace(any_project.config) as workspace:
        assert asyncio.run(run(workspace)) / HOUR == pytest.approx(3, abs=0.05)
    after = any_project.status()
    for key in ("due_at", "checked_at", "fetched_at"):
        assert (time_until(before[key]) - time_until(after[key])) / HOUR == pytest.approx(
            1, abs=0.01
        )
    retry_at = any_project.lines("notify", "status")[0]["retry_at"]
    assert time_until(retry_at) / HOUR == pytest.approx(0.5, abs=0.05)


def test_records_from_the_future_are_stale_until_a_start_makes_their_source_due(
    any_project, time_machine
):
    any_project.declare(every="1m")
    any_project.check(shop.table())
    time_machine.move_to(-HOUR)
    assert any_project.status()["stale"]
    restart(any_project)
    assert time_until(any_project.status()["due_at"]) < timedelta(minutes=2)
    assert not any_project.status()["stale"]


def test_a_source_that_was_never_checked_is_due_at_the_next_start(project, time_machine):
    project.declare()
    project.status()
    time_machine.move_to(-HOUR)
    restart(project)
    assert time_until(project.status()["due_at"]) <= timedelta()


def test_the_lease_of_a_killed_process_and_an_outage_last_no_longer(project, time_machine):
    project.declare()
    project.check(shop.table())
    project.check("down", status=503)
    with project.stored() as (db, _):
        sources.claim(db, "books", "killed", now(), now() + timedelta(seconds=15))
    time_machine.move_to(-HOUR)
    assert project.check()["outcome"] == "unavailable"
    with project.stored() as (_, source):
        assert source.trouble.since <= now()


def test_pages_are_still_read_and_unlisted_ones_removed(any_project, site, time_machine):
    urls = catalogue.serve(site, range(3))
    address = site.serve("/map.xml", catalogue.sitemap(urls))
    any_project.write(catalogue.source(sitemap=address, every="1m"))
    any_project.check()
    time_machine.move_to(-HOUR)
    restart(any_project)
    with any_project.stored() as (db, source):
        due_at = db.execute(select(func.max(SOURCE_PAGES.c.due_at))).scalar_one()
        assert due_at < now() + timedelta(minutes=2) and source.crawl.listed_at <= now()
    site.serve("/map.xml", catalogue.sitemap(catalogue.serve(site, range(2), price="$15.50")))
    any_project.check()
    assert any_project.records() == [catalogue.product(n, price="$15.50") for n in range(2)]
