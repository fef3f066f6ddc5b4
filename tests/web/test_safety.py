import csv
import io

import pytest

from sentinel.web import auth
from tests.support import shop
from tests.support.web import Web

FULL, READ = "full-token", "read-token"
HTML = {"Accept": "text/html"}
PAUSE = "/api/v1/sources/books/pause"


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


@pytest.fixture
def locked(web, project, monkeypatch):
    monkeypatch.setenv("SENTINEL_TOKEN", FULL)
    monkeypatch.setenv("SENTINEL_READ_TOKEN", READ)
    return web.start(project.source())


def sign_in(web, token=FULL, **form):
    return web.http.post("/sign-in", data={"token": token, **form}, headers={"Origin": web.address})


def test_the_daemon_refuses_another_address_without_a_token(project):
    project.write(listen="0.0.0.0:0")
    assert "Set SENTINEL_TOKEN" in project.refusal("run")


@pytest.mark.parametrize("full", ["", READ, "pässword"])
def test_tokens_that_would_not_work_as_meant_are_refused(project, monkeypatch, full):
    project.write()
    monkeypatch.setenv("SENTINEL_TOKEN", full)
    monkeypatch.setenv("SENTINEL_READ_TOKEN", READ)
    assert "SENTINEL_TOKEN" in project.refusal("run")


def test_every_route_needs_the_token_and_every_action_the_full_one(locked):
    paths = locked.http.get("/openapi.json").json()["paths"]
    routes = [(method, path) for path in paths for method in paths[path]]
    routes += [("get", page) for page in ("/", "/add", "/reviews/1", "/sources/books/edit")]
    routes += [("post", "/add"), ("post", "/sources/books/edit/typed")]
    assert len(routes) > 30
    for method, path in routes:
        address = path.format(name="books", id=1, snapshot=1)

        def status(token, method=method, address=address):
            return locked.http.request(method, address, headers=bearer(token)).status_code

        assert status("wrong") == (200 if path in ("/healthz", "/readyz") else 401), path
        assert (status(READ) == 403) == (method != "get" or path == "/add"), path
    assert locked.http.post(PAUSE, headers=bearer(FULL)).json()["paused"]


def test_a_sign_in_leads_back_to_the_page_and_can_be_ended(locked):
    assert locked.http.get("/reviews", headers=HTML).headers["Location"].endswith("=%2Freviews")
    assert sign_in(locked, "wrong").status_code == 403
    accepted = sign_in(locked, next="/reviews")
    assert accepted.headers["Location"] == "/reviews"
    assert FULL not in accepted.headers["Set-Cookie"]
    assert "HttpOnly" in accepted.headers["Set-Cookie"]
    assert locked.http.get("/reviews", headers=HTML).status_code == 200
    locked.http.post("/sign-out", headers={"Origin": locked.address})
    assert locked.http.get("/reviews", headers=HTML).status_code == 303


def test_a_sign_out_ends_that_session_for_good(locked, project):
    kept, ended = (sign_in(locked).cookies[auth.COOKIE] for _ in range(2))
    locked.http.post("/sign-out", headers={"Origin": locked.address})

    def statuses(web):
        sent = ({"Cookie": f"{auth.COOKIE}={cookie}"} for cookie in (kept, ended))
        return [web.http.get("/api/v1/sources", headers=each).status_code for each in sent]

    assert statuses(locked) == [200, 401]
    locked.close()
    with Web(project) as restarted:
        assert statuses(restarted.start(project.source())) == [200, 401]


def test_head_is_answered_like_get(healthy):
    records = "/api/v1/sources/books/records"
    for path in ("/", "/sources/books", records, f"{records}?format=csv", "/metrics", "/nothing"):
        head, got = healthy.http.head(path), healthy.http.get(path)
        assert (head.status_code, head.content) == (got.status_code, b"")
        assert head.headers["Content-Type"] == got.headers["Content-Type"]
    assert healthy.http.head(PAUSE).status_code == 405


@pytest.mark.parametrize("place", ["//other.example", "/\\other.example", "https://other.example"])
def test_a_sign_in_never_leads_to_another_site(locked, place):
    assert sign_in(locked, next=place).headers["Location"] == "/"


def test_a_session_ends_with_its_time_or_its_token(monkeypatch):
    tokens = auth.Tokens({auth.Role.OPERATOR: FULL, auth.Role.READER: READ})
    cookie = tokens.new_session(auth.Role.READER)
    assert tokens.role_of_session(cookie) is auth.Role.READER
    assert tokens.role_of_session(f"9{cookie}") is None
    assert auth.Tokens({auth.Role.READER: "new"}).role_of_session(cookie) is None
    monkeypatch.setattr(auth, "SESSION_SECONDS", -1)
    assert tokens.role_of_session(tokens.new_session(auth.Role.READER)) is None


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.example"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_another_sites_page_cannot_act(healthy, headers):
    assert healthy.http.post(PAUSE, headers=headers).status_code == 403
    assert not healthy.get("sources/books")["paused"]


def test_a_session_acts_only_from_our_own_pages(locked):
    sign_in(locked)
    assert locked.http.post(PAUSE).status_code == 403
    assert locked.http.post(PAUSE, headers={"Origin": locked.address}).status_code == 200


def test_only_known_host_names_are_answered(web):
    web.start(allowed_hosts=["Sentinel.example"])

    def status(host, path="/api/v1/sources"):
        return web.http.get(path, headers={"Host": host}).status_code

    assert [status(host) for host in ("localhost:1", "[::1]", "sentinel.example")] == [200] * 3
    assert [status(host) for host in ("other.example", "localhost.other.example")] == [403] * 2
    assert status("other.example", "/healthz") == web.http.head("/readyz").status_code == 200


def test_a_huge_request_is_refused(healthy):
    assert healthy.post("sources", 413, name="x" * 1_000_001)["error"]["code"] == "too_large"


def test_a_source_from_the_api_cannot_read_the_environment(web, site, monkeypatch):
    monkeypatch.setenv("PRIVATE", "hunter2")
    web.start(allow_private_sources=True)
    source = {
        "url": site.url("/books?${PRIVATE}"),
        "headers": {"X-Note": "${PRIVATE}"},
        "examples": ["The Salt Road"],
    }
    web.refusal("suggestions", **source)
    web.post("sources", 201, name="books", **source)
    web.check()
    sent = [seen for seen in site.requests if seen.path.startswith("/books")]
    assert [(seen.headers["X-Note"], "PRIVATE" in seen.path) for seen in sent] == [
        ("${PRIVATE}", True)
    ] * 2


@pytest.mark.parametrize(
    "more", [{"examples_file": "sentinel.toml"}, {"ca_file": "ca.pem"}, {"trusted": True}]
)
def test_a_source_from_the_api_gets_no_file_and_no_trust(web, site, more):
    web.start(allow_private_sources=True)
    message = web.refusal("sources", 422, name="books", url=site.url(), item="li", **more)
    assert next(iter(more)) in message


def test_a_source_from_the_api_reaches_no_private_address(web, site):
    web.start()
    source = {"name": "books", "url": site.serve("/books", shop.table()), "examples": ["Ada Quill"]}
    assert "private" in web.http.post("/api/v1/suggestions", json=source).text
    assert "public_only" in web.refusal("sources", 422, **source, public_only=False)
    if web.http.post("/api/v1/sources", json=source).is_success:
        assert "private" in " ".join(web.check()["reasons"])
    assert site.requests == []


def test_scraped_text_is_no_formula_in_csv(web, project):
    web.start(project.source())
    web.check(shop.table([("=1+1", "@A1", "-4.50"), ("+A1", "-2+3", "-.5"), ("＝1", "a=b", "-7")]))
    text = web.http.get("/api/v1/sources/books/records?format=csv").text
    assert [row[-3:] for row in csv.reader(io.StringIO(text))][1:] == [
        ["'=1+1", "'@A1", "-4.50"],
        ["'+A1", "'-2+3", "-.5"],
        ["'＝1", "a=b", "-7"],
    ]


def test_scraped_text_stays_text_in_every_page(web, project, site):
    books = [(f'{title} "><marquee>`x`', *rest) for title, *rest in shop.BOOKS]
    web.start(project.source(min_confidence=1.0), allow_private_sources=True)
    web.check(shop.table(books))
    web.check(shop.cards(books), times=2)
    wanted = {"url": site.url("/books"), "examples": [books[0][0], books[1][0]]}
    paths = ["/reviews/1", "/sources/books", "/api/v1/sources/books/snapshots/2/page"]
    paths += ['/?q="><marquee>', "/sources/<marquee>"]
    pages = [web.http.get(path, headers=HTML) for path in paths]
    for page in (*pages, web.http.post("/add", json=wanted)):
        assert "&lt;marquee&gt;" in page.text and "<marquee" not in page.text, page.url
        assert "default-src 'none'" in page.headers["Content-Security-Policy"]


def test_a_snapshot_is_shown_only_under_its_own_source(web, project):
    web.start(project.source(), project.source("other"))
    web.check(shop.table())
    web.call("GET", "sources/other/snapshots/1/page", 404)
