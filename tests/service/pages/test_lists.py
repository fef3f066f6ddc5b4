"""Where the addresses come from, when they go, and what a link may reach."""

import asyncio
import gzip
from types import SimpleNamespace

import pytest

from sentinel.daemon.config_reload import Reloader
from sentinel.fetch.http.ssrf import Network
from sentinel.service.workspace import open_workspace
from tests.support.catalogue import LIST_WRAPPER, listing, product, serve, sitemap, source
from tests.support.site import Site

FOLLOW = {"source": "list", "field": "link"}


def follow(project, urls, **settings):
    parent = {"name": "list", "url": project.site.serve("/all", listing(urls)), **LIST_WRAPPER}
    project.write(source(**{"follow": FOLLOW} | settings), parent)
    return outcomes(project)


def outcomes(project):
    return {line["source"]: line["outcome"] for line in project.lines("check")}


def test_a_file_of_addresses_may_be_saved_on_windows(project, site):
    first, second = serve(site, [0, 1])
    text = f"# products\r\n{first} \r\n\r\n{second}\r\n{first}\r\n"
    (project.folder / "urls.txt").write_bytes(text.encode("utf-16"))
    project.write(source(urls_file="urls.txt"))
    assert project.check()["records"] == 2
    (project.folder / "urls.txt").write_text(f"{second}\n")
    project.check()
    assert project.records() == [product(1)]
    (project.folder / "urls.txt").write_text(f"{second}\nexample.org/page\n")
    assert "line 2 of urls.txt is no web address" in project.refusal("check")


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        ({}, "`url` is missing"),
        ({"urls": []}, "`urls` is empty"),
        ({"urls": ["http://a.example/"], "push": True}, "both `urls` and `push`"),
        ({"urls": ["http://me:secret@a.example/"]}, "Use `auth`"),
        ({"urls": ["http://a.example/"], "match": "x"}, "needs `sitemap`"),
        ({"urls": ["http://a.example/"], "next": "a"}, "needs one `url`"),
        ({"sitemap": "http://a.example/", "match": "("}, "no regular expression"),
        ({"follow": FOLLOW}, '"list", which is no source'),
        ({"follow": {"source": "books", "field": "name"}}, "in a circle"),
        ({"follow": FOLLOW, "inherit": ["name"]}, "a field here too"),
    ],
)
def test_settings_that_name_no_pages_are_explained(project, settings, problem):
    project.write(source(**settings))
    assert problem in project.refusal("validate")


def test_a_sitemap_index_is_read_whole_and_narrowed(project, site):
    urls = serve(site, range(4))
    packed = gzip.compress(sitemap([*urls[2:], site.url("/about")]).encode())
    parts = [site.serve("/a.xml", sitemap(urls[:2])), site.serve("/b.xml.gz", packed)]
    index = site.serve(
        "/map.xml", sitemap([*parts, site.url("/map.xml")], "sitemapindex", "sitemap")
    )
    project.write(source(sitemap=index, match="/p/"))
    assert project.check()["records"] == 4
    assert not site.hits("/about")
    site.serve("/a.xml", sitemap(urls[:1]))
    assert project.check()["records"] == 3
    last = project.lines("changes")[-1]
    assert (last["change"], last["url"]) == ("removed", urls[1])


@pytest.mark.parametrize(
    ("body", "status"),
    [("down", 503), ("<html><body>Sign in</body></html>", 200), (sitemap([]), 200), (None, 200)],
)
def test_a_broken_sitemap_removes_nothing(project, site, body, status):
    whole = sitemap(serve(site, range(4)))
    project.write(source(sitemap=site.serve("/map.xml", whole)))
    project.check()
    site.serve("/map.xml", body or whole[: len(whole) // 2], status)
    line = project.check()
    assert (line["outcome"], line["records"]) == ("unavailable", 4)
    assert "sitemap" in line["reasons"][0]


def test_a_list_over_the_limit_is_refused(project, site):
    project.write(
        source(sitemap=site.serve("/map.xml", sitemap(serve(site, range(4)))), max_urls=3)
    )
    assert "Raise `max_urls`" in project.check()["reasons"][0]


def test_links_are_followed_in_the_same_check_and_leave_with_the_list(project, site):
    urls = serve(site, range(6))
    assert follow(project, urls, follow=FOLLOW | {"inherit": "label"}) == {
        "books": "ok",
        "list": "ok",
    }
    assert project.records() == [product(n, label=f"Product {n}") for n in range(6)]
    site.serve("/all", "down", 503)
    assert outcomes(project) == {"books": "ok", "list": "unavailable"}
    assert len(project.records()) == 6
    site.serve("/all", listing([*urls[1:], *serve(site, [6])]))
    outcomes(project)
    assert project.records() == [product(n, label=f"Product {n}") for n in range(1, 7)]


def test_sources_can_be_chained(project, site):
    shelves = [site.serve(f"/shelf/{n}", listing(serve(site, [n, n + 1]))) for n in (0, 2)]
    project.write(
        source(follow=FOLLOW),
        {"name": "list", "follow": {"source": "top", "field": "link"}, **LIST_WRAPPER},
        {"name": "top", "url": site.serve("/top", listing(shelves)), **LIST_WRAPPER},
    )
    assert set(outcomes(project).values()) == {"ok"}
    assert project.records() == [product(n) for n in range(4)]


def test_a_link_to_another_origin_gets_no_credentials(project, site, other_site, monkeypatch):
    monkeypatch.setenv("KEY", "s3cret")
    urls = [*serve(site, [0]), *serve(other_site, [1]), other_site.url("/p/${KEY}")]
    secrets = {"headers": {"X-Key": "${KEY}"}, "cookies": {"id": "7"}, "auth": {"user": "me"}}
    follow(project, urls, **secrets)
    sent = {"X-Key", "Cookie", "Authorization"}
    assert all(site.hits("/p/0")[0].headers[name] for name in sent)
    assert len(other_site.hits("/p/1")) == 1
    assert not any(r.headers[name] for r in other_site.requests for name in sent)
    assert not any("s3cret" in request.path for request in other_site.requests)


def test_robots_txt_holds_for_every_page(project, site):
    site.serve("/robots.txt", "User-agent: *\nDisallow: /p/1\n")
    project.write(source(urls=serve(site, range(3))))
    assert project.check()["records"] == 2
    assert not site.hits("/p/1")


@pytest.mark.parametrize("kind", ["sitemap", "follow"])
def test_a_public_list_leads_to_no_private_address(project, site, kind, monkeypatch):
    monkeypatch.setattr(Network, "is_public", lambda _, address: address == "127.0.0.1")
    with Site("127.0.0.2") as private:
        urls = [*serve(site, [0, 1]), *serve(private, [2])]
        if kind == "follow":
            follow(project, urls)
        else:
            project.write(source(sitemap=site.serve("/map.xml", sitemap(urls))))
        assert "a private address" in project.check()["reasons"][1]
        assert (project.records(), private.requests) == ([product(0), product(1)], [])


def test_a_daemon_takes_a_changed_file_of_addresses_but_no_unfinished_config(project, site):
    file, urls = project.folder / "urls.txt", serve(site, range(3))
    file.write_text(urls[0])
    project.write(source(urls_file=file.name))

    async def listed_after_each_look(reloader, workspace, count):
        file.write_text("\n".join(urls[:count]))
        for _ in range(2):
            await reloader.follow()
            yield len(workspace.config.sources["books"].urls)

    async def story(workspace):
        reloader = Reloader(workspace, SimpleNamespace(pending=False), applies=True)
        assert [n async for n in listed_after_each_look(reloader, workspace, 2)] == [1, 2]
        project.write(source(urls_file=file.name, key="name"))
        assert [n async for n in listed_after_each_look(reloader, workspace, 3)] == [2, 2]

    with open_workspace(project.config) as workspace:
        asyncio.run(story(workspace))
