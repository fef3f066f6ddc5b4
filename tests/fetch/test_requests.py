"""What a request carries, and the ways that it takes."""

import json
import select
import socket
import ssl
import threading
from base64 import b64encode
from contextlib import contextmanager
from socketserver import StreamRequestHandler, ThreadingTCPServer
from urllib.parse import parse_qs

import pytest
import trustme

from tests.fetch.fetching import fetch, text
from tests.support.site import Site

PAGE = "<p>Tea"


def basic(pair):
    return f"Basic {b64encode(pair.encode()).decode()}"


class Tunnel(StreamRequestHandler):
    """A proxy for CONNECT and SOCKS5. It leads to one loopback server, whatever it is told."""

    def handle(self):
        if self.rfile.peek(1)[:1] == b"\5":
            self.rfile.read1()
            self.wfile.write(b"\5\0")
            self.server.asked.append(self.rfile.read1())
            self.wfile.write(b"\5\0\0\1" + bytes(6))
        else:
            self.server.asked.append(b"".join(iter(self.rfile.readline, b"\r\n")))
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        with socket.create_connection(self.server.target) as onward:
            other = {onward: self.connection, self.connection: onward}
            while data := (ready := select.select(other, [], [])[0][0]).recv(65536):
                other[ready].sendall(data)


@contextmanager
def tunnel_to(site):
    with ThreadingTCPServer(("127.0.0.1", 0), Tunnel) as server:
        server.daemon_threads, server.target, server.asked = True, site.server_address, []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"127.0.0.1:{server.server_address[1]}", server.asked
        server.shutdown()


@pytest.fixture
def secure_site(tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with Site().secure(authority) as site:
        site.serve("/", PAGE)
        yield site


def test_headers_cookies_and_a_password_come_from_the_environment(site, monkeypatch):
    monkeypatch.setenv("SHOP_KEY", "k&y/1\n")
    fetch(
        site.url("/?key=${SHOP_KEY}"),
        headers={"X-Key": "Key ${SHOP_KEY}", "X-Plain": "$${SHOP_KEY}"},
        cookies={"lang": "en", "sid": "${SHOP_KEY}"},
        auth={"user": "zoë", "password": "${SHOP_KEY}"},
    )
    (seen,) = site.requests
    assert seen.path == "/?key=k%26y%2F1"
    assert (seen.headers["X-Key"], seen.headers["X-Plain"]) == ("Key k&y/1", "${SHOP_KEY}")
    assert seen.headers["Cookie"] == "lang=en; sid=k&y/1"
    assert seen.headers["Authorization"] == basic("zoë:k&y/1")


@pytest.mark.parametrize(("value", "cause"), [("", "SHOP_KEY is not set"), ("a\nb", "line break")])
def test_an_unfit_variable_is_named_and_nothing_is_sent(site, monkeypatch, value, cause):
    monkeypatch.setenv("SHOP_KEY", value)
    assert cause in fetch(site.url(), headers={"X-Key": "${SHOP_KEY}"}).reason
    assert not site.requests


def test_the_user_agent_says_who_asks(site):
    fetch(site.url())
    assert site.requests[0].headers["User-Agent"].startswith("Sentinel/")


def test_a_form_is_posted(site):
    form = {"q": "thé & co", "kind": ["green", "black"], "rows": 50}
    fetched = fetch(site.serve("/", PAGE, headers={"ETag": '"a"'}), post_form=form)
    (seen,) = site.requests
    assert (seen.method, text(fetched), fetched.validators) == ("POST", PAGE, {})
    assert seen.headers["Content-Type"] == "application/x-www-form-urlencoded"
    assert parse_qs(seen.body.decode()) == {"q": ["thé & co"], "kind": form["kind"], "rows": ["50"]}


def test_json_is_posted(site, monkeypatch):
    monkeypatch.setenv("SHOP_KEY", 'a"b')
    fetch(site.serve("/", PAGE), post_json={"filter": {"open": True}, "key": ["${SHOP_KEY}"]})
    (seen,) = site.requests
    assert seen.headers["Content-Type"] == "application/json"
    assert json.loads(seen.body) == {"filter": {"open": True}, "key": ['a"b']}


@pytest.mark.parametrize(("status", "sent"), [(303, ("GET", b"")), (307, ("POST", b"q=tea"))])
def test_a_redirect_keeps_or_drops_the_body_as_its_status_says(site, status, sent):
    site.serve("/results", PAGE)
    assert text(fetch(site.redirect("/", "/results", status), post_form={"q": "tea"})) == PAGE
    assert (site.requests[1].method, site.requests[1].body) == sent


def test_a_body_does_not_cross_to_another_origin(site, other_site):
    url = site.redirect("/", other_site.serve("/", PAGE), 307)
    assert "another origin" in fetch(url, post_form={"q": "tea"}).reason
    assert not other_site.requests


def test_cookies_do_not_cross_to_another_origin(site, other_site):
    url = site.redirect("/", other_site.serve("/", PAGE), **{"Set-Cookie": "visit=1"})
    assert text(fetch(url, cookies={"sid": "1"})) == PAGE
    assert other_site.requests[0].headers["Cookie"] is None


def test_a_redirect_to_itself_that_sets_a_cookie_is_no_loop(site):
    def answer(handler):
        if handler.headers["Cookie"]:
            return handler.reply(PAGE)
        return handler.reply("", 302, {"Location": "/", "Set-Cookie": "seen=1"})

    assert text(fetch(site.route("/", answer))) == PAGE


def test_endless_redirects_end(site):
    for number in range(20):
        site.redirect(f"/{number}", f"/{number + 1}")
    assert "more than 10 times" in fetch(site.url("/0")).reason


def test_a_proxy_gets_the_request_and_its_own_password(other_site, monkeypatch):
    monkeypatch.setenv("PROXY_PASSWORD", "p@ss:1")
    other_site.serve("http://shop.test/tea", PAGE)
    proxy = other_site.url("").replace("//", "//ada:${PROXY_PASSWORD}@")
    assert text(fetch("http://shop.test/tea", proxy=proxy)) == PAGE
    assert other_site.requests[0].headers["Proxy-Authorization"] == basic("ada:p@ss:1")


def test_the_environment_names_the_usual_proxy(site, other_site, monkeypatch):
    url = site.serve("/", "<p>direct").replace("127.0.0.1", "inside.test")
    other_site.serve(url, "<p>proxied")
    monkeypatch.setenv("http_proxy", other_site.url(""))
    monkeypatch.setenv("no_proxy", "")
    assert (text(fetch(url)), text(fetch(url, proxy=""))) == ("<p>proxied", "<p>direct")
    monkeypatch.setenv("no_proxy", "inside.test")
    assert text(fetch(url)) == "<p>direct"


@pytest.mark.parametrize("scheme", ["http", "socks5"])
def test_https_goes_through_a_tunnel(secure_site, tmp_path, scheme):
    with tunnel_to(secure_site) as (address, asked):
        proxy = f"{scheme}://{address}"
        assert text(fetch(secure_site.url(), proxy=proxy, ca_file=tmp_path / "ca.pem")) == PAGE
    assert len(asked) == 1


def test_a_proxy_that_refuses_is_named(site, other_site):
    reason = fetch(site.url().replace("http", "https"), proxy=other_site.url("")).reason
    assert reason.startswith("The proxy refused the request: 501")


@pytest.mark.parametrize(
    "save",
    [
        str.encode,
        lambda pem: pem.replace("\n", "\r\n").encode("utf-16"),
        lambda pem: f"Émis par nous\n{pem}".encode("utf-8-sig"),
        ssl.PEM_cert_to_DER_cert,
    ],
)
def test_a_private_authority_is_trusted_however_its_file_was_saved(secure_site, tmp_path, save):
    file = tmp_path / "ca.pem"
    file.write_bytes(save(file.read_text()))
    assert text(fetch(secure_site.url(), ca_file=file)) == PAGE


def test_an_intermediate_is_trusted_without_its_root_and_vouches_only_for_its_own(tmp_path):
    root = trustme.CA()
    intermediate, file = root.create_child_ca(), tmp_path / "ca.pem"
    intermediate.cert_pem.write_to_path(file)
    with Site().secure(intermediate) as own, Site().secure(root.create_child_ca()) as other:
        assert text(fetch(own.serve("/", PAGE), ca_file=file)) == PAGE
        assert "not trusted" in fetch(other.serve("/", PAGE), ca_file=file).reason


def test_trouble_with_a_certificate_is_named(secure_site, tmp_path):
    assert "certificate is not trusted" in fetch(secure_site.url()).reason
    assert "cannot be read" in fetch(secure_site.url(), ca_file=tmp_path / "none.pem").reason
    misnamed = secure_site.url().replace("127.0.0.1", "inside.test")
    assert "mismatch" in fetch(misnamed, ca_file=tmp_path / "ca.pem").reason


def test_an_unknown_name_is_named():
    assert "host name was not found" in fetch("http://nowhere.test/").reason
