"""A struck-out or former price is not the price."""

import pytest

from tests.support.pages import cards, only, site, tools
from tests.support.searching import candidates, is_unsure, rows_on

OLD = tools(12, seed=1)
WRAPPER = {"item": "article", "fields": {"name": "h3", "price": ".cost"}}
CARD = "<article><h3>{name}</h3><p>{shown}</p></article>"
USUAL = '<span class="cost">{price}</span>'
SALES = {
    "del and ins": '<del><span class="cost">{was}</span></del> <ins>{price}</ins>',
    "s after": '<strong>{price}</strong> <s class="cost">{was}</s>',
    "style": '<span class="cost" style="text-decoration: line-through">{was}</span> <b>{price}</b>',
    "class": '<span class="cost price-was">{was}</span> <span class="cost">{price}</span>',
    "utility class": '<span class="cost line-through">{was}</span> <em>{price}</em>',
}


def on_sale(form, numbers, usual=USUAL):
    """The page, and its things with the prices that hold."""
    things = [
        thing | {"was": thing["price"], "price": f"${float(thing['price'][1:]) * 0.8:.2f}"}
        if number in numbers
        else thing
        for number, thing in enumerate(OLD)
    ]
    shown = [t | {"shown": (form if "was" in t else usual).format(**t)} for t in things]
    return cards(shown, CARD), only(things, "name", "price")


GOOD, _ = on_sale("", ())


@pytest.mark.parametrize("numbers", [(1, 4, 5), range(12)], ids=["some", "all"])
@pytest.mark.parametrize("form", SALES)
def test_the_price_that_holds_is_read_during_a_sale_and_after_it(form, numbers):
    page, right = on_sale(SALES[form], numbers)
    best = candidates(WRAPPER, GOOD, page)[0]
    assert best.records == right
    for later in ((0, 7), ()):
        page, right = on_sale(SALES[form], later)
        assert rows_on(page, best) == right


def test_a_price_that_is_bare_text_outside_a_sale_is_read_too():
    wrapper = {"item": "article", "fields": {"name": "h3", "price": "p"}}
    page, right = on_sale("<s>{was}</s> <em>{price}</em>", (1, 4, 5), usual="{price}")
    assert candidates(wrapper, on_sale("", (), "{price}")[0], page)[0].records == right


@pytest.mark.parametrize("form", SALES)
def test_a_product_page_gives_the_price_that_holds(form):
    def product(shown):
        return site(f"<p>Price: {shown}</p><p>Made in Elgin</p>", "Harlow block plane")

    wrapper = {"item": "html", "fields": {"name": "h1", "price": ".cost"}}
    page = product(SALES[form].format(was="$45.00", price="$36.00"))
    best = candidates(wrapper, product(USUAL.format(price="$45.00")), page)[0]
    assert best.records == ({"name": "Harlow block plane", "price": "$36.00"},)


def test_a_wrapper_that_was_written_for_the_former_price_keeps_it():
    wrapper = {"item": "article", "fields": {"name": "h3", "was": "del"}}
    old, _ = on_sale("<del>{was}</del> <ins>{price}</ins>", range(12))
    new, _ = on_sale("<b>{price}</b> <s>{was}</s>", range(12))
    best = candidates(wrapper, old, new)[0]
    assert [record["was"] for record in best.records] == [thing["price"] for thing in OLD]


def test_a_price_that_only_its_wording_calls_former_is_not_the_price():
    page, right = on_sale('Was <span class="cost">{was}</span>, now <b>{price}</b>', range(12))
    assert candidates(WRAPPER, GOOD, page)[0].records == right


@pytest.mark.parametrize("numbers", [(1, 4, 5), range(12)], ids=["some", "all"])
def test_a_new_lower_price_with_no_sign_of_which_holds_goes_to_a_person(numbers):
    page, _ = on_sale('<span class="cost">{was}</span> ennen <b>{price}</b>', numbers)
    assert is_unsure(WRAPPER, GOOD, page)


def test_a_struck_out_name_is_still_the_name():
    things = [t | {"shown": USUAL.format(**t)} for t in OLD]
    page = cards(things, CARD.replace("h3", "h4")).replace(
        OLD[2]["name"], f"<s>{OLD[2]['name']}</s>"
    )
    assert candidates(WRAPPER, GOOD, page)[0].records == only(OLD, "name", "price")
