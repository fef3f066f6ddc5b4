from sentinel.model import Outcome
from tests.support import shop
from tests.support.pages import CARD, CARD_WRAPPER, Watched, cards, tools

EMPTY = "`sku` is empty in every record. Check its selector."


def test_a_field_that_has_never_had_a_value_is_named_until_it_has_one():
    source = Watched(CARD_WRAPPER)
    first = source.check(cards(tools(), CARD.replace("{sku}", "")))
    assert (first.outcome, first.reasons) == (Outcome.OK, (EMPTY,))
    assert source.check(cards(tools())).reasons == ()


def test_so_is_one_that_none_of_many_pages_has(project, site):
    urls = [site.serve(f"/{n}", shop.table(shop.BOOKS[n::2])) for n in range(2)]
    project.declare(url=None, urls=urls, fields=shop.FIELDS | {"sku": ".sku"})
    assert project.check()["reasons"] == [EMPTY]
