import asyncio
from datetime import timedelta

from sentinel.service.sources import regroup as grouping
from sentinel.service.sources.regroup import Grouper, regroup_host
from sentinel.service.workspace import open_workspace
from sentinel.template.frames import Membership
from sentinel.workers.runner import JobFailed
from tests.support import shop
from tests.template import sites

PAGES = {f"oak{number}": sites.page("Oak", number) for number in range(11)}


class FailsOnOak0:
    async def run(self, job, page):
        if page == PAGES["oak0"]:
            raise JobFailed("Reading the page takes over 30 seconds.")
        return job(page)


def regroup(names, saved=None, **options):
    async def good_page(name):
        return PAGES[name]

    versions = dict.fromkeys(names, "1")
    return asyncio.run(regroup_host("h", versions, saved, good_page, FailsOnOak0(), **options))


def test_one_bad_page_does_not_cost_the_others_their_frame():
    found = regroup(PAGES).memberships
    assert found["oak0"] == Membership()
    assert found["oak1"].frame.texts == set(sites.frame_texts("Oak"))


def test_there_is_nothing_to_store_while_nothing_changes():
    first = regroup(PAGES)
    assert regroup(PAGES, first.saved) is None
    assert regroup(PAGES, first.saved, start_over=True).memberships == first.memberships
    assert regroup(["oak1"]) is None


def test_the_last_source_of_a_group_is_told_that_it_is_alone():
    alone = regroup(["oak1"], regroup(PAGES).saved)
    assert alone.memberships == {"oak1": Membership()}
    assert regroup(["oak1"], alone.saved) is None


def test_only_pages_whose_source_has_changed_are_read_and_daily_those_with_news(
    any_project, site, monkeypatch
):
    project, names = any_project, ["a", "b", "c"]

    class Counting:
        pages = 0

        async def run(self, job, page):
            self.pages += 1
            return job(page)

    def pages_read(*checked, books=shop.BOOKS):
        for name in checked:
            site.serve(f"/{name}", shop.table(books))
            project.run("check", name)
        runner = Counting()
        with open_workspace(project.config) as workspace:
            asyncio.run(Grouper(workspace, runner).regroup())
        return runner.pages

    project.write(*map(project.source, names))
    assert pages_read("a", "b") == 2
    assert pages_read("a", "b", books=shop.MORE_BOOKS) == 0
    assert pages_read("c") == 1
    assert project.status("c")["group"] == project.status("a")["group"] is not None

    with monkeypatch.context() as next_day:
        next_day.setattr(grouping, "START_OVER", timedelta())
        assert [pages_read(), pages_read()] == [3, 0]

    project.write(project.source("a"), project.source("b", url="http://localhost/b"))
    assert pages_read() == 0
    assert [project.status(name)["group"] for name in names] == [None] * 3
