"""A field keeps its meaning: its label, its unit, its scale, and being the price that holds."""

from dataclasses import replace

import pytest

from sentinel.decide import commit
from sentinel.model import Outcome
from tests.support.pages import (
    CARD,
    CARD_WRAPPER,
    Watched,
    cards,
    each,
    only,
    site,
    snapshot,
    table,
    tools,
)

OLD = tools(12, seed=1)
CODES = ["NOK", "SEK", "DKK", "PLN", "CZK", "HUF", "RON", "ISK"]
RATES = {
    "item": "tbody tr",
    "fields": {"code": "td:nth-child(1)", "bid": "td:nth-child(2)", "ask": "td:nth-child(3)"},
}
PRICED = {
    "item": "article.tool",
    "fields": {"name": "h3", "price": {"css": ".cost", "type": "price"}},
}


def rates(day):
    middles = {code: 2 + n + day / 100 for n, code in enumerate(CODES)}
    return [
        {"code": code, "bid": f"{mid - 0.1:.4f}", "ask": f"{mid + 0.1:.4f}", "mid": f"{mid:.4f}"}
        for code, mid in middles.items()
    ]


def board(day, *columns, headers=None):
    row = "<tr>" + "".join(f"<td>{{{name}}}</td>" for name in ("code", *columns)) + "</tr>"
    return table(
        rates(day), row, ("Code", *map(str.title, columns)) if headers is None else headers
    )


def priced(things, write):
    return cards([{**thing, "price": write(thing["price"][1:])} for thing in things])


def test_columns_that_change_places_are_followed_there_and_back():
    source = Watched(RATES, board(0, "bid", "ask"))
    repair = source.settle(board(1, "ask", "bid"))
    assert repair.reasons[0] == '`bid` is now under "Ask", and "Bid" is elsewhere.'
    assert repair.records == only(rates(1), "code", "bid", "ask")
    back = source.check(board(2, "bid", "ask"))
    assert (back.outcome, back.records) == (Outcome.OK, only(rates(2), "code", "bid", "ask"))


def test_columns_of_a_grid_are_followed_by_the_row_above_it():
    def grid(day, *columns):
        head = "".join(f"<b>{name.title()}</b>" for name in ("code", *columns))
        row = "".join(f"<span>{{{name}}}</span>" for name in ("code", *columns))
        return site(
            f'<div class="top">{head}</div>' + each(f'<div class="line">{row}</div>', rates(day))
        )

    fields = {name: css.replace("td", "span") for name, css in RATES["fields"].items()}
    source = Watched({"item": ".line", "fields": fields}, grid(0, "bid", "ask"))
    assert source.settle(grid(1, "ask", "bid")).records == only(rates(1), "code", "bid", "ask")


def test_columns_without_headers_that_change_places_are_held():
    source = Watched(RATES, board(0, "bid", "ask", headers=()))
    decision = source.check(board(1, "ask", "bid", headers=()))
    assert "have changed places" in decision.reasons[0]


def test_another_column_in_a_fields_place_needs_a_person_whose_answer_ends_the_alarm():
    source, page = Watched(RATES, board(0, "bid", "ask")), board(1, "bid", "mid")
    decision = source.settle(page)
    assert decision.outcome is Outcome.REVIEW
    assert '`ask` is now labelled "Mid" where it had "Ask"' in decision.reasons[0]
    source.apply(commit(source.state, source.state.wrapper, snapshot(page)), snapshot(page))
    assert source.check(board(2, "bid", "mid")).outcome is Outcome.OK


@pytest.mark.parametrize(
    ("day", "before", "after"),
    [(0, "Ask", "Offer"), (1, "Ask", "Ask price"), (1, "Ask on 3 May", "Ask on 4 June")],
    ids=["the values confirm it", "a word is added", "its date moves on"],
)
def test_a_header_may_be_reworded(day, before, after):
    source = Watched(RATES, board(0, "bid", "ask", headers=("Code", "Bid", before)))
    assert (
        source.check(board(day, "bid", "ask", headers=("Code", "Bid", after))).outcome is Outcome.OK
    )


def test_values_that_change_columns_under_the_same_headers_are_news():
    def legs(first, second):
        things = [{**t, "from": t[first], "to": t[second]} for t in OLD]
        return table(things, "<tr><td>{from}</td><td>{to}</td></tr>", ("From", "To"))

    wrapper = {"item": "tbody tr", "fields": {"from": "td:nth-child(1)", "to": "td:nth-child(2)"}}
    decision = Watched(wrapper, legs("name", "town")).check(legs("town", "name"))
    assert decision.outcome is Outcome.OK
    assert decision.records[0] == {"from": OLD[0]["town"], "to": OLD[0]["name"]}


@pytest.mark.parametrize(
    "sale",
    [
        '<del><p class="cost">{price}</p></del><ins><p class="cost">$5.00</p></ins>',
        '<p class="cost was">{price}</p><b>$5.00</b>',
        '<p class="cost" style="text-decoration: line-through">{price}</p><b>$5.00</b>',
        '<p class="cost">{price}</p><p class="sale-price">$5.00</p>',
    ],
)
def test_the_old_price_of_one_record_on_sale_is_never_published(sale):
    on_sale = CARD.replace('<p class="cost">{price}</p>', sale)
    page = cards(OLD).replace(CARD.format(**OLD[7]), on_sale.format(**OLD[7]))
    decision = Watched(CARD_WRAPPER, cards(OLD)).settle(page)
    assert decision.records in ((), only([*OLD[:7], {**OLD[7], "price": "$5.00"}, *OLD[8:]]))


def test_a_selector_that_asks_for_the_old_price_gets_it():
    wrapper = {"item": "article.tool", "fields": {"name": "h3", "before": "del"}}
    page = cards(OLD, CARD.replace("{sku}", "{sku} <del>$300.00</del>"))
    assert Watched(wrapper, cards(OLD)).check(page).records[0]["before"] == "$300.00"


@pytest.mark.parametrize(
    ("write", "reason"),
    [
        ("€{}".format, "another currency or unit"),
        ("{} Kč".format, "another currency or unit"),
        (lambda text: "$" + text.replace(".", ""), "another scale"),
        (lambda text: f"${float(text) * 12:.2f}", "another scale"),
    ],
)
def test_a_number_keeps_its_currency_and_scale(write, reason):
    decision = Watched(PRICED, cards(OLD)).settle(priced(OLD, write))
    assert decision.outcome is Outcome.REVIEW
    assert reason in decision.reasons[0]


@pytest.mark.parametrize("write", ["USD {}".format, lambda text: f"${float(text) / 2:.2f}"])
def test_a_currency_may_be_respelled_and_all_prices_halved(write):
    assert Watched(PRICED, cards(OLD)).check(priced(OLD, write)).outcome is Outcome.OK


def test_prices_that_have_slipped_by_a_row_are_held():
    slipped = [{**thing, "price": OLD[n - 1]["price"]} for n, thing in enumerate(OLD)]
    assert "each other's `price`" in Watched(PRICED, cards(OLD)).check(cards(slipped)).reasons[0]


def test_day_and_month_that_change_places_are_held():
    def page(pattern):
        return site(
            "".join(
                f"<p><b>{t['name']}</b><i>{pattern.format(n + 1)}</i></p>"
                for n, t in enumerate(OLD)
            )
        )

    day = {"css": "i", "type": "date", "date_order": "DMY"}
    source = Watched({"item": "main p", "fields": {"name": "b", "day": day}}, page("{}/4/2027"))
    assert "Day and month have changed places" in source.check(page("4/{}/2027")).reasons[0]


def test_a_missing_price_is_not_taken_from_a_related_product():
    related = '<div class="more"><span class="cost">$80.00</span></div>'
    wrapper = {"item": "html", "fields": {"name": "h1", "price": ".cost"}}
    source = Watched(
        wrapper, site(f'<div class="buy"><span class="cost">$12.00</span></div>{related}')
    )
    decision = source.settle(site(f'<div class="buy">Sold out</div>{related}'))
    assert decision.outcome is Outcome.REVIEW
    assert "a part of the page that held something else" in decision.reasons[0]


def test_images_that_start_to_load_lazily_keep_their_addresses():
    def page(lazy_from):
        eager, lazy = '<img src="/{sku}.jpg">', '<img src="/wait.gif" data-src="/{sku}.jpg">'
        items = (
            f"<p><b>{{name}}</b>{eager if n < lazy_from else lazy}</p>".format(**t)
            for n, t in enumerate(OLD)
        )
        return site("".join(items))

    source = Watched({"item": "main p", "fields": {"name": "b", "image": "img::attr(src)"}})
    before = source.check(page(len(OLD))).records
    decision = source.settle(page(3))
    assert (decision.outcome, decision.records) == (Outcome.REPAIRED, before)
    assert decision.wrapper.to_dict()["fields"]["image"] == {
        "css": "img",
        "attr": "src",
        "lazy": True,
    }


def test_a_baseline_of_format_1_gains_its_context_from_the_good_page():
    def released():
        source = Watched(RATES, board(0, "bid", "ask"))
        baseline = replace(source.state.baseline, contexts=(), layouts=("5f0c2a9e41b7",))
        source.state = replace(source.state, baseline=baseline)
        return source

    assert released().check(board(1, "bid", "ask")).baseline.contexts
    assert '"Bid" is elsewhere' in released().check(board(1, "ask", "bid")).reasons[0]


@pytest.mark.parametrize("count", [12, 1], ids=["in all records", "in one record"])
def test_words_beside_a_value_are_its_label(count):
    def page(changed):
        def box(word, key):
            return f"<div><div>{word}</div><i>{{{key}}}</i></div>"

        usual, crossed = box("Frei", "n") + box("Voll", "m"), box("Voll", "m") + box("Frei", "n")
        cards = (
            f"<section><h3>{{name}}</h3>{crossed if n < changed else usual}</section>".format(
                n=n + changed, m=20 - n - changed, **thing
            )
            for n, thing in enumerate(OLD)
        )
        return site("".join(cards))

    fields = {"name": "h3", "free": "div:nth-child(2) i", "full": "div:nth-child(3) i"}
    decision = Watched({"item": "section", "fields": fields}, page(0)).check(page(count))
    assert '"Voll"' in decision.reasons[0]


def test_a_known_records_price_of_zero_is_held():
    page = cards([{**OLD[0], "price": "$0.00"}, *OLD[1:]])
    assert "stands for a missing value" in Watched(PRICED, cards(OLD)).check(page).reasons[0]


def test_the_start_of_a_clock_is_no_date_to_publish():
    things = [thing | {"sku": f"{thing['day']}"} for thing in tools()]
    source = Watched(CARD_WRAPPER, cards(things))
    decision = source.check(cards([things[0] | {"sku": "1970-01-01"}, *things[1:]]))
    assert "stands for a missing value" in " ".join(decision.reasons)


def test_a_known_record_does_not_vouch_for_new_ones_whose_badge_shifts_their_positions():
    card = (
        '<article>{badge}<h3>{name}</h3><p class="place">{town}</p>'
        '<p class="finish">Oiled</p><p class="cost">{price}</p></article>'
    )
    wrapper = {"item": "article", "fields": {"name": "h3", "finish": "p:nth-child(3)"}}
    old = [{**thing, "badge": ""} for thing in OLD[:2]]
    new = [{**thing, "badge": "<mark>Hot</mark>"} for thing in tools(2, seed=2)]
    decision = Watched(wrapper, cards(old, card)).check(cards([*new, old[0]], card))
    assert "`finish` is now read from a part" in decision.reasons[0]
