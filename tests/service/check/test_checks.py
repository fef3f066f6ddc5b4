import asyncio
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime, timedelta

import pytest

from sentinel.service.leases import Leases
from sentinel.service.workspace import now, open_workspace
from sentinel.store.queries import sources
from sentinel.workers.runner import JobFailed
from tests.support import shop
from tests.support.inline import InlinePool
from tests.support.rows import set_columns


def wait_of(status):
    return datetime.fromisoformat(status["due_at"]) - datetime.fromisoformat(status["checked_at"])


def serve_with_etag(site, page, etag):
    def answer(handler):
        if handler.headers["If-None-Match"] == etag:
            handler.reply(status=304)
        else:
            handler.reply(page, headers={"ETag": etag})

    site.route("/books", answer)


def test_the_first_extraction_is_published(project):
    project.declare()
    line = project.check(shop.table())
    assert (line["outcome"], line["wrapper_version"], line["records"]) == ("ok", 1, 8)
    assert project.records() == shop.records()


@pytest.mark.parametrize(("page", "status"), [(shop.table(), 503), (shop.notice(), 200)])
def test_an_outage_keeps_the_last_good_records_and_their_age(project, page, status):
    project.declare()
    project.check(shop.table())
    before = project.lines("export")
    assert project.check(page, times=2, status=status)["outcome"] == "unavailable"
    assert project.lines("export") == [line | {"stale": True} for line in before]
    assert project.check(shop.table())["outcome"] == "ok"
    assert project.authors() == ["config"]


def test_a_redesign_is_repaired_once_two_fetches_agree(project):
    project.declare(every="7d")
    project.check(shop.table())
    assert project.check(shop.cards(shop.MORE_BOOKS))["outcome"] == "suspect"
    assert project.records() == shop.records()
    assert wait_of(project.status()) <= timedelta(seconds=30)
    assert project.check()["outcome"] == "repaired"
    assert project.records() == shop.records(shop.MORE_BOOKS)
    assert wait_of(project.status()) > timedelta(days=3)
    after = project.check()
    assert (after["outcome"], after["wrapper_version"], after["reasons"]) == ("ok", 2, [])
    assert project.authors() == ["config", "repair"]


def test_an_outage_is_retried_less_often_the_longer_it_lasts(project):
    project.declare(every="7d")
    project.check("down", status=500)
    assert timedelta(seconds=30) < wait_of(project.status()) <= timedelta(minutes=1)
    with project.stored() as (db, source):
        earlier = replace(source.trouble, since=now() - timedelta(hours=2))
        set_columns(db, source.id, trouble=earlier)
    project.check()
    assert timedelta(minutes=119) < wait_of(project.status()) < timedelta(hours=3)


def test_a_site_that_flips_between_layouts_makes_no_new_versions(project):
    project.declare()
    project.check(shop.table())
    project.check(shop.cards(), times=2)
    for page, version in [(shop.table(), 1), (shop.table(), 1), (shop.cards(), 2)] * 2:
        line = project.check(page)
        assert (line["outcome"], line["wrapper_version"]) == ("ok", version)
        assert project.lines("export")[0]["wrapper_version"] == version
    assert project.authors() == ["config", "repair"]


def test_a_source_with_only_examples_learns_its_wrapper(project):
    project.declare(item=None, fields=None, examples=shop.records()[:5])
    project.check(shop.cards(), times=2)
    assert project.records() == shop.records()
    assert project.authors() == ["examples"]


class TooSlow(InlinePool):
    async def run(self, *_, **__):
        raise JobFailed("Reading the page takes over 30 seconds.")


def test_an_unchanged_page_is_not_parsed_again(project):
    project.declare()
    project.check(shop.table())
    first = project.status()["fetched_at"]
    project.pool_class = TooSlow
    assert project.check()["outcome"] == "ok"
    assert project.status()["fetched_at"] > first


def test_a_304_hides_neither_a_break_nor_an_edit(project, site):
    project.declare(min_confidence=1.0)
    serve_with_etag(site, shop.table(), '"good"')
    assert project.check(times=2)["outcome"] == "ok"
    assert site.requests[-1].headers["If-None-Match"] == '"good"'
    project.declare(min_confidence=1.0, min_records=50)
    assert project.check()["outcome"] != "ok"
    project.declare(min_confidence=1.0)
    assert project.check()["outcome"] == "ok"
    serve_with_etag(site, shop.cards(), '"broken"')
    assert [project.check()["outcome"] for _ in range(3)] == ["suspect", "review", "review"]


def test_a_stuck_etag_is_not_believed_for_ever(project, site):
    project.declare()
    serve_with_etag(site, shop.table(), '"stuck"')
    project.check()
    serve_with_etag(site, shop.table(shop.MORE_BOOKS), '"stuck"')
    with project.stored() as (db, source):
        old = replace(source.shortcut, downloaded_at=now() - timedelta(days=2))
        set_columns(db, source.id, shortcut=old)
    assert project.check()["records"] == 9


def test_a_page_past_the_workers_limits_is_unavailable(project):
    project.declare()
    project.check(shop.table())
    project.pool_class = TooSlow
    line = project.check(shop.cards())
    assert (line["outcome"], line["records"]) == ("unavailable", 8)
    assert line["reasons"] == ["Reading the page takes over 30 seconds."]


def test_a_check_that_an_edit_overtakes_is_done_again(project, site):
    project.declare()
    arrived, release = site.hold("/books", shop.table())

    def edit():
        arrived.wait()
        project.declare(fields={"title": "td"})
        with open_workspace(project.config):
            release.set()

    with ThreadPoolExecutor() as threads:
        threads.submit(edit)
        assert project.check()["wrapper_version"] == 2
    assert project.records()[0] == {"title": "The Salt Road"}


def test_a_lease_is_renewed_while_it_is_held_and_freed_after(project):
    project.declare()

    async def hold(workspace):
        async with Leases(workspace, timedelta(seconds=0.3)).hold("books") as lease:
            async with asyncio.timeout(60):
                until = lease.source.leased_until
                while (await workspace.read(sources.find, "books")).leased_until == until:
                    await asyncio.sleep(0.02)
        return await workspace.read(sources.find, "books")

    with open_workspace(project.config) as workspace:
        assert asyncio.run(hold(workspace)).lease is None


def test_secrets_reach_neither_the_database_nor_the_output(project, site):
    url = site.url("/books").replace("//", "//ada:hunter2@")
    project.declare(
        url=url, headers={"X-Key": "hunter2"}, fields={"link": "a::attr(href)"}, item="nav"
    )
    project.check(shop.table())
    assert project.records() == [{"link": site.url("/")}]
    assert all(b"hunter2" not in file.read_bytes() for file in project.folder.glob("*.db*"))
    assert "hunter2" not in project.run("validate", "--json").output
