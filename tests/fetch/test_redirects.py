"""Where a redirect leads, and which headers and cookies go along. A proxy plays every host."""

import pytest

from tests.fetch.fetching import fetch, text

PAGE = "<p>Tea"


@pytest.fixture
def arrival(site):
    """The headers that `end` gets, when `start` redirects there."""

    def arrive(start, end, set_cookie=None, **settings):
        site.serve(f"http://{end}/end", PAGE)
        url = site.redirect(f"http://{start}/", f"http://{end}/end", **{"Set-Cookie": set_cookie})
        assert text(fetch(url.removeprefix(site.url("")), proxy=site.url(""), **settings)) == PAGE
        return site.requests[-1].headers

    return arrive


def answer(site, head):
    """A page whose response starts with these very bytes."""
    return site.route("/", lambda handler: handler.wfile.write(b"HTTP/1.0 %s\r\n\r\n<p>a" % head))


@pytest.mark.parametrize(
    ("start", "end", "more"),
    [
        ("shop.test", "www.shop.test", {"X-Region"}),
        ("www.shop.test", "shop.test", {"X-Region"}),
        ("shop.test", "www.shop.test:81", set()),
        ("shop.test", "forum.shop.test", set()),
        ("shop.test", "other.test", set()),
    ],
)
def test_secrets_stay_behind_and_other_headers_go_along(arrival, monkeypatch, start, end, more):
    monkeypatch.setenv("PASS", "abc")
    general = {"User-Agent": "Ours/1", "Accept-Language": "de"}
    secret = {"X-Api-Key": "k", "X-Shop": "${PASS}", "From": "${PASS}", "Cookie": "a=1"}
    headers = general | secret | {"X-Region": "north", "Host": start}
    seen = arrival(start, end, headers=headers, auth={"user": "ada"})
    assert {name for name in headers if seen[name] == headers[name]} == general.keys() | more
    assert not any(seen[name] for name in [*secret, "Authorization"])


def test_the_format_is_still_asked_for_and_robots_txt_knows_who_asks(site):
    site.redirect("http://shop.test/robots.txt", "http://cdn.test/rules.txt")
    site.redirect("http://shop.test/", "http://cdn.test/")
    settings = {"headers": {"User-Agent": "Ours/1"}, "format": "json", "obey_robots": True}
    fetch("http://shop.test/", proxy=site.url(""), **settings)
    assert site.hits("http://cdn.test/rules.txt")[0].headers["User-Agent"] == "Ours/1"
    assert site.hits("http://cdn.test/")[0].headers["Accept"].startswith("application/json")


@pytest.mark.parametrize(
    ("start", "domain", "end", "is_sent"),
    [
        ("shop.test", None, "shop.test", True),
        ("shop.test", None, "www.shop.test", False),
        ("shop.test", "", "shop.test", True),
        ("shop.test", "", "www.shop.test", False),
        ("shop.test", "shop.test", "www.shop.test", True),
        ("www.shop.test", ".SHOP.test", "shop.test", True),
        ("www.shop.test", "shop.test", "workshop.test", False),
        ("workshop.test", "shop.test", "shop.test", False),
        ("shop.test", "www.shop.test", "www.shop.test", False),
        ("shop.test", "test", "other.test", False),
        ("shop.co.uk", "co.uk", "other.co.uk", False),
        ("shop.co.uk", "co.uk", "shop.co.uk", False),
        ("www.shop.co.uk", "shop.co.uk", "m.shop.co.uk", True),
        ("a.github.io", "github.io", "b.github.io", False),
        ("gov.uk", "gov.uk", "gov.uk", True),
        ("gov.uk", "gov.uk", "town.gov.uk", False),
        ("intranet", None, "intranet", True),
        ("intranet", "intranet", "intranet", True),
        ("127.0.0.1", "127.0.0.1", "127.0.0.1", True),
        ("127.0.0.1", "0.1", "127.0.0.1", False),
    ],
)
def test_a_cookie_goes_to_the_hosts_of_rfc_6265(arrival, start, domain, end, is_sent):
    cookie = "seen=1" if domain is None else f"seen=1; Domain={domain}"
    assert arrival(start, end, cookie)["Cookie"] == ("seen=1" if is_sent else None)


@pytest.mark.parametrize(
    ("lines", "path"),
    [
        (b"Location: /tea\r\nlocation: /tea", "/tea"),
        (b"Location:\r\nLocation: /tea", "/tea"),
        (b"Location: /th\xe9?q=\xe9%20a", "/th%E9?q=%E9%20a"),
        (b"Location: /th\xc3\xa9 vert", "/th%C3%A9%20vert"),
        (b"Server: caf\xe9\r\nLocation: /th\xc3\xa9", "/th%C3%A9"),
        (b"Location: \\shop\\tea", "/shop/tea"),
    ],
)
def test_location_is_read_as_a_browser_reads_it(site, lines, path):
    site.serve(path, PAGE)
    assert text(fetch(answer(site, b"302 Found\r\n" + lines))) == PAGE


@pytest.mark.parametrize(
    ("head", "cause"),
    [
        (b"302 Found\r\nLocation: /a\r\nLocation: /b", "several `Location` headers"),
        (b"200 OK\r\nSet Cookie: sid=hush", 'header line, which starts with "Set Cookie".'),
        (b"200 OK\r\nNo colon", 'header line, which starts with "No colon".'),
        (b"200 OK\r\nContent-Length: 4\r\nContent-Length: 5", "HTTP: conflicting Content-Length"),
        (b"OK", "not valid HTTP: illegal status line"),
    ],
)
def test_a_header_that_cannot_be_read_is_named(site, head, cause):
    assert cause in fetch(answer(site, head)).reason
