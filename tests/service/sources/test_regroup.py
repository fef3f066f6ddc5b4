import asyncio

from sentinel.service.sources.regroup import regroup_host
from sentinel.template.frames import Membership
from sentinel.workers.runner import JobFailed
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
