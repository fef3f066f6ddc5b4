"""The daemon on sources of many pages."""

from sentinel.store.queries import sources
from tests.support.catalogue import LIST_WRAPPER, listing, old_design, product, serve, source
from tests.support.project import eventually

PAGES = 100


def test_kills_in_the_middle_of_a_crawl_lose_and_repeat_no_event(any_project, site):
    project, urls = any_project, serve(site, range(PAGES))
    project.write(source(urls=urls, every="1d"))
    for number in (40, 75):
        arrived, release = site.hold(f"/p/{number}", old_design(product(number)))
        with project.daemon():
            assert arrived.wait(90)
        release.set()
        assert 0 < len(project.lines("changes")) < PAGES
        # Or the next daemon would wait for the killed one's lease to run out.
        with project.stored() as (db, stored):
            sources.release(db, stored.name, stored.lease)
    with project.daemon():
        eventually(
            lambda: len(site.hits(f"/p/{PAGES - 1}")) and project.status()["records"] == PAGES
        )
    events = [(e["cursor"], e["change"], e["url"], e["record"]) for e in project.lines("changes")]
    assert events == [(str(n + 1), "added", urls[n], product(n)) for n in range(PAGES)]
    assert len(site.hits("/p/0")) == 1


def test_a_new_link_is_fetched_soon_and_known_pages_wait_for_their_turn(project, site):
    urls = serve(site, range(6))
    parent = {"name": "list", "url": site.serve("/all", listing(urls[:5])), **LIST_WRAPPER}
    child = source(follow={"source": "list", "field": "link"}, every="1s", revisit="1d")
    project.write(child, parent | {"every": "1s"})
    with project.daemon() as daemon:
        eventually(lambda: daemon.events("check.finished", source="books", records=5))
        site.serve("/all", listing(urls))
        eventually(lambda: daemon.events("check.finished", source="books", records=6))
    assert [len(site.hits(f"/p/{n}")) for n in range(6)] == [1] * 6
