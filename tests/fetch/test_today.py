"""Days in addresses and bodies."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from sentinel.detect.movement import page_changes
from sentinel.model import PageIdentity
from tests.fetch.fetching import fetch, request, text
from tests.support import shop
from tests.support.web import Web


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    class Clock(datetime):
        at = datetime(2026, 3, 31, 23, 30, tzinfo=UTC)

        @classmethod
        def now(cls, zone):
            return cls.at.astimezone(zone)

    monkeypatch.setattr("sentinel.config.fetching.today.datetime", Clock)
    return Clock


@pytest.mark.parametrize(
    ("written", "timezone", "sent"),
    [
        ("${today:%Y/%m/%d}", "UTC", "2026/03/31"),
        ("${today:%F}", "Europe/Berlin", "2026-04-01"),
        ("?from=${today-7d:%D}&to=${today+1d:%-m.%-d.}", "UTC", "?from=03/24/26&to=4.1."),
        ("?${today:y=%Y&m=%B %d}", "UTC", "?y=2026&m=March%2031"),
        ("?t=${today-4d:%FT%T%z}", "Europe/Berlin", "?t=2026-03-28T00:00:00%2B0100"),
        ("?t=${today:%s}", "America/New_York", "?t=1774929600"),
        ("?d=${today:%m%%2F%d}", "UTC", "?d=03%2F31"),
    ],
)
def test_an_address_gets_the_day_in_the_timezone(site, written, timezone, sent):
    site.serve(f"/{sent}", shop.table())
    assert text(fetch(site.url(f"/{written}"), timezone=timezone)) == shop.table()


def test_a_body_gets_the_day_at_any_depth(site):
    url = site.serve("/", shop.table())
    fetch(url, post_json={"range": [{"from": "${today-1d:%d %b}"}], "size": 5})
    fetch(url, post_form={"on": ["${today:%D}"]})
    first, second = (each.body for each in site.requests)
    assert json.loads(first) == {"range": [{"from": "30 Mar"}], "size": 5}
    assert second == b"on=03%2F31%2F26"


def test_days_and_secrets_keep_apart(site, monkeypatch):
    monkeypatch.setenv("KEY", "k${today:%Y}k")
    site.serve("/?d=2026-03-31&k=k%24%7Btoday%3A%25Y%7Dk", "<p>2026-03-31 k${today:%Y}k</p>")
    fetched = fetch(site.url("/?d=${today:%F}&k=${KEY}"), post_json=["$${today:%F}"])
    assert text(fetched) == "<p>2026-03-31 ${KEY}</p>"
    assert fetched.snapshot.pages[0].url == site.url("/?d=2026-03-31&k=${KEY}")
    assert site.requests[0].body == b'["${today:%F}"]'


def test_a_source_from_the_api_gets_days_and_no_variables():
    made = request("http://shop.test/${today:%Y}/${HOME}", trusted=False)
    assert made.revealed().url == "http://shop.test/2026/${HOME}"


@pytest.mark.parametrize("form", ["%Y/%B/%d", "list_%a_%d%b%Y.html", "list%A%B%-d", "%s"])
def test_no_day_of_a_year_makes_it_another_address(clock, form):
    source, pages = request(f"http://shop.test/new/${{today:{form}}}"), []
    for _ in range(366):
        clock.at += timedelta(days=1)
        pages.append(PageIdentity(source.revealed().url))
    assert len(set(pages)) == 366
    assert [page.url for page in pages if page_changes(pages[0], page)] == []
    assert page_changes(pages[0], PageIdentity("http://shop.test/front"))


def daily(books, day):
    return shop.table(books).replace("New books", f"New books of {day:%A, %-d %B %Y}")


def test_the_change_of_day_is_no_edit(project, site, clock):
    project.declare(url=site.url("/new_${today:%d%b%Y}"))
    for books in (shop.BOOKS[:4], shop.BOOKS[4:]):
        site.serve(f"/new_{clock.at:%d%b%Y}", daily(books, clock.at), headers={"ETag": '"1"'})
        assert project.check(times=6)["outcome"] == "ok"
        assert project.records() == shop.records(books)
        clock.at += timedelta(days=1)
    assert project.authors() == ["config"]
    asked = [each.headers["If-None-Match"] for each in site.hits("/new_01Apr2026")]
    assert asked[:2] == [None, '"1"']
    # The baseline has lasted too, or this page's records would be trusted.
    site.serve("/new_02Apr2026", daily([(c, a, b) for a, b, c in shop.BOOKS[4:]], clock.at))
    assert project.check()["outcome"] == "suspect"


def test_the_pages_of_one_fetch_have_one_day(project, site, clock):
    def at_midnight(handler):
        clock.at += timedelta(hours=1)
        handler.reply(shop.table(shop.BOOKS[:5]))

    site.route("/31", at_midnight)
    site.serve("/31/2", shop.table(shop.BOOKS[5:]))
    project.declare(url=site.url("/${today:%d}"), page_url=site.url("/${today:%d}/{page}"))
    assert (project.check()["outcome"], project.records()) == ("ok", shop.records())


def test_add_fetches_the_day_and_writes_it_as_given(project, site):
    site.serve("/books/2026-03-31", shop.table())
    project.config.write_text("[defaults]\nhost_delay = '0s'\n")
    url = site.url("/books/${today:%Y-%m-%d}")
    (line,) = project.lines("add", url, "--pick", "1")
    assert (line["source"], len(line["records"])) == ("books", len(shop.BOOKS))
    assert project.lines("validate")[0]["url"] == url


def test_the_web_ui_links_to_the_page_of_the_day(project, site):
    with Web(project) as web:
        web.start(project.source(url=site.url("/${today:%F}"), timezone="Europe/Berlin"))
        assert f'href="{site.url("/2026-04-01")}"' in web.http.get("/sources/books").text
