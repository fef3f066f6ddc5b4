"""No public page leads to a private address. Both kinds are on loopback here."""

import pytest

from sentinel.fetch.http.ssrf import Network
from tests.fetch.fetching import (
    PRIVATE,
    PUBLIC,
    MadeUpNetwork,
    fetch,
    fetch_each,
    named,
    request,
    text,
)
from tests.support import shop
from tests.support.site import Site

PAGE = "<p>Tea"


def test_what_the_operator_wrote_may_be_private_and_lead_anywhere(site, other_site, public_site):
    other_site.redirect("/", public_site.serve("/", PAGE))
    site.redirect("/", other_site.url())
    assert text(fetch(named("inside", site))) == PAGE


@pytest.mark.parametrize("host", [PRIVATE, "inside.test"])
@pytest.mark.parametrize("obey_robots", [True, False])
def test_a_public_page_cannot_redirect_inside(site, public_site, host, obey_robots):
    public_site.redirect("/", f"http://{host}:{site.server_port}/")
    reason = fetch(named("public", public_site), obey_robots=obey_robots).reason
    assert f"leads to {host}, a private address" in reason
    assert not site.requests


def test_there_is_no_way_back_inside(site, public_site):
    site.redirect("/", public_site.redirect("/", site.serve("/admin", PAGE)))
    assert "private" in fetch(site.url()).reason
    assert not site.hits("/admin")


def test_robots_txt_cannot_redirect_inside(site, public_site):
    public_site.redirect("/robots.txt", site.url())
    assert "private" in fetch(public_site.serve("/", PAGE), obey_robots=True).reason
    assert not site.requests


def test_a_name_that_changes_its_address_is_judged_at_each_connection(public_site):
    network = MadeUpNetwork(fickle=[[PUBLIC], [PRIVATE]])
    public_site.redirect("/", "/admin")
    with Site(PRIVATE, public_site.server_port) as inside:
        (result,) = fetch_each(request(named("fickle", public_site)), network=network)
    assert "private" in result.reason
    assert not inside.requests


def test_of_a_names_addresses_only_the_public_one_is_tried(public_site):
    network = MadeUpNetwork(mixed=[[PRIVATE, PUBLIC]])
    public_site.serve("/", PAGE)
    with Site(PRIVATE, public_site.server_port) as inside:
        (result,) = fetch_each(request(named("mixed", inside), public_only=True), network=network)
    assert (text(result), inside.requests) == (PAGE, [])


def test_an_open_connection_inside_is_not_lent_to_a_public_page(site, public_site):
    def keep_alive(handler):
        handler.protocol_version = "HTTP/1.1"
        handler.close_connection = False
        handler.reply(PAGE)

    url = site.route("/", keep_alive)
    own, led = fetch_each(request(url), request(public_site.redirect("/", url)))
    assert (text(own), len(site.requests)) == (PAGE, 1)
    assert "private" in led.reason


def test_a_proxy_is_not_asked_for_a_private_address(other_site):
    other_site.redirect("http://public.test/", "http://inside.test/")
    assert "private" in fetch("http://public.test/", proxy=other_site.url("")).reason
    assert len(other_site.requests) == 1


def test_a_source_from_the_api_learns_nothing_of_a_private_host(site):
    site.serve("/robots.txt", "User-agent: *\nDisallow: /")
    own, theirs = fetch_each(
        request(site.url(), obey_robots=True),
        request(site.url(), obey_robots=True, public_only=True),
    )
    assert ("robots.txt" in own.reason, "private" in theirs.reason) == (True, True)
    assert len(site.requests) == 1


def test_a_next_link_cannot_lead_inside(project, site, public_site, monkeypatch):
    monkeypatch.setattr("sentinel.fetch.fetcher.Network", MadeUpNetwork)
    url = public_site.serve("/", shop.table() + f"<a rel='next' href='{site.url('/2')}'>Next</a>")
    project.declare(url=url, next="a[rel=next]")
    line = project.check()
    assert line["outcome"] == "unavailable"
    assert line["reasons"][0].startswith("Page 2: A public page leads to 127.0.0.1")
    assert (project.records(), site.requests) == ([], [])


def test_a_login_form_cannot_lead_inside(site, public_site):
    public_site.serve("/login", f"<form action='{site.url('/admin')}'><input name='pw'></form>")
    login = {"url": public_site.url("/login"), "form": {"pw": "tea"}}
    assert "private" in fetch(site.url(), login=login).reason
    assert not site.requests


@pytest.mark.parametrize(
    "address",
    [
        "127.0.0.1",
        "10.1.2.3",
        "172.16.0.1",
        "192.168.1.1",
        "169.254.1.1",
        "100.64.0.1",
        "0.0.0.0",
        "224.0.0.1",
        "::1",
        "::",
        "fd00::1",
        "fe80::1",
        "fec0::1",
        "::ffff:10.0.0.1",
        "64:ff9b::a00:1",
        "2002:a00:1::",
    ],
)
def test_these_addresses_are_private(address):
    assert not Network().is_public(address)


@pytest.mark.parametrize("address", ["93.184.216.34", "2606:2800::1", "::ffff:93.184.216.34"])
def test_these_addresses_are_public(address):
    assert Network().is_public(address)
