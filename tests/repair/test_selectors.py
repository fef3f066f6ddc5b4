"""A repair keeps what its author meant, and holds on the pages that follow."""

import pytest

from sentinel.model import Field
from sentinel.repair.inputs.page_index import PageIndex
from tests.support.pages import (
    CARD,
    CARD_WRAPPER,
    ROW,
    TABLE_WRAPPER,
    cards,
    each,
    only,
    site,
    table,
    tools,
)
from tests.support.searching import candidates, document, is_unsure, rows_on, sure_repair

OLD, NEW = tools(12, seed=1), tools(10, seed=2)
STATED = CARD.replace('"tool"', '"tool {state}"')
REDONE = '<li class="entry {state}"><a href="{url}">{name}</a><i>{sku}</i><b>{price}</b></li>'


def with_states(things, sold):
    return [t | {"state": "sold" if n in sold else "in-stock"} for n, t in enumerate(things)]


def unsold(things, sold):
    return only([thing for number, thing in enumerate(things) if number not in sold])


@pytest.mark.parametrize("item", ["article.tool:not(.sold)", "article.tool.in-stock"])
@pytest.mark.parametrize("sold_before", [(), (2, 5, 9)], ids=["none before", "some before"])
@pytest.mark.parametrize("sold_now", [(), (2, 5, 9)], ids=["none now", "some now"])
def test_a_filter_is_kept_even_while_it_leaves_nothing_out(item, sold_before, sold_now):
    old = cards(with_states(OLD, sold_before), STATED)
    new = cards(with_states(OLD, sold_now), REDONE)
    best = candidates(CARD_WRAPPER | {"item": item}, old, new)[0]
    assert best.records == unsold(OLD, sold_now)
    assert rows_on(cards(with_states(NEW, (0, 3)), REDONE), best) == unsold(NEW, (0, 3))


def test_a_filter_that_no_entry_passes_today_is_not_dropped():
    old, new = (cards(with_states(OLD, sold), STATED) for sold in ((2,), range(12)))
    assert is_unsure(CARD_WRAPPER | {"item": "article.tool.in-stock"}, old, new)


def test_a_filter_that_the_new_markup_cannot_express_goes_to_a_person():
    wrapper = CARD_WRAPPER | {"item": "article.tool:not(.sold)"}
    best = candidates(wrapper, cards(with_states(OLD, (2,)), STATED), table(OLD))[0]
    assert best.confidence <= 0.5
    assert any("left some entries out" in reason for reason in best.reasons)


def test_fields_stay_as_written_when_only_the_item_has_changed():
    page = cards(NEW, CARD.replace('article class="tool"', 'article class="product"'))
    wrapper = sure_repair(CARD_WRAPPER, cards(OLD), page).wrapper
    assert wrapper.item == "article.product"
    assert wrapper.fields == {
        "name": Field("h3"),
        "sku": Field(".code"),
        "price": Field(".cost"),
        "url": Field("h3 a", attr="href"),
    }


def tables(groups):
    return site("".join(f'<div><table class="day">{each(ROW, g)}</table></div>' for g in groups))


def test_a_table_with_one_row_today_is_not_taken_for_the_item():
    best = candidates(TABLE_WRAPPER, table(OLD), tables([thing] for thing in OLD))[0]
    assert best.records == only(OLD)
    assert rows_on(tables([NEW[:3], NEW[3:4], NEW[4:]]), best) == only(NEW)


def test_items_are_not_narrowed_by_a_position_that_holds_only_today():
    def page(groups):
        rows = "".join(f'<div class="shelf">{each(CARD, group)}</div>' for group in groups)
        advice = '<article class="tool"><h3>Ask us about sharpening</h3></article>'
        return site(f"<div>{rows}</div><div>{advice}</div>")

    best = candidates(TABLE_WRAPPER, table(OLD), page([thing] for thing in OLD))[0]
    assert rows_on(page([NEW[:2], NEW[2:]]), best) == only(NEW)


def test_a_badge_that_comes_later_does_not_shift_or_join_the_values():
    def page(things, badge):
        card = (
            '<div class="tool"><div><h3><a href="{url}">{name}</a></h3>{badge}</div>{badge}'
            "<p><b>Code</b> <i>{sku}</i></p><p><b>Price</b> <i>{price}</i></p></div>"
        )
        return cards([t | {"badge": badge * (n % 3 == 0)} for n, t in enumerate(things)], card)

    best = sure_repair(TABLE_WRAPPER, table(OLD), page(OLD, ""))
    assert rows_on(page(NEW, "<p><i>New</i></p>"), best) == only(NEW)


def is_furniture(name, entry):
    index = PageIndex(document(site(f'<ul class="{name}">{each(entry, OLD[:2])}</ul>')))
    return bool(index.margin[index.matches(f"main ul.{name} li")].all())


@pytest.mark.parametrize("name", ["commercial-listings", "shares", "relations", "cooking", "menu"])
def test_a_name_that_only_resembles_page_furniture_is_none(name):
    assert not is_furniture(name, "<li>{name} <b>{price}</b></li>")


@pytest.mark.parametrize("name", ["comments", "relatedPosts", "cookie_bar", "main-menu"])
def test_page_furniture_is_known_by_whole_words(name):
    assert is_furniture(name, '<li><a href="{url}">{name}</a></li>')


def test_another_list_is_not_shut_out_by_the_place_that_its_one_entry_has_today():
    def page(entry, wanted, last=""):
        gone = f"<section><h2>Sold</h2><ul>{each(entry, NEW[:1])}</ul></section>"
        return site(
            f"{gone}<section><h2>For sale</h2><ul>{each(entry, wanted)}{last}</ul></section>"
        )

    entry, advert = REDONE.replace(" {state}", ""), '<li class="promo">Join our club</li>'
    wrapper = CARD_WRAPPER | {"item": "section:nth-of-type(2) article.tool"}
    best = candidates(wrapper, page(CARD, OLD), page(entry, OLD, advert))[0]
    assert rows_on(page(entry, OLD), best) == only(OLD)


def test_the_value_before_an_optional_field_is_not_taken_for_its_label():
    things = [thing | {"note": "<p>Gift wrap</p>" * (n == 3)} for n, thing in enumerate(OLD)]
    old = (
        '<article class="tool"><h3>{name}</h3><p>{town}</p><div class="more">{note}</div></article>'
    )
    new = "<li><h4>{name}</h4><p>{price}</p><p>{town}</p>{note}</li>"
    wrapper = {"item": "article.tool", "fields": {"name": "h3", "note": ".more"}}
    best = candidates(wrapper, cards(things, old), cards(things, new))[0]
    later = [thing | {"note": "<p>Gift wrap</p>"} for thing in NEW]
    assert {row["note"] for row in rows_on(cards(later, new), best)} == {"Gift wrap"}
