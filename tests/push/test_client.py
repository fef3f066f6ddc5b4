"""The client against a server that plays the daemon's worse days."""

import json

import pytest

from sentinel.api import Client, SentinelError

URL = "https://shop.example/books"
VERIFIED = {"outcome": "ok", "records": [], "reasons": [], "wrapper_version": 1, "review": None}
BUSY = json.dumps({"error": {"code": "busy", "message": "too many pages are waiting."}})


class InTurn(dict):
    """A site's routes that give these replies in turn, whatever is asked."""

    def __init__(self, *replies):
        self.replies = iter(replies)

    def get(self, *_):
        return lambda handler: handler.reply(*next(self.replies))


def test_a_busy_daemon_gets_the_same_push_again(site):
    site.routes = InTurn((BUSY, 429, {"Retry-After": "0"}), (json.dumps(VERIFIED),))
    with Client(site.url("/below"), "secret") as client:
        assert client.push("books", URL, "<p>é").outcome == "ok"
    first, second = site.requests
    assert (first.path, first.body) == (second.path, "<p>é".encode())
    assert first.path.startswith("/below/api/v1/sources/books/pages?")
    assert first.headers["Authorization"] == "Bearer secret"


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((BUSY, 429, {"Retry-After": "600"}), "too many pages are waiting"),
        (("<h1>Bad gateway</h1>", 502), "answered 502, and not as Sentinel does"),
        (('{"records": [{"a": 1}]}',), "answered 200, and not as Sentinel does"),
    ],
)
def test_any_other_answer_is_an_error_that_names_it(site, reply, message):
    site.routes = InTurn(reply)
    with Client(site.url()) as client, pytest.raises(SentinelError, match=message):
        client.push("books", URL, b"<p>")


def test_a_crawlers_proxy_does_not_see_the_push(site, other_site, monkeypatch):
    monkeypatch.setenv("http_proxy", other_site.url())
    monkeypatch.setenv("no_proxy", "[fd00::1],fd00::/8")
    site.routes = InTurn((json.dumps(VERIFIED),))
    with Client(site.url()) as client:
        client.push("books", URL, b"<p>")
    assert (len(site.requests), other_site.requests) == (1, [])


@pytest.mark.parametrize("address", ["", "127.0.0.1:8470", "http://", None])
def test_an_address_that_is_none_is_refused(address):
    with pytest.raises(SentinelError, match="must be like"):
        Client(address)
