"""Fetches and webhooks read the environment's proxies and certificates in one way."""

import asyncio
import os
from contextlib import aclosing

import httpx
import pytest
import trustme

from sentinel.config.operations import Channel
from sentinel.config.settings import ProcessSettings
from sentinel.connections import Proxies
from sentinel.fetch.preflight import missing_requirement
from sentinel.notify.message import Message, Undelivered
from sentinel.notify.sender import ChannelSender
from tests.fetch.fetching import fetch, request, text
from tests.support.receiver import SECRET
from tests.support.site import Site

ODD_LIST = "localhost,[::1],10.0.0.0/8,fd00::/8"


@pytest.fixture(autouse=True)
def proxy(other_site, monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HTTP_PROXY", other_site.url(""))
    monkeypatch.setenv("NO_PROXY", ODD_LIST)
    return other_site


def post(url):
    async def send():
        async with aclosing(ChannelSender()) as sender:
            channel = Channel(name="hook", webhook=url, secret=SECRET)
            await sender.send(channel, Message("test", "2026-01-01T00:00:00Z", {}, "", ""))

    asyncio.run(send())


@pytest.mark.parametrize(
    ("entries", "direct", "proxied"),
    [
        ("", "[::1]:81", "shop.test"),
        ("", "127.9.9.9", "127.0.0.1.shop.test"),
        ("10.0.0.0/8", "10.2.3.4:81", "11.0.0.1"),
        ("10.1.2.3/8", "10.2.3.4", "10.shop.test"),
        ("10.0.0.1", "10.0.0.1", "110.0.0.1"),
        ("fd00::/8", "[fd00::7]", "[fe00::7]"),
        ("[fd00::]/8", "[fd00::7]", "10.0.0.1"),
        ("fd00::1", "[fd00:0::1]:81", "[fd00::2]"),
        ("[fd00::1]:81", "[fd00::1]:81", "[fd00::1]"),
        ("a.test , SHOP.test", "www.shop.test", "workshop.test"),
        (".shop.test", "shop.test.", "shop.test.test"),
        ("*.shop.test", "www.shop.test", "a.test"),
        ("shop.test:80", "shop.test", "shop.test:81"),
        ("xn--th-cja.test", "thé.test", "the.test"),
        ("10.0.0.0/99,[,:,.,,shop.test", "shop.test", "10.0.0.1"),
        ("a.test,*:81", "10.0.0.1:81", "10.0.0.1"),
    ],
)
def test_no_proxy_names_domains_addresses_and_ranges(proxy, monkeypatch, entries, direct, proxied):
    monkeypatch.setenv("NO_PROXY", entries)
    ways = [Proxies().proxy_for(httpx.URL(f"http://{host}/")) for host in (direct, proxied)]
    assert ways == ["", proxy.url("")]


def test_a_fetch_and_a_webhook_take_the_same_ways(site, proxy):
    near, far = site.serve("/", "<p>near"), "http://shop.test/"
    proxy.serve(far, "<p>far")
    assert [text(fetch(url)) for url in (near, far)] == ["<p>near", "<p>far"]
    post(near)
    post(far)
    for server in (site, proxy):
        assert [seen.method for seen in server.requests] == ["GET", "POST"]


def test_an_unfit_proxy_is_named(monkeypatch, proxy):
    monkeypatch.setenv("HTTP_PROXY", proxy.url("").replace("http", "ftp"))
    assert "The proxy's address" in fetch("http://shop.test/").reason
    with pytest.raises(Undelivered, match="The proxy's address"):
        post("http://shop.test/")


@pytest.mark.parametrize(("content", "flaw"), [(None, "cannot be read"), ("tea", "holds no PEM")])
def test_an_unfit_ssl_cert_file_is_named_and_plain_http_goes_on(
    proxy, tmp_path, monkeypatch, content, flaw
):
    file, authority = tmp_path / "all.pem", trustme.CA()
    if content:
        file.write_text(content)
    monkeypatch.setenv("SSL_CERT_FILE", str(file))
    said = f"SSL_CERT_FILE ({file}) {flaw}"
    proxy.serve("http://shop.test/", "<p>far")
    assert text(fetch("http://shop.test/")) == "<p>far"
    with Site().secure(authority) as site:
        url = site.serve("/", "<p>Tea")
        assert said in fetch(url).reason
        assert said in missing_requirement(request(url), ProcessSettings())
        with pytest.raises(Undelivered, match=f"SSL_CERT_FILE .* {flaw}"):
            post(url)
        authority.cert_pem.write_to_path(file)
        post(url)
        assert text(fetch(url)) == "<p>Tea"
