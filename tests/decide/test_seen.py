"""What counts as the records that were seen, or plainly their successors."""

import pytest

from sentinel.decide import PAGE_CHANGED, commit
from sentinel.decide.pointing import OTHER_ITEMS, point_at
from sentinel.extract import parse_wrapper
from sentinel.model import Outcome
from tests.support import shop
from tests.support.pages import CARD, CARD_WRAPPER, Watched, cards, only, snapshot, table, tools

SEEN = tools(40)
FIX = parse_wrapper(CARD_WRAPPER)
STRUCK = CARD.replace("{price}</p>", "<del>{price}</del></p><b>$1.00</b>")


def priced(things, factor):
    return [each | {"price": f"${float(each['price'][1:]) * factor:.2f}"} for each in things]


def answer(page, source=None):
    state = (source or Watched(good=table(SEEN))).state
    return commit(state, FIX, snapshot(page), snapshot(cards(SEEN)))


@pytest.mark.parametrize(
    "things",
    [SEEN, SEEN[::-1], [*tools(4, 2), *SEEN[:-4]], [*priced(SEEN[:3], 2), *SEEN[3:]]],
    ids=["the same", "another order", "a few have come and gone", "a few new prices"],
)
def test_successors_are_published(things):
    assert answer(cards(things) + "<p>Seen by 7 people</p>").records == only(things)


@pytest.mark.parametrize(
    ("page", "why"),
    [
        (cards(SEEN[:3]), "went from 40 to 3"),
        (cards([*SEEN, *tools(40, 2)]), "went from 40 to 80"),
        (cards(tools(40, 2)), "were not on the page that was shown"),
        (cards(priced(SEEN, 1.25)), "`price` has changed in 40"),
        (cards(SEEN, STRUCK), "struck out"),
        (cards(SEEN, CARD.replace("{sku}", "")), "`sku` is empty"),
        (table(SEEN), "matches nothing"),
    ],
    ids=["fewer", "more", "others", "other prices", "struck out", "a lost field", "none"],
)
def test_other_records_are_refused(page, why):
    refused = answer(page)
    assert (refused.outcome, refused.reasons[0]) == (Outcome.REVIEW, PAGE_CHANGED)
    assert why in " ".join(refused.reasons)


def test_what_changes_at_every_check_of_the_source_may_go_on_changing():
    source = Watched(good=table(SEEN))
    for factor in (1.1, 1.2, 1.0):
        assert source.check(table(priced(SEEN, factor))).outcome is Outcome.OK
    assert answer(cards(priced(SEEN, 1.2)), source).outcome is Outcome.REPAIRED
    assert answer(cards(priced(SEEN, 2)), source).outcome is Outcome.REVIEW


@pytest.mark.parametrize("word", ["Sold out", ""])
@pytest.mark.parametrize("odd", [0, 1])
def test_a_page_that_is_unlike_the_others_stays_fine_once_it_was_accepted(word, odd):
    pages = [tools(8, 1), tools(6, 2)]
    source = Watched(CARD_WRAPPER, snapshot(*map(cards, pages)))
    pages[odd] = [each | {"price": word} for each in pages[odd]]
    seen = snapshot(*map(cards, pages))
    source.settle(seen)
    source.apply(commit(source.state, source.state.wrapper, seen), seen)
    assert [source.check(seen).outcome for _ in range(2)] == [Outcome.OK] * 2
    pages[1] = [each | {"name": each["url"]} for each in pages[1]]
    assert not source.check(snapshot(*map(cards, pages))).outcome.publishes


TWO_PRICES = shop.page(
    "".join(
        f"<div class='book'><h3>{title}</h3><p class='by'>{author}</p><i>{author.upper()} Ltd</i>"
        f"<b>{price}</b> <u>$3{price[1:]}</u></div>"
        for title, author, price in shop.BOOKS
    )
    + "<ul><li><q>Oak</q> <s>Anon</s> <tt>$1.00</tt><li><q>Elm</q> <s>Nemo</s> <tt>$2.00</tt>"
    "<li><q>Ash</q> <s>Ohne</s> <tt>$3.00</tt></ul>"
)


def picked(pointers, **fields):
    state = Watched(shop.TABLE_WRAPPER, shop.table()).state
    base = parse_wrapper({"item": ".book", "fields": {"title": "h3", "author": ".by", **fields}})
    return point_at(state, snapshot(TWO_PRICES), pointers, base)[0], base


@pytest.mark.parametrize("more", [{}, {"note": "h3"}], ids=["the same fields", "one more"])
def test_a_pick_keeps_the_other_fields_of_the_wrapper_it_starts_from(more):
    best, base = picked({"author": "BEN MARSH Ltd"}, price="u", **more)
    assert [each["author"] for each in best.records] == [f"{b[1].upper()} Ltd" for b in shop.BOOKS]
    assert best.wrapper.item == base.item
    assert best.wrapper.fields | {"author": None} == base.fields | {"author": None}


def test_a_pick_outside_those_items_says_that_it_starts_anew():
    best, _ = picked({"title": "Elm"}, price="u")
    assert ([each["title"] for each in best.records], best.reasons[0]) == (
        ["Oak", "Elm", "Ash"],
        OTHER_ITEMS,
    )
