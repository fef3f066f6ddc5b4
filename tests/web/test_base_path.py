"""The UI and the API below the path of `public_url`."""

import re

import httpx
import pytest

from sentinel.api import Client
from sentinel.web.rendering import STATIC
from tests.support import shop
from tests.support.proxy import Proxy

expect = pytest.importorskip("playwright.sync_api").expect


@pytest.fixture
def proxy():
    with Proxy() as server:
        yield server
    assert server.strays == []


@pytest.mark.parametrize("through_proxy", [True, False])
def test_from_sign_in_through_a_review_to_sign_out(
    web, project, page, proxy, monkeypatch, through_proxy
):
    monkeypatch.setenv("SENTINEL_TOKEN", "secret")
    web.start(project.source(min_confidence=1.0), public_url=proxy.address)
    proxy.upstream = web.address
    web.http.headers["Authorization"] = "Bearer secret"
    web.check(shop.table())
    web.check(shop.cards(), times=2)
    page.goto(f"{proxy.address if through_proxy else web.address}/reviews/1")
    page.get_by_label("Token").fill("secret")
    page.get_by_role("button", name="Sign in").click()
    expect(page.frame_locator("#saved").locator("body.pointing [data-item]")).to_have_count(8)
    assert {cookie["path"] for cookie in page.context.cookies()} == {proxy.base}
    page.locator("#approve").click()
    page.get_by_role("link", name="books").click()
    page.get_by_role("button", name="Pause").click()
    expect(page.locator("h1")).to_contain_text("paused")
    page.get_by_role("button", name="Sign out").click()
    expect(page.locator("h1")).to_have_text("Sign in")
    assert page.context.cookies() == []


@pytest.mark.parametrize("base", ["/tools/sentinel", "/api", "/sources"])
def test_the_api_answers_with_addresses_below_the_path(web, project, base):
    with Proxy(base) as proxy, httpx.Client(base_url=proxy.address, trust_env=False) as http:
        proxy.upstream = web.start(project.source(), public_url=f"{proxy.address}/").address
        added = http.post("/api/v1/sources", json={"name": "b", "push": True, **shop.TABLE_WRAPPER})
        assert added.headers["location"] == f"{base}/api/v1/sources/b"
        assert http.get("/openapi.json").json()["servers"] == [{"url": base}]
        assert "<h1>books" in http.get("/sources/books").text
        pushed = Client(proxy.address).push("b", "https://shop.example/1", shop.table().encode())
        assert pushed.records == shop.records()


def test_the_public_host_is_this_servers_own(web, project):
    web.start(project.source(), public_url="http://tools.example/sentinel")
    assert web.http.get("/", headers={"Host": "tools.example"}).status_code == 200
    for origin, status in (("http://tools.example", 200), ("http://other.example", 403)):
        answer = web.http.post("/api/v1/sources/books/pause", headers={"Origin": origin})
        assert answer.status_code == status


def test_no_template_links_past_the_path():
    past = re.compile(r'(?:href|src|action)="(?:/|{{ static)')
    templates = list(STATIC.with_name("templates").rglob("*.html"))
    assert templates
    assert [file.name for file in templates if past.search(file.read_text())] == []
