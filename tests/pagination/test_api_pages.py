"""Paging through an API."""

import json

import pytest

from sentinel.fetch.http.ssrf import Network
from tests.pagination.api import BOOKS, WRAPPER, Api, cursor, link
from tests.support import shop

WHOLE = shop.records(BOOKS)
OFFSET = {"page_param": "at", "page_start": 0, "page_step": 8}
WAYS = {
    "link": ({"next": "$.next"}, lambda start: {"next": link(start)}),
    "cursor": ({"next": "$.next", "cursor_param": "at"}, lambda start: {"next": cursor(start)}),
    "header": ({"link_header": True}, lambda start: {}),
    "offset": (OFFSET, lambda start: {}),
}


def start_api(project, way, **settings):
    own, around = WAYS[way]
    api = Api(project.site, around)
    if way == "header":
        back = '</books?at=0>; rel="first"; title="a, b"'
        api.headers = lambda at: {"Link": f'{back}, <{link(at)}>; REL="next x"' if at else back}
    project.declare(**{**WRAPPER, **own, **settings})
    return api


@pytest.fixture(params=WAYS)
def api(request, project):
    """Three pages, checked once."""
    started = start_api(project, request.param)
    assert (project.check()["outcome"], project.records()) == ("ok", WHOLE)
    return started


def only(*ways):
    return pytest.mark.parametrize("api", ways, indirect=True)


def failure(project, published=WHOLE):
    """The reason, which holds however often the source is checked."""
    lines = [project.check() for _ in range(3)]
    assert {line["outcome"] for line in lines} == {"unavailable"}
    assert project.records() == published
    return lines[0]["reasons"][0]


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    "fault",
    [
        500,
        {"error": {"code": 17, "text": "Quota used up"}},
        {"data": [], "errors": ["Timed out"]},
        {"message": "Try again later"},
        {"rows": WHOLE[8:16]},
        {"data": [], "has_more": True},
        json.dumps({"data": WHOLE[8:16]})[:-40],
        shop.notice(),
    ],
    ids=["500", "error", "errors", "message", "other key", "empty", "cut", "html"],
)
def test_a_failed_page_publishes_no_part_of_the_list_even_at_first(project, way, fault):
    api = start_api(project, way)
    api.faults[8] = fault
    line = project.check()
    assert (line["outcome"], line["reasons"][0][:7]) == ("unavailable", "Page 2:")
    assert project.records() == []


@pytest.mark.parametrize("fault", [404, {"data": []}, {"data": WHOLE[:8]}])
def test_a_missing_empty_or_repeated_page_is_a_hole(project, api, fault):
    api.faults[8] = fault
    assert failure(project).startswith("Page ")
    api.faults.clear()
    assert (project.check()["outcome"], project.authors()) == ("ok", ["config"])


@pytest.mark.parametrize("count", [16, 15, 7])
def test_a_list_may_lose_pages(project, api, count):
    api.books = BOOKS[:count]
    assert project.check(times=2)["outcome"] == "ok"
    assert project.records() == WHOLE[:count]


@pytest.mark.parametrize("way", WAYS)
def test_max_pages_and_first_pages_hold(project, site, way):
    start_api(project, way, max_pages=2)
    assert "`max_pages`" in project.check()["reasons"][0]
    start_api(project, way, first_pages=2)
    assert (project.check()["outcome"], project.records()) == ("ok", WHOLE[:16])


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("body", [{"post_form": {"q": "a b"}}, {"post_json": {"q": "a b"}}])
def test_every_page_gets_the_body(project, site, way, body):
    start_api(project, way, **body, obey_robots=False)
    assert (project.check()["outcome"], project.records()) == ("ok", WHOLE)
    assert all(each.body.startswith((b"q=a+b", b'{"q": "a b"')) for each in site.requests)
    assert all(("?" in each.path) == (way in ("link", "header")) for each in site.requests[1:])


def test_a_parameter_of_the_address_stays_there_beside_a_body(project, site):
    start_api(project, "offset", url=site.url("/books?at=0&q=a%20b,c"), post_json=["new"])
    assert (project.check()["outcome"], project.records()) == ("ok", WHOLE)
    assert site.hits("/books?at=16&q=a%20b,c")[0].body == b'["new"]'


def test_a_graphql_cursor_goes_into_the_variables(project, site):
    def info(start):
        return {"pageInfo": {"hasNextPage": bool(start), "endCursor": cursor(start or 21)}}

    Api(site, info, "after")
    body = {"query": "{page}", "variables": {"first": 8}}
    paging = {"next": "$.pageInfo.endCursor", "cursor_param": "variables.after"}
    project.declare(**WRAPPER, **paging, post_json=body)
    assert (project.check()["outcome"], project.records()) == ("ok", WHOLE)
    last = json.loads(site.requests[-1].body)
    assert last == {"query": "{page}", "variables": {"first": 8, "after": "c+/=16"}}


def test_a_cursor_may_be_the_last_records_id(project, site):
    site.serve("/books", json.dumps({"data": WHOLE[:2]}))
    site.serve("/books?after=Winter%20Orchard", json.dumps({"data": WHOLE[2:3]}))
    site.serve("/books?after=A%20Map%20of%20Small%20Rivers", json.dumps({"data": []}))
    project.declare(**WRAPPER, next="$.data[-1].title", cursor_param="after")
    assert (project.check(times=2)["outcome"], project.records()) == ("ok", WHOLE[:3])


def test_a_cursor_may_stay_the_same_while_the_pages_move_on(project, site):
    pages = iter([WHOLE[8:16], WHOLE[16:], []])
    site.serve("/books", json.dumps({"data": WHOLE[:8], "id": "s"}))
    site.route("/books?s=s", lambda h: h.reply(json.dumps({"data": next(pages), "id": "s"})))
    project.declare(**WRAPPER, next="$.id", cursor_param="s")
    assert (project.check()["outcome"], project.records()) == ("ok", WHOLE)


@only("link")
def test_a_last_page_may_lead_to_itself_or_on_through_empty_pages(project, api):
    api.around = lambda start: {"next": link(start or 16)}
    assert (project.check()["outcome"], project.records()) == ("ok", WHOLE)
    api.around = lambda start: {"next": link(start or 24)}
    api.faults = {at: {"data": [], "next": link(at + 8)} for at in range(24, 800, 8)}
    assert (project.check()["outcome"], project.records()) == ("ok", WHOLE)


@pytest.mark.parametrize(
    ("at", "page", "cause"),
    [
        (16, {"data": WHOLE[16:], "next": link(8)}, "Page 3: It leads back to an earlier page"),
        (8, {"data": WHOLE[8:16], "next": link(8)}, "Page 3: It repeats page 2"),
        (8, {"data": [], "next": link(16)}, "Page 3: It has records, and the page before"),
        (0, {"data": [], "next": link(8)}, "Page 2: It has records, and the page before"),
        (8, {"data": WHOLE[8:16], "next": None, "hasMore": True}, "there are more records"),
        (8, {"data": WHOLE[8:16], "nextUrl": link(16)}, "`$.nextUrl` may lead on"),
        (0, {"data": WHOLE[:8], "next": "c8"}, "For a cursor, set `cursor_param`"),
        (0, {"data": WHOLE[:8], "next": {"href": link(8)}}, "which is no address"),
    ],
    ids=["loop", "stuck", "hole", "first empty", "more", "renamed", "cursor", "object"],
)
def test_a_broken_chain_of_links_publishes_nothing(project, at, page, cause):
    start_api(project, "link", allow_empty=True).faults[at] = page
    assert cause in failure(project, published=[])


@pytest.mark.parametrize("way", ["cursor", "offset"])
def test_a_parameter_that_the_api_ignores_is_named(project, way):
    api = start_api(project, way)
    api.parameter = "from"
    assert "Check `" in failure(project, published=[])


@pytest.mark.parametrize(("size", "harm"), [(5, "skipped"), (10, "read twice")])
def test_an_offset_must_step_by_the_size_of_a_page(project, size, harm):
    start_api(project, "offset").size = size
    assert f"{size} records and `page_step` is 8, so some would be {harm}" in failure(project, [])


def test_pages_that_count_from_zero_are_not_taken_to_count_from_one(project, site):
    Api(site, lambda start: {"page": 0}, "page")
    project.declare(**WRAPPER, page_param="page")
    assert 'has 0 for "page", and `page_start` is 1' in failure(project, published=[])


@pytest.mark.parametrize("size", [8, 5])
@pytest.mark.parametrize(
    ("api", "around", "selector"),
    [
        ("link", lambda at: {"paging": {"nextUrl": link(at), "last": link(16)}}, "nextUrl"),
        ("link", lambda at: {"next": None, "next_page": link(at)}, "next_page"),
        ("link", lambda at: {"links": [{"rel": "next", "href": link(at)}] * bool(at)}, "rel"),
        ("cursor", lambda at: {"meta": {"continuation": cursor(at)}}, "continuation"),
        ("cursor", lambda at: {"pageToken": cursor(at)} if at else {}, "pageToken"),
    ],
    indirect=["api"],
)
def test_a_renamed_next_key_is_repaired(project, api, around, selector, size):
    api.around, api.size, api.books = around, size, [*BOOKS, shop.MORE_BOOKS[-1]]
    assert (project.check()["outcome"], project.records()) == ("suspect", WHOLE)
    assert (project.check()["outcome"], project.records()) == ("repaired", shop.records(api.books))
    assert selector in project.run("wrappers", "show", "books").stdout
    api.books = BOOKS
    assert (project.check()["outcome"], project.records()) == ("ok", WHOLE)


@pytest.mark.parametrize("size", [8, 5])
@pytest.mark.parametrize(
    ("api", "around"),
    [
        ("link", lambda at: {"next_cursor": cursor(at)}),
        ("link", lambda at: {"has_more": bool(at)}),
        ("cursor", lambda at: {"vidare": f"x{at}"}),
        ("cursor", lambda at: {"next_token": f"{0:0{at or 1}}"}),
        ("header", lambda at: {"next": link(at)}),
    ],
    indirect=["api"],
    ids=["cursor for link", "flag", "any name", "not understood", "header to body"],
)
def test_a_way_on_that_cannot_be_repaired_publishes_no_shorter_list(project, api, around, size):
    api.around, api.size, api.headers = around, size, lambda at: {}
    failure(project)


@only("link", "cursor", "header")
def test_a_way_on_that_vanishes_publishes_no_shorter_list(project, api):
    api.around = api.headers = lambda at: {}
    assert {project.check()["outcome"] for _ in range(3)} <= {"suspect", "review", "unavailable"}
    assert project.records() == WHOLE


@pytest.mark.parametrize("way", ["link", "cursor"])
def test_a_rename_is_noticed_when_a_list_of_one_page_grows(project, way):
    api = start_api(project, way)
    api.books, given = BOOKS[:6], api.around
    project.check()
    api.around = lambda at: {"nextPage": given(at)["next"], "next_update": "soon"}
    assert project.check()["outcome"] == "ok"
    api.books = BOOKS
    assert (project.check()["outcome"], project.records()) == ("suspect", WHOLE[:6])
    assert (project.check()["outcome"], project.records()) == ("repaired", WHOLE)


@pytest.mark.parametrize("way", ["link", "header"])
def test_a_link_gets_no_credentials_elsewhere_and_cannot_lead_inside(
    project, site, other_site, monkeypatch, way
):
    away = other_site.serve("/books;v=2", json.dumps({"data": WHOLE[8:]}))
    api = start_api(project, way, headers={"X-Key": "k"}, post_json={"k": 1}, obey_robots=False)
    api.around, api.headers = lambda at: {"next": away}, lambda at: {"Link": f"<{away}>; rel=next"}
    assert (project.check()["outcome"], project.records()) == ("ok", WHOLE)
    assert [(each.headers["X-Key"], each.body) for each in other_site.requests] == [(None, b"")]

    class FirstIsPublic(Network):
        answers = iter([True])

        def is_public(self, address):
            return next(self.answers, False)

    monkeypatch.setattr("sentinel.fetch.fetcher.Network", FirstIsPublic)
    assert project.check()["reasons"][0].startswith("Page 2: A public page leads to 127.0.0.1")
    assert len(other_site.requests) == 1


def test_a_secret_that_an_error_echoes_is_not_shown_even_in_part(project, monkeypatch):
    monkeypatch.setenv("KEY", key := "k3y-" * 10)
    api = start_api(project, "link", headers={"X-Key": "${KEY}"})
    api.faults[8] = {"error": f"The key {key} is used up. " * 3}
    (reason,) = project.check()["reasons"]
    assert ("The key ${KEY} is" in reason, "k3y" in reason) == (True, False)


def test_an_html_list_may_have_a_link_header_or_a_numbered_parameter(project, site):
    site.serve("/books", shop.table(BOOKS[:8]), headers={"Link": "<?p=2>; rel=next"})
    site.serve("/books?p=2", shop.table(BOOKS[8:12]))
    for way in ({"link_header": True}, {"page_param": "p"}):
        project.declare(**way)
        assert (project.check()["outcome"], project.records()) == ("ok", WHOLE[:12])


def test_a_feed_is_paged_by_xpath_and_its_link_is_repaired(project, site):
    def stock(form):
        for at in (0, 8, 16):
            entries = "".join(f"<entry><title>{b[0]}</title></entry>" for b in BOOKS[at : at + 8])
            onward = form.format(link(at + 8)) * (at < 16)
            links = f"<link rel='self' href='/books'/>{onward}"
            site.serve(link(at) or "/books", f"<feed xmlns='urn:a'>{links}{entries}</feed>")

    wrapper = {"format": "xml", "item": "//entry", "fields": {"title": "title"}}
    project.declare(**wrapper, next="/feed/link[@rel='next']/@href")
    stock("<link rel='next' href='{}'/>")
    assert (project.check()["outcome"], len(project.records())) == ("ok", 21)
    stock("<nextPage>{}</nextPage>")
    assert (project.check(times=2)["outcome"], len(project.records())) == ("repaired", 21)


@pytest.mark.parametrize("selector", ["a.on", "$.next"])
def test_json_in_a_page_leads_on_by_a_link_or_by_its_data(project, site, selector):
    for at in (0, 8, 16):
        onward = link(at + 8) if at < 16 else None
        data = json.dumps({"data": WHOLE[at : at + 8], "next": onward})
        pager = f"<a class='on' href='{onward}'>On</a>" * bool(onward)
        site.serve(link(at) or "/books", shop.page(f"<script id='d'>{data}</script>{pager}"))
    project.declare(**WRAPPER | {"format": None}, json_in="#d", next=selector)
    assert (project.check(times=2)["outcome"], project.records()) == ("ok", WHOLE)


def test_a_table_is_paged_by_offset(project, site):
    for at in (0, 8, 16, 24):
        lines = "".join(f"{title};{author}\n" for title, author, _ in BOOKS[at : at + 8])
        site.serve(link(at) or "/books", f"Title;Author\n{lines}")
    project.declare(format="csv", item=None, fields={"title": "Title"}, **OFFSET)
    assert (project.check()["outcome"], len(project.records())) == ("ok", 21)


@only("link")
def test_the_next_key_and_the_records_keys_are_repaired_together(project, api):
    rows = [{"name": title, "author": author, "price": price} for title, author, price in BOOKS]
    for at in (0, 8, 16):
        api.faults[at] = {"items": rows[at : at + 8], "nextLink": link(at < 16 and at + 8) or None}
    assert (project.check(times=2)["outcome"], project.records()) == ("repaired", WHOLE)


def test_a_value_of_the_page_does_not_hide_a_repeat(project, site):
    fields = {**WRAPPER["fields"], "served": {"path": "$.served", "page": True}}
    api = start_api(project, "cursor", fields=fields)
    api.parameter, api.around = (
        "from",
        lambda at: {"next": cursor(at), "served": len(site.requests)},
    )
    assert project.check()["reasons"][0].startswith("Page 2: It repeats page 1")


def test_a_page_whose_rows_are_all_filtered_out_is_no_end(project):
    start_api(project, "offset", unless={"title": "Part Two"})
    assert (project.check()["outcome"], project.records()) == ("ok", WHOLE[:8] + WHOLE[16:])
