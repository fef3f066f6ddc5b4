import pytest

from sentinel.extract import Document
from sentinel.model import Page
from sentinel.pagination.next_link import (
    STRONG,
    LinkHints,
    find_link,
    leads_to,
    selectors_for,
)

URL = "https://shop.example/books?page={}"


def numbered(entry, current):
    def pager(page):
        return "".join((current if n == page else entry).format(n=n) for n in range(1, 6))

    return pager


def arrows(onward):
    def pager(page):
        return "<a href='?page=5'>5</a>" + onward.format(n=page + 1) + "<a href='/all'>All</a>"

    return pager


PAGERS = {
    "numbers": numbered("<a href='?page={n}'>{n}</a>", "<span class='current'>{n}</span>"),
    "bold number": numbered("<a href='?page={n}'>{n}</a>", "<b>{n}</b>"),
    "numbers in a list": numbered(
        "<li><a href='?page={n}'>{n}</a></li>", "<li class='active'><a href='#'>{n}</a></li>"
    ),
    "rel": arrows("<a rel='next' href='?page={n}'></a>"),
    "named parent": arrows("<span class='next'><a href='?page={n}'>»</a></span>"),
    "named icon": arrows("<a href='?page={n}'><i class='icon-next'></i></a>"),
    "aria-label": arrows("<a aria-label='Weiter' href='?page={n}'></a>"),
}


@pytest.mark.parametrize("pager", PAGERS)
def test_the_first_selector_for_a_next_link_holds_on_a_later_page(pager):
    def document(page):
        html = f"<a href='/'>Home</a><ul class='pager'>{PAGERS[pager](page)}</ul>"
        return Document(Page(html.encode(), URL.format(page)))

    link = find_link(document(1), LinkHints(), {URL.format(1)}, STRONG)
    best = selectors_for(document(1), link, {URL.format(1)})[0]
    assert leads_to(document(3), best, {URL.format(n) for n in (1, 2, 3)}) == {URL.format(4)}
