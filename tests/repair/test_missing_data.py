"""A field or a list that has left the page is not replaced by what stood beside it."""

import pytest

from tests.support.pages import CARD, CARD_WRAPPER, cards, each, only, site, table, tools
from tests.support.searching import candidates, is_unsure, rows_on, sure_repair


def with_postage(things):
    others = tools(len(things), seed=9)
    return [t | {"postage": o["price"]} for t, o in zip(things, others, strict=True)]


OLD, NEW = with_postage(tools(12, seed=1)), with_postage(tools(10, seed=2))
either_content = pytest.mark.parametrize("things", [OLD, NEW], ids=["same content", "new content"])
WRAPPER = {"item": "tbody tr", "fields": {"name": "td:nth-child(1)", "price": "td:nth-child(2)"}}
BOTH = table(
    OLD, "<tr><td>{name}</td><td>{price}</td><td>{postage}</td></tr>", ("Tool", "Price", "Postage")
)


def without_price(things):
    return tuple({"name": thing["name"], "price": None} for thing in things)


@either_content
def test_a_neighbour_that_moves_into_a_lost_column_is_not_the_field(things):
    page = table(things, "<tr><td>{name}</td><td>{postage}</td></tr>", ("Tool", "Postage"))
    best = candidates(WRAPPER, BOTH, page)[0]
    assert best.records == rows_on(page, best) == without_price(things)
    assert "`price` was not found." in best.reasons
    assert is_unsure(WRAPPER, BOTH, page)


def test_a_neighbour_without_a_label_is_known_by_its_old_values():
    page = cards(OLD, "<article><h3>{name}</h3><b>{postage}</b></article>")
    assert candidates(WRAPPER, BOTH, page)[0].records == without_price(OLD)


def test_a_new_column_in_which_known_records_have_other_dates_goes_to_a_person():
    wrapper = {"item": "tbody tr", "fields": {"name": "td", "listed": "td:nth-child(2)"}}
    old = table(OLD, "<tr><td>{name}</td><td>{day}</td></tr>", ("Tool", "Listed"))
    row = "<tr><td>{name}</td><td>{day:%Y-04-%d}</td></tr>"
    page = table(OLD, row, ("Tool", "Offer ends"))
    assert is_unsure(wrapper, old, page)
    assert None in (offer.records[0]["listed"] for offer in candidates(wrapper, old, page)[:2])


def test_nothing_useless_is_offered_beside_a_lost_field():
    page = cards(OLD, CARD.replace('<p class="cost">{price}</p>', ""))
    best, *others = candidates(CARD_WRAPPER, cards(OLD), page)
    assert best.records == tuple(row | {"price": None} for row in only(OLD))
    assert all(other.confidence >= 0.01 for other in others)


def shelves(in_stock, sold, card=CARD):
    sections = (("in", "In stock", in_stock), ("out", "Sold", sold))
    return site(
        "".join(
            f'<div id="{n}"><h2>{h}</h2>{each(card, things)}</div>' for n, h, things in sections
        )
    )


IN_STOCK = CARD_WRAPPER | {"item": "#in article"}
TILE = '<section><a href="{url}">{name}</a><i>{sku}</i><b>{price}</b></section>'


@pytest.mark.parametrize("card", [CARD, TILE], ids=["same markup", "new markup"])
def test_an_emptied_list_is_not_replaced_by_the_one_under_the_next_heading(card):
    assert is_unsure(IN_STOCK, shelves(OLD, NEW), shelves([], [*OLD[:6], *NEW], card))


def test_a_redesigned_list_stops_where_its_section_does():
    page = shelves(OLD[2:], [*OLD[:2], *NEW], TILE)
    assert sure_repair(IN_STOCK, shelves(OLD, NEW), page).records == only(OLD[2:])
