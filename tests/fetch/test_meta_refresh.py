"""A page that only forwards is a redirect."""

import pytest

from tests.fetch.fetching import fetch, text
from tests.support import shop


def refresh(content, body=""):
    return f'<html><head><META HTTP-EQUIV=Refresh content="{content}"></head><body>{body}</body>'


@pytest.mark.parametrize(
    "page",
    [
        '<meta http-equiv="refresh" content="0; url=/moved?a&amp;b">',
        refresh("0;URL='moved?a&b'"),
        refresh("1, /moved?a&b", "Einen Moment"),
        refresh("5; url = /moved?a&b", "<a href='/moved?a&b'>Vidare</a>"),
        refresh("10.5; url=/moved?a&b", "This page has moved."),
    ],
)
def test_it_is_followed_with_its_cookie(site, page):
    target = site.serve("/moved?a&b", shop.table())
    fetched = fetch(site.serve("/", page, headers={"Set-Cookie": "seen=1"}), post_form={"q": "a"})
    assert (text(fetched), fetched.snapshot.pages[0].url) == (shop.table(), target)
    assert (site.requests[1].method, site.requests[1].headers["Cookie"]) == ("GET", "seen=1")


@pytest.mark.parametrize(
    "page",
    [
        refresh("0; url=/moved", shop.table()),
        refresh("0; url=/moved", "<p>A long story. " * 40),
        refresh("10; url=/moved", "<h1>Free spaces: 41</h1>"),
        refresh("900; url=/moved"),
        refresh("5"),
        refresh("0; url=/#top"),
        "<noscript><meta http-equiv='refresh' content='0; url=/moved'></noscript><p>41",
        "<!-- <meta http-equiv='refresh' content='0; url=/moved'> --><p>41",
    ],
    ids=["list", "text", "display", "session", "reload", "itself", "noscript", "comment"],
)
def test_a_page_that_does_more_than_forward_is_kept(site, page):
    assert text(fetch(site.serve("/", page))) == page


def test_it_shares_the_limit_of_redirects(site):
    for hop in range(0, 12, 2):
        site.serve(f"/{hop}", refresh(f"0; url=/{hop + 1}"))
        site.redirect(f"/{hop + 1}", f"/{hop + 2}")
    site.serve("/12", shop.table())
    assert text(fetch(site.url("/2"))) == shop.table()
    assert "more than 10 times" in fetch(site.url("/1")).reason
    site.serve("/12", refresh("0; url=/11"))
    assert "in a loop" in fetch(site.url("/11")).reason


def test_it_is_under_the_guards_of_a_redirect(site, other_site, public_site):
    away = refresh(f"0; url={other_site.serve('/', shop.table())}")
    assert "private" in fetch(public_site.serve("/", away)).reason
    assert not other_site.requests
    assert text(fetch(site.serve("/", away), headers={"X-Key": "tea"})) == shop.table()
    assert other_site.requests[0].headers["X-Key"] is None
    assert "not http" in fetch(site.serve("/", refresh("0; url=mailto:ada"))).reason
    site.serve("/robots.txt", "User-agent: *\nDisallow: /moved")
    url = site.serve("/", refresh("0; url=/moved"))
    assert "robots.txt" in fetch(url, obey_robots=True).reason


def test_a_source_that_has_moved_goes_on(project, site):
    project.declare()
    project.check(shop.table())
    site.serve("/moved", shop.table(shop.MORE_BOOKS))
    assert project.check(refresh("0; url=/moved"))["outcome"] == "ok"
    assert project.records() == shop.records(shop.MORE_BOOKS)
