import asyncio
import time
from datetime import UTC, datetime, timedelta
from email.utils import formatdate
from itertools import pairwise

import pytest

from sentinel.config.load import parse_config
from sentinel.errors import SentinelError
from sentinel.fetch import Fetched, LocalPacer, Throttled
from sentinel.fetch.politeness import robots
from sentinel.model import Decision, Outcome
from sentinel.service.check.next_due import next_due
from sentinel.store.queries import sources
from tests.fetch.fetching import fetch, fetch_each, request, with_fetcher
from tests.support import shop
from tests.support.project import eventually

PAGE = "<p>Tea"
RULES = """\
User-agent: *
Disallow: /

User-agent: SENTINEL
Disallow: /shop
Allow: /shop/tea
Disallow: /*.cgi$
Disallow: /thé
"""


def polite(url, **settings):
    return request(url, obey_robots=True, **settings)


def allowed(site, *paths):
    results = fetch_each(*(polite(site.serve(path, PAGE)) for path in paths))
    return [isinstance(result, Fetched) for result in results]


class NotingPacer(LocalPacer):
    """A server's threads see requests late by any amount, so the grants are what is timed."""

    def __init__(self):
        super().__init__()
        self.grants = []

    async def claim(self, host, gap, most):
        before = time.monotonic()
        if not (answer := await super().claim(host, gap, most)):
            self.grants.append((before, time.monotonic()))
        return answer

    def gaps(self):
        return [later[1] - earlier[0] for earlier, later in pairwise(self.grants)]


def all_at_once(requests, **parts):
    return with_fetcher(lambda fetcher: asyncio.gather(*map(fetcher.fetch, requests)), **parts)


@pytest.mark.parametrize(
    "rules", [RULES, RULES.replace("\n", "\r\n").encode("utf-8-sig"), RULES.replace("\n", "\r")]
)
def test_our_group_and_its_longest_match_decide(site, rules):
    site.serve("/robots.txt", rules)
    assert allowed(site, "/", "/shop/tea", "/a.cgi?x") == [True] * 3
    assert allowed(site, "/shop/cups", "/a.cgi", "/th%C3%A9") == [False] * 3
    assert not site.hits("/shop/cups")


def test_robots_txt_is_read_once_for_all_and_gets_no_credentials(site):
    site.serve("/robots.txt", RULES)
    all_at_once([polite(site.serve("/", PAGE), headers={"X-Key": "k"})] * 5)
    (seen,) = site.hits("/robots.txt")
    assert (seen.headers["X-Key"], len(site.hits("/"))) == (None, 5)


def test_a_source_can_set_robots_txt_aside(project, site):
    site.serve("/robots.txt", "User-agent: *\nDisallow: /books")
    project.declare()
    line = project.check(shop.table())
    assert (line["outcome"], site.hits("/books")) == ("unavailable", [])
    assert "`obey_robots = false`" in line["reasons"][0]
    project.declare(obey_robots=False)
    assert project.check()["outcome"] == "ok"


@pytest.mark.parametrize(("status", "open_to_us"), [(404, True), (403, True), (500, False)])
def test_a_missing_robots_txt_allows_all_and_a_failing_one_nothing(site, status, open_to_us):
    site.serve("/robots.txt", "User-agent: *\nDisallow: /", status)
    assert allowed(site, "/") == [open_to_us]


def test_robots_txt_is_followed_through_redirects_and_asked_at_each_hop(site, other_site):
    other_site.redirect("/robots.txt", site.serve("/rules", RULES))
    assert (
        "robots.txt" in fetch(site.redirect("/", other_site.url("/shop")), obey_robots=True).reason
    )
    assert not other_site.hits("/shop")


def test_old_rules_are_renewed_and_hold_while_that_fails(site, monkeypatch):
    monkeypatch.setattr(robots, "KEEP_SECONDS", -1)

    async def after_each(fetcher):
        results = []
        for rules, status in [(RULES, 200), ("", 200), (RULES, 503)]:
            site.serve("/robots.txt", rules, status)
            results.append(await fetcher.fetch(polite(site.serve("/shop", PAGE))))
        return [isinstance(result, Fetched) for result in results]

    assert with_fetcher(after_each) == [False, True, True]


def test_a_huge_or_tangled_robots_txt_does_no_harm(site):
    tangle = "/" + "*a" * 200 + "*b"
    site.serve("/robots.txt", f"{RULES}Disallow: {tangle}\n" + "# padding\n" * 200_000)
    assert allowed(site, "/" + "a" * 500, "/shop") == [True, False]


def test_the_crawl_delay_stands_between_pages(site):
    site.serve("/robots.txt", "User-agent: *\nCrawl-delay: 0.2")
    all_at_once([polite(site.serve("/", PAGE))] * 3, pacer=(pacer := NotingPacer()))
    assert len(pacer.gaps()) == 3
    assert min(pacer.gaps()[1:]) >= 0.2


def test_every_request_to_a_host_keeps_its_distance(site):
    site.serve("/page", PAGE)
    wanted = [polite(site.redirect("/", "/page"), host_delay="50ms")] * 3
    all_at_once(wanted, pacer=(pacer := NotingPacer()))
    assert len(pacer.grants) == len(site.requests) == 7
    assert min(pacer.gaps()) >= 0.05


def test_a_host_gets_few_requests_at_once(site, other_site):
    _, release = site.hold("/", PAGE)

    async def crowd(fetcher):
        wanted = request(site.url(), host_concurrency=2)
        waiting = asyncio.gather(*(fetcher.fetch(wanted) for _ in range(6)))
        await asyncio.to_thread(eventually, lambda: len(site.requests) >= 2)
        await fetcher.fetch(request(other_site.serve("/", PAGE)))
        at_once = len(site.requests)
        release.set()
        await waiting
        return at_once, len(site.requests)

    assert with_fetcher(crowd) == (2, 6)


@pytest.mark.parametrize("form", ["seconds", "date"])
@pytest.mark.parametrize("status", [429, 503])
def test_retry_after_pauses_the_host_for_every_command(project, site, other_site, form, status):
    wait = 120 if form == "seconds" else formatdate(time.time() + 120, usegmt=True)
    project.write(
        project.source(every="1s"),
        project.source("neighbour"),
        project.source("elsewhere", url=other_site.serve("/", shop.table())),
    )
    before = datetime.now(UTC)
    line = project.check(shop.table(), status=status, headers={"Retry-After": wait})
    assert (line["outcome"], project.records()) == ("unavailable", [])
    with project.stored() as (_, source):
        assert source.due_at > before + timedelta(seconds=118)
    site.serve("/books", shop.table())
    site.requests.clear()
    outcomes = {line["source"]: line["outcome"] for line in project.lines("check")}
    assert outcomes == {"books": "unavailable", "neighbour": "unavailable", "elsewhere": "ok"}
    assert not site.requests


def test_a_pause_ends(site):
    async def until_it_ends(fetcher):
        wanted = request(site.serve("/", "", 429, {"Retry-After": "0.2"}))
        until = (await fetcher.fetch(wanted)).until
        site.serve("/", PAGE)
        while isinstance(await fetcher.fetch(wanted), Throttled):
            await asyncio.sleep(0.02)
        return datetime.now(UTC) >= until

    assert with_fetcher(until_it_ends)
    assert len(site.requests) == 2


@pytest.mark.parametrize(
    ("written", "hours"), [("soon", None), ("-5", None), ("nan", None), ("9" * 400, 24)]
)
def test_a_senseless_retry_after_is_ignored_or_capped(site, written, hours):
    until = fetch(site.serve("/", "", 429, {"Retry-After": written})).until
    assert (until and round((until - datetime.now(UTC)) / timedelta(hours=1))) == hours


def test_sources_that_were_throttled_together_back_off_and_come_back_apart(tmp_path):
    written = '[[sources]]\nname = "a"\nurl = "http://shop.test"\nitem = "p"\nevery = "1s"'
    settings = parse_config(written, tmp_path / "sentinel.toml").sources["a"]
    now, decision = datetime.now(UTC), Decision(Outcome.UNAVAILABLE)
    times = {next_due(settings, decision, now, now, Throttled("")) for _ in range(50)}
    assert len(times) > 40
    assert timedelta(seconds=45) <= min(times) - now < max(times) - now < timedelta(seconds=60)


def test_after_a_restart_overdue_sources_queue_and_the_rest_wait(project, site):
    names = [f"list-{number}" for number in range(6)]
    tables = [project.source(name, every="30d", obey_robots=False) for name in names]
    for name in names:
        site.serve(f"/{name}", shop.table())
    project.write(*tables)
    project.lines("check")
    project.write(*tables, defaults={"host_delay": "300ms"})
    for name in names[:4]:
        with project.stored(name) as (db, source):
            sources.reschedule(db, source.id, datetime.now(UTC) - timedelta(days=100))
    site.requests.clear()
    with project.daemon() as daemon:
        eventually(lambda: len(daemon.events("check.finished")) >= 4)
        slowest = max(line["seconds"] for line in daemon.events("check.finished"))
    assert sorted(seen.path for seen in site.requests) == [f"/{name}" for name in names[:4]]
    assert slowest > 0.3


def test_an_error_of_the_pacer_is_not_blamed_on_the_site(site):
    class Broken(LocalPacer):
        async def claim(self, *_):
            raise SentinelError("the store is gone")

    with pytest.raises(SentinelError, match="the store is gone"):
        fetch_each(polite(site.url()), pacer=Broken())


@pytest.mark.parametrize(
    ("agent", "means_us"),
    [
        ("Sentinel/0.1.0", True),
        ("sentinel/7 (+https://shop.test/robot)", True),
        ("SENTINEL*", True),
        ("Sent", False),
        ("Sentinel-News/1.0", False),
        ("Other/1.0 Sentinel", False),
    ],
)
def test_a_group_of_robots_txt_is_ours_by_its_product_token(site, agent, means_us):
    site.serve("/robots.txt", f"User-agent: *\rAllow: /\r\rUser-agent: {agent}\rDisallow: /")
    fetch(site.serve("/", "<p>Tea"), obey_robots=True)
    assert len(site.hits("/")) == (0 if means_us else 1)
