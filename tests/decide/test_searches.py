"""Which checks pay for a search."""

from datetime import timedelta

from sentinel.decide import SearchNeeded, decide
from sentinel.model import Outcome
from tests.support.pages import CARD, ROW, Watched, cards, only, site, snapshot, table, tools

NO_PRICE = CARD.replace('<p class="cost">{price}</p>', "")
ERROR = "<title>502 Bad Gateway</title><h1>502 Bad Gateway</h1>"


class Counted(Watched):
    searches = 0

    def check(self, page, after=timedelta(minutes=1)):
        try:
            decide(self.state, snapshot(page), self.now + after, may_search=False)
        except SearchNeeded:
            self.searches += 1
        return super().check(page, after)


def in_review():
    source = Counted(good=table(tools()))
    assert source.settle(cards(tools(), NO_PRICE)).outcome is Outcome.REVIEW
    assert source.searches == 1
    return source


def test_a_second_look_at_the_same_bytes_repairs_without_a_second_search():
    source = Counted(good=table(tools()))
    decision = source.settle(cards(tools()))
    assert (decision.outcome, decision.records) == (Outcome.REPAIRED, only(tools()))
    assert source.searches == 1


def test_a_second_look_at_other_bytes_confirms_by_a_search_of_its_own():
    source = Counted(good=table(tools()))
    source.check(cards(tools()))
    assert source.check(cards(tools(13))).outcome is Outcome.REPAIRED
    assert source.searches == 2


def test_a_review_shows_the_latest_records_and_does_not_search_the_same_layout_again():
    source = in_review()
    for count in (13, 14, 11):
        decision = source.check(cards(tools(count), NO_PRICE))
        assert decision.outcome is Outcome.REVIEW
        assert len(decision.candidates[0].records) == count
    assert source.searches == 1


def test_a_review_searches_again_when_the_layout_changes():
    source = in_review()
    assert source.settle(cards(tools())).outcome is Outcome.REPAIRED
    assert source.searches == 2


def test_a_column_that_comes_back_is_a_change_of_layout():
    source = Counted(good=table(tools()))
    narrow = table(tools(), ROW.replace("<td>{price}</td>", ""), name="new")
    assert source.settle(narrow).outcome is Outcome.REVIEW
    assert source.settle(table(tools(), name="new")).outcome is Outcome.REPAIRED


def test_a_review_searches_again_after_a_day():
    source = in_review()
    source.check(cards(tools(), NO_PRICE), after=timedelta(days=1))
    source.check(cards(tools(13), NO_PRICE))
    assert source.searches == 2


def test_the_old_wrapper_is_still_tried_during_a_review():
    source = in_review()
    assert source.check(table(tools())).outcome is Outcome.OK
    assert source.searches == 1


def test_examples_that_are_not_on_the_page_are_searched_for_once():
    source = Counted(None, examples=({"name": "Quartz metronome"}, {"name": "Violin rosin"}))
    first = source.settle(table(tools()))
    assert source.check(table(tools(13))).reasons == first.reasons
    assert (first.outcome, source.searches) == (Outcome.REVIEW, 1)


def test_a_bare_error_page_is_not_searched():
    source = Counted(good=table(tools(30)))
    assert source.check(ERROR).outcome is Outcome.UNAVAILABLE
    assert source.searches == 0


def test_a_short_page_with_a_known_record_is_searched_whatever_it_says():
    source = Counted(good=table(tools(30)))
    source.check(ERROR + CARD.format(**tools()[0]))
    assert source.searches == 1


def test_a_lasting_outage_inside_the_frame_is_searched_once():
    source = Counted(good=table(tools()))
    for minute in range(3):
        page = site(f"<p>We are down for maintenance, since 10:0{minute}.</p>")
        assert source.check(page).outcome is Outcome.UNAVAILABLE
    assert source.searches == 1


def test_a_doubt_that_was_settled_stays_settled_until_the_values_change_again():
    def page(seed, code):
        rows = table(tools(seed=seed), ROW.replace("{sku}", code))
        return rows.replace("<th>Tool</th><th>Code</th><th>Price</th>", "")

    source = Counted(good=page(1, "{sku}"))
    for _ in range(5):
        source.check(page(1, "{sku}"))
    for seed in (2, 3, 4):
        assert source.check(page(seed, "{sku}/{sku}")).outcome is Outcome.OK
    assert source.searches == 1
    source.check(page(5, "{sku}/{sku}/{sku}/{sku}/{sku}"))
    assert source.searches == 2
