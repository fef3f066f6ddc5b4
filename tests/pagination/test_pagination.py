from collections import Counter

import pytest

from tests.support import shop

BOOKS = [
    (f"{title}{part}", author, price)
    for part in ("", ", Part Two", ", Part Three")
    for title, author, price in shop.BOOKS
][:21]
LINK = "<div class='pager'><a href='/books'>First</a> <a class='next' href='{}'>Next</a></div>"


def path_of(number):
    return "/books" if number == 1 else f"/books?page={number}"


def stock(site, books=BOOKS, layout=shop.table, link=LINK):
    """Eight to a page, with nothing after the last."""
    site.routes.clear()
    for number, start in enumerate(range(0, len(books), 8), 1):
        onward = link.format(path_of(number + 1), number) if start + 8 < len(books) else ""
        page = layout(books[start : start + 8]).replace("</main>", f"{onward}</main>")
        site.serve(path_of(number), page)


@pytest.fixture(params=["next", "page_url"])
def paged(request, project, site):
    """A source of three pages, checked once."""
    ways = {"next": "a.next", "page_url": site.url("/books?page={page}")}
    project.way = {request.param: ways[request.param]}
    project.declare(**project.way)
    stock(site)
    assert project.check()["outcome"] == "ok"
    return project


linked = pytest.mark.parametrize("paged", ["next"], indirect=True)


@linked
def test_the_walk_parses_each_page_once_and_the_decision_once_more(paged, site, parsed):
    stock(site, BOOKS[1:])
    assert paged.check()["outcome"] == "ok"
    # The one is the good page.
    assert sorted(Counter(parsed).values()) == [1, 2, 2, 2]


def test_the_pages_are_one_list(paged):
    assert paged.records() == shop.records(BOOKS)


@pytest.mark.parametrize("number", [2, 3])
@pytest.mark.parametrize(
    "reply",
    [
        {"status": 500},
        {"status": 404},
        {"status": 429},
        {"body": shop.notice()},
        {"body": shop.table([])},
        {"body": shop.table(BOOKS[:8])},
        {"status": 302, "headers": {"Location": "/books"}},
        {"body": shop.table(BOOKS[8:16]), "headers": {"Content-Length": 9999}},
    ],
    ids=["500", "404", "429", "notice", "empty", "repeat", "redirect", "cut"],
)
def test_a_failed_page_publishes_no_part_of_the_list(paged, site, number, reply):
    site.serve(path_of(number), **reply)
    for _ in range(3):
        line = paged.check()
        assert line["outcome"] == "unavailable"
        assert line["reasons"][0].startswith(f"Page {number}: ")
    assert paged.records() == shop.records(BOOKS)
    stock(site)
    assert (paged.check()["outcome"], paged.authors()) == ("ok", ["config"])


@pytest.mark.parametrize(
    "reply", [{"status": 404}, {"status": 500}, {"body": shop.page("<p>Vi är strax tillbaka.</p>")}]
)
@pytest.mark.parametrize("way", ["next", "page_url"])
def test_a_failed_page_spoils_the_first_check_too(project, site, way, reply):
    project.declare(**{way: "a.next" if way == "next" else site.url("/books?page={page}")})
    stock(site)
    site.serve(path_of(3), **reply)
    assert (project.check()["outcome"], project.records()) == ("unavailable", [])


def test_a_change_on_a_later_page_is_seen_though_the_first_is_unchanged(paged, site):
    first = site.routes["/books"]
    stock(site, books := [*BOOKS, shop.MORE_BOOKS[-1]])
    site.route("/books", lambda h: h.reply(status=304) if h.headers["If-None-Match"] else first(h))
    assert paged.check()["outcome"] == "ok"
    assert paged.records() == shop.records(books)


@pytest.mark.parametrize("count", [16, 15])
def test_a_list_may_lose_its_last_page(paged, site, count):
    stock(site, BOOKS[:count])
    assert paged.check(times=3)["outcome"] == "ok"
    assert paged.records() == shop.records(BOOKS[:count])


def test_one_page_in_another_layout_is_never_dropped(paged, site):
    site.serve(path_of(3), shop.cards(BOOKS[16:]))
    for _ in range(4):
        paged.check()
        assert paged.records() == shop.records(BOOKS)


@linked
def test_a_last_page_may_link_on_to_an_empty_one(paged, site):
    site.serve(path_of(3), shop.table(BOOKS[16:]) + LINK.format(path_of(4)))
    site.serve(path_of(4), shop.table([]) + LINK.format(path_of(5)))
    assert (paged.check()["outcome"], paged.records()) == ("ok", shop.records(BOOKS))


def test_a_redesign_of_the_items_is_repaired_on_every_page(paged, site):
    stock(site, layout=shop.cards)
    assert paged.check(times=2)["outcome"] == "repaired"
    assert paged.records() == shop.records(BOOKS)


@linked
@pytest.mark.parametrize("layout", [shop.table, shop.cards])
@pytest.mark.parametrize(
    "link",
    [
        "<nav class='pages'><a class='forward' href='{}'>Next</a></nav>",
        "<nav><a rel='next' href='{}'><svg></svg></a></nav>",
        "<p id='p'><a class='next' href='/books?page=3'>Last</a><a class='on' href='{}'>Next</a>",
    ],
    ids=["renamed", "icon", "old selector hits Last"],
)
def test_a_next_link_that_a_redesign_broke_is_repaired(paged, site, link, layout):
    books = [*BOOKS, shop.MORE_BOOKS[-1]]
    stock(site, books, layout, link)
    assert paged.check()["outcome"] == "suspect"
    assert paged.records() == shop.records(BOOKS)
    assert paged.check()["outcome"] == "repaired"
    assert paged.records() == shop.records(books)
    assert 'next = "a.next"' not in paged.run("wrappers", "show", "books").stdout
    stock(site, BOOKS, layout, link)
    assert (paged.check()["outcome"], paged.records()) == ("ok", shop.records(BOOKS))


@linked
def test_a_next_link_that_became_a_button_is_a_break(paged, site):
    stock(site, link="<button data-to='{}'>Load more</button>")
    assert {paged.check()["outcome"] for _ in range(4)} <= {"suspect", "review"}
    assert paged.records() == shop.records(BOOKS)


def test_pages_that_lead_in_a_circle_are_read_once(project, site):
    project.declare(next="a.next")
    stock(site)
    site.serve(path_of(3), shop.table(BOOKS[16:]) + LINK.format(path_of(2)))
    assert project.check()["outcome"] == "ok"
    assert (project.records(), len(site.hits(path_of(2)))) == (shop.records(BOOKS), 1)


def test_a_site_that_repeats_its_last_page_has_ended(project, site):
    project.declare(page_url=site.url("/books?page={page}"))
    stock(site)
    site.routes[path_of(4)] = site.routes[path_of(3)]
    assert (project.check()["outcome"], project.records()) == ("ok", shop.records(BOOKS))


@pytest.mark.parametrize(
    "limit", [{"max_pages": 2}, {"max_records": 20}, {"max_size": 2 * len(shop.table())}]
)
def test_the_limits_are_for_all_pages_together(paged, limit):
    paged.declare(**paged.way, **limit)
    line = paged.check()
    assert line["outcome"] == "unavailable"
    assert f"`{next(iter(limit))}`" in line["reasons"][0]
    assert paged.records() == shop.records(BOOKS)


def test_a_list_may_be_exactly_as_long_as_the_limit(paged):
    paged.declare(**paged.way, max_pages=3, max_records=len(BOOKS))
    assert paged.check()["outcome"] == "ok"


def test_first_pages_keeps_the_start_on_purpose(paged, site):
    paged.declare(**paged.way, first_pages=2)
    site.requests.clear()
    assert (paged.check()["outcome"], paged.records()) == ("ok", shop.records(BOOKS[:16]))
    assert not site.hits(path_of(3))


def test_offsets_are_posted_with_the_form(project, site):
    offsets = {"page_url": site.url("/books?from={page}"), "page_start": 0, "page_step": 8}
    project.declare(**offsets, post_form={"shelf": "new"})
    site.serve("/books", shop.table(BOOKS[:8]))
    for start in (8, 16, 24):
        site.serve(f"/books?from={start}", shop.table(BOOKS[start : start + 8]))
    assert (project.check()["outcome"], project.records()) == ("ok", shop.records(BOOKS))
    assert site.hits("/books?from=16")[0].body == b"shelf=new"


def test_links_resolve_against_each_pages_final_address(project, site, other_site):
    project.declare(item="li", fields={"link": "a::attr(href)"}, next=".on", headers={"X-Key": "k"})
    site.redirect("/books", "/a/")
    site.serve("/a/", "<li><a href='tea'>Tea</a></li><a class='on' href='more'>More</a>")
    site.redirect("/a/more", other_site.serve("/b/", "<li><a href='cups'>Cups</a></li>"))
    project.check()
    assert project.records() == [{"link": site.url("/a/tea")}, {"link": other_site.url("/b/cups")}]
    assert other_site.hits("/b/")[0].headers["X-Key"] is None


def test_a_wrapper_learned_from_the_first_page_reads_them_all(project, site):
    project.declare(item=None, fields=None, examples=shop.records(BOOKS[:2]), next="a.next")
    stock(site)
    assert project.check(times=3)["outcome"] == "ok"
    assert project.records() == shop.records(BOOKS)


@linked
def test_a_hostile_later_page_is_refused(paged, site):
    site.serve(path_of(2), "<div>" * 100_000)
    assert paged.check()["reasons"][0].startswith("Page 2: The page's elements are nested")


@linked
def test_a_button_in_place_of_a_later_next_link_publishes_no_part_of_the_list(paged, site):
    page = shop.table(BOOKS[8:16]).replace("</main>", "<button>Next</button></main>")
    site.serve(path_of(2), page)
    check = paged.check()
    assert "by a button that needs a script" in check["reasons"][0]
    assert paged.records() == shop.records(BOOKS)
