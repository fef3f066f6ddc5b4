import asyncio
import subprocess
import sys
from dataclasses import replace
from datetime import timedelta

import pytest

from sentinel.daemon.checker_setup import open_checker
from sentinel.decide import decide
from sentinel.decide.inspection import RepairNeeded, SearchNeeded
from sentinel.extract import parse_wrapper
from sentinel.model import Page, Snapshot, SourceState
from sentinel.service.check import judge
from sentinel.service.workspace import now, open_workspace
from sentinel.store.queries import sources
from sentinel.telemetry import Metrics
from tests.support import shop
from tests.support.inline import InlinePool

WRAPPER = parse_wrapper(shop.TABLE_WRAPPER)


def snapshot(page):
    return Snapshot((Page(page.encode(), "https://shop.example/"),))


def learned():
    good = snapshot(shop.table())
    baseline = decide(SourceState(WRAPPER), good, now()).baseline
    return SourceState(WRAPPER, baseline, good_page=good.pages[0])


@pytest.mark.parametrize("state", [SourceState(WRAPPER), learned()])
@pytest.mark.parametrize("books", [shop.BOOKS, shop.MORE_BOOKS])
def test_a_routine_check_publishes_just_what_decide_does(state, books):
    page = snapshot(shop.table(books))
    light = decide(replace(state, good_page=None), page, now(), may_search=False)
    assert light == decide(state, page, now())


@pytest.mark.parametrize(
    ("page", "need"),
    [
        (shop.cards(), RepairNeeded),
        (shop.bullets(), RepairNeeded),
        (shop.table(shop.BOOKS[:2]), SearchNeeded),
    ],
)
def test_a_break_or_a_doubt_is_left_to_a_search_worker(page, need):
    with pytest.raises(SearchNeeded) as raised:
        decide(replace(learned(), good_page=None), snapshot(page), now(), may_search=False)
    assert raised.type is need


def test_a_routine_worker_loads_no_large_library():
    code = "import sys, sentinel.decide, sentinel.pagination; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"numpy", "sqlalchemy", "pydantic"}.isdisjoint(loaded)


def test_repairs_past_the_backlog_are_put_off_and_hold_up_no_healthy_source(project, monkeypatch):
    monkeypatch.setattr(judge, "MOST_REPAIRS_WAITING", 1)
    names = ["first", "second", "third", "healthy"]
    project.write(*map(project.source, names))
    for name in names:
        project.site.serve(f"/{name}", shop.table())
    project.lines("check")
    for name in names:
        project.site.serve(f"/{name}", shop.cards())
        with project.stored(name) as (db, source):
            sources.reschedule(db, source.id, now())
    project.site.serve("/healthy", shop.table(shop.MORE_BOOKS))

    async def check_all(workspace):
        searching, may_end = asyncio.Event(), asyncio.Event()

        class HeldSearches(InlinePool):
            async def run(self, job, /, *args, **options):
                if job is decide and not options:
                    searching.set()
                    await may_end.wait()
                return await super().run(job, *args, **options)

        async with open_checker(workspace, Metrics(), pool_class=HeldSearches) as checker:
            claimed = {each.name: each for each in await checker.leases.claim_due(set(), set())}
            first = asyncio.create_task(checker.check_due(claimed["first"]))
            await searching.wait()
            for name in names[1:]:
                await checker.check_due(claimed[name])
            may_end.set()
            await first

    with open_workspace(project.config) as workspace:
        asyncio.run(check_all(workspace))
    assert project.records("healthy") == shop.records(shop.MORE_BOOKS)
    assert project.status("first")["outcome"] == "suspect"
    due = []
    for name in ("second", "third"):
        assert project.records(name) == shop.records()
        with project.stored(name) as (_, source):
            assert source.lease is None
            due.append(source.due_at)
    assert due[0] < due[1] < now() + timedelta(seconds=30)
    # A person's check waits its turn.
    assert {line["outcome"] for line in project.lines("check", "second", "third")} == {"suspect"}
