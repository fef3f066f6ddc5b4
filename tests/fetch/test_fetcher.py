import asyncio
import gzip
import socket
import zlib
from email.utils import formatdate

import brotli
import pytest
import zstandard

from sentinel.config.settings import Request
from sentinel.errors import SentinelError
from sentinel.fetch import NotModified
from sentinel.tools.load_page import fetch_page
from tests.fetch.fetching import fetch, with_fetcher

PAGE = b"<p>" + b"".join(b"Tea number %d. " % n for n in range(2000))
PACKERS = {
    "gzip": gzip.compress,
    "deflate": zlib.compress,
    "br": lambda data: brotli.compress(data, quality=1),
    "zstd": zstandard.compress,
    "gzip, gzip": lambda data: gzip.compress(gzip.compress(data)),
}


@pytest.mark.parametrize("encoding", PACKERS)
def test_a_compressed_body_is_whole_and_bounded_or_refused(site, encoding):
    def get(body):
        return fetch(site.serve("/", body, headers={"Content-Encoding": encoding}), max_size="1MB")

    packed = PACKERS[encoding](PAGE)
    assert get(packed).snapshot.pages[0].body == PAGE
    assert "cut off" in get(packed[: len(packed) // 2]).reason
    assert "larger than 1,000,000 bytes" in get(PACKERS[encoding](b"<" * 20_000_000)).reason
    assert "body" in get(PAGE).reason


@pytest.mark.parametrize("encoding", ["gzip", "zstd"])
def test_a_body_in_several_parts_is_joined(site, encoding):
    body = PACKERS[encoding](PAGE[:999]) + PACKERS[encoding](PAGE[999:])
    url = site.serve("/", body, headers={"Content-Encoding": encoding})
    assert fetch(url).snapshot.pages[0].body == PAGE


@pytest.mark.parametrize("encoding", ["gzip", "zstd"])
def test_a_flood_of_empty_parts_is_refused(site, encoding):
    url = site.serve("/", PACKERS[encoding](b"") * 400_000, headers={"Content-Encoding": encoding})
    assert "over 10,000 parts" in fetch(url).reason


def test_deflate_needs_no_header_and_gzip_may_be_padded(site):
    for name, body in {
        "deflate": zlib.compress(PAGE)[2:-4],
        "GZIP": gzip.compress(PAGE) + b"\n",
    }.items():
        url = site.serve("/", body, headers={"Content-Encoding": name})
        assert fetch(url).snapshot.pages[0].body == PAGE


@pytest.mark.parametrize("label", [None, "text/plain", "application/xhtml+xml", "TEXT/HTML"])
def test_a_page_is_taken_whatever_its_label(site, label):
    url = site.serve("/", b"<html>" + PAGE, headers={"Content-Type": label})
    assert fetch(url).snapshot.pages[0].body.endswith(PAGE)


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ({"body": PAGE, "status": 503}, "503 Service Unavailable"),
        ({"body": PAGE, "status": 206}, "206 Partial Content"),
        ({"status": 304}, "304 Not Modified"),
        ({"body": " \n"}, "empty page"),
        ({"body": PAGE, "headers": {"Content-Length": len(PAGE) + 1}}, "broke off"),
        ({"body": "%PDF", "headers": {"Content-Type": "application/pdf"}}, "application/pdf"),
        ({"body": "%PDF-1.7"}, "a PDF file, not HTML"),
        ({"body": '{"error": "moved"}'}, "JSON, not HTML"),
        ({"body": gzip.compress(PAGE)}, "gzip data that no header announces"),
        ({"body": bytes(range(256)) * 4}, "binary data"),
        ({"body": "<rss>", "headers": {"Content-Type": "text/xml"}}, "text/xml, not HTML"),
        ({"body": b"<" * 10_000_001}, "larger than 10,000,000 bytes"),
        (
            {
                "body": "9\r\n<p>",
                "headers": {"Content-Length": None, "Transfer-Encoding": "chunked"},
            },
            "broke off",
        ),
        ({"status": 302, "headers": {"Location": "/"}}, "in a loop"),
        ({"status": 302, "headers": {"Location": "ftp://127.0.0.1/"}}, "not http or https"),
        ({"status": 302, "headers": {"Location": "http://127.0.0.1:99999/"}}, "not valid"),
    ],
)
def test_a_response_that_is_no_page_gives_its_cause(site, reply, reason):
    assert reason in fetch(site.serve("/", **reply)).reason


def test_the_deadline_covers_a_dripping_body(site):
    assert "`timeout` of 0.3s" in fetch(site.drip("/"), timeout="300ms").reason


def test_a_closed_port_is_named():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        reason = fetch(f"http://127.0.0.1:{unused.getsockname()[1]}/").reason
    assert reason == "Could not connect to the server: connection refused."


def test_a_redirect_is_followed_whatever_its_body_claims(site):
    target = site.serve("/new/", PAGE)
    url = site.redirect("/", "/new/", **{"Content-Encoding": "gzip"})
    assert fetch(url).snapshot.pages[0].url == target


def test_headers_and_password_stay_with_their_origin(site, other_site):
    site.redirect("/next", other_site.serve("/", PAGE))
    url = site.redirect("/", "/next").replace("//", "//ada:secret@")
    page = fetch(url, headers={"X-Api-Key": "k", "user-agent": "Mine"}).snapshot.pages[0]
    for seen in site.requests:
        assert (seen.headers["X-Api-Key"], seen.headers.get_all("User-Agent")) == ("k", ["Mine"])
        assert seen.headers["Authorization"] == "Basic YWRhOnNlY3JldA=="
    crossed = other_site.requests[0].headers
    assert (crossed["X-Api-Key"], crossed["Authorization"]) == (None, None)
    assert page.url == other_site.url()


def test_cookies_last_for_one_fetch(site):
    url = site.serve("/page", PAGE)
    first = site.redirect("/", "/page", **{"Set-Cookie": "visit=1"})

    async def twice(fetcher):
        for address in (first, url):
            await fetcher.fetch(Request(url=address, host_delay="0s"))

    with_fetcher(twice)
    assert [seen.headers["Cookie"] for seen in site.hits("/page")] == ["visit=1", None]


@pytest.mark.parametrize(
    ("header", "value", "condition"),
    [
        ("ETag", '"a"', "If-None-Match"),
        ("Last-Modified", formatdate(0, usegmt=True), "If-Modified-Since"),
    ],
)
def test_validators_make_the_next_request_conditional(site, header, value, condition):
    first = fetch(site.serve("/", PAGE, headers={header: value}))
    assert fetch(site.serve("/", status=304), first.validators) == NotModified()
    assert [seen.headers[condition] for seen in site.requests] == [None, value]


def test_a_date_too_recent_to_show_the_next_change_is_not_used(site):
    def answer(handler):
        handler.date_time_string = lambda: formatdate(1000, usegmt=True)
        handler.reply(PAGE, headers={"Last-Modified": handler.date_time_string()})

    assert fetch(site.route("/", answer)).validators == {}


def test_host_delay_holds_back_the_same_host_only(site, other_site):
    async def race(fetcher):
        here, there = (
            Request(url=each.serve("/", PAGE), host_delay="1h", obey_robots=False)
            for each in (site, other_site)
        )
        await fetcher.fetch(here)
        waiting = asyncio.create_task(fetcher.fetch(here))
        await fetcher.fetch(there)
        await asyncio.wait([waiting], timeout=0.1)
        return waiting.cancel()

    assert with_fetcher(race)
    assert (len(site.requests), len(other_site.requests)) == (1, 1)


def test_one_page_needs_no_config(site):
    assert fetch_page(site.serve("/", PAGE)).body == PAGE
    with pytest.raises(SentinelError, match="404 Not Found"):
        fetch_page(site.url("/missing"))
    with pytest.raises(SentinelError, match="no web address"):
        fetch_page("shop.example")
