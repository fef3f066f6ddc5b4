from dataclasses import replace
from datetime import timedelta

import pytest

from sentinel.model import Failure, Frame, Outcome
from tests.support.pages import (
    CARD,
    CARD_WRAPPER,
    ROW,
    TABLE_WRAPPER,
    Watched,
    cards,
    each,
    only,
    site,
    table,
    tools,
)

OLD, NEW = tools(12, seed=1), tools(10, seed=2)
PROMOS = [
    {"name": "Free shipping this week", "sku": "", "price": "Save 10%", "url": "/offers/1"},
    {"name": "Gift cards for makers", "sku": "", "price": "From us to you", "url": "/offers/2"},
    {"name": "Join the workshop club", "sku": "", "price": "Learn more", "url": "/offers/3"},
]


@pytest.mark.parametrize(
    "page",
    [
        table(NEW),
        table(tools(1, seed=3)),
        table(tools(400, seed=4)),
        table(OLD[::-1]),
        table([*OLD, OLD[0]]),
        table(NEW).replace("<main>", '<main><div class="new-theme">'),
        table(NEW, ROW.replace("{sku}", '<span class="code">{sku}</span>')),
        table([{**thing, "price": thing["price"][1:] + " USD"} for thing in NEW]),
        table([{**NEW[0], "price": "Sold out"}, *NEW[1:]]),
    ],
    ids=[
        *("all new records", "one record", "many records", "another order", "a true repeat"),
        *("new frame", "new inner markup", "new price format", "one odd value"),
    ],
)
def test_healthy_change_raises_no_alarm(page):
    decision = Watched(good=table(OLD)).check(page)
    assert decision.outcome is Outcome.OK, decision.reasons


@pytest.mark.parametrize(
    ("page", "reason"),
    [
        (
            cards(NEW, CARD.replace("cost", "x").replace("code", "code cost")),
            "no longer holds prices",
        ),
        (cards(NEW, CARD.replace("cost", "amount")), "`price` is empty in 10 of 10 records"),
        (cards([*NEW, *NEW]), "Every record appears more than once"),
        (cards(NEW, CARD.replace("{sku}", "Code: {sku}")), "A label is now part of `sku`"),
        (
            cards(OLD, CARD.replace("{sku}", "{name}").replace(">{name}</a>", ">{sku}</a>")),
            "another sort of value",
        ),
        (cards([{**t, "name": t["name"] + " Ã©tui"} for t in NEW]), "garbled"),
        (site(each(CARD, PROMOS) + each(CARD.replace("tool", "product"), NEW)), "`price`"),
        (site(each(CARD, NEW[:1]) + each(CARD.replace("tool", "product"), NEW[1:])), "misses 9"),
        (site(each(CARD, OLD[:9]) + each(CARD.replace("tool", "sale"), OLD[9:])), "misses 3"),
    ],
    ids=[
        *("price hits the code", "blank field", "doubled rows", "glued label"),
        *("swapped fields", "garbled text", "promo cards", "one row of ten", "three rows lost"),
    ],
)
def test_a_silent_break_is_caught_with_its_reason(page, reason):
    decision = Watched(CARD_WRAPPER, cards(OLD)).check(page)
    assert decision.outcome is Outcome.SUSPECT
    assert any(reason in text for text in decision.reasons), decision.reasons
    assert decision.baseline is None


@pytest.mark.parametrize("things", [OLD, NEW], ids=["same records", "new records"])
@pytest.mark.parametrize(
    "title", ['<span class="flag">New</span> {name}', "{name} <small>Read more</small>"]
)
def test_wording_that_the_page_adds_to_every_value_is_never_published(things, title):
    source = Watched(CARD_WRAPPER, cards(OLD))
    page = cards(things, CARD.replace("{name}", title))
    assert "own wording is now part of every `name`" in source.check(page).reasons[0]
    assert source.check(page).records in ((), only(things))


def test_values_that_happen_to_start_alike_raise_no_alarm():
    things = [{**thing, "name": f"Harlow {thing['name']}"} for thing in NEW]
    assert Watched(CARD_WRAPPER, cards(OLD)).check(cards(things)).outcome is Outcome.OK


def test_new_records_of_which_some_lost_the_items_class_are_not_published_in_part():
    source = Watched(CARD_WRAPPER, cards(OLD))
    marked = (CARD if n % 3 else CARD.replace('"tool"', '"featured"') for n in range(len(NEW)))
    page = site("".join(card.format(**thing) for card, thing in zip(marked, NEW, strict=True)))
    assert "misses 4 of" in source.check(page).reasons[0]
    assert source.check(page).records in ((), only(NEW))


def test_entries_that_the_wrapper_always_left_out_raise_no_alarm():
    def page(things):
        return site(each(CARD, things[:6]) + each(CARD.replace('"tool"', '"sold"'), things[6:]))

    source = Watched(CARD_WRAPPER, page(OLD))
    decision = source.check(page(NEW).replace("<main>", '<main><div class="new-theme">'))
    assert decision.records == only(NEW[:6])
    redesigned = source.settle(page(tools(10, seed=3)).replace('"tool"', '"in-stock"'))
    assert redesigned.records in ((), only(tools(6, seed=3)))


def test_a_new_column_of_row_numbers_is_not_taken_for_a_quantity():
    def stocked(things):
        return [{**t, "place": n + 1, "left": 7 * n % 11 + 2} for n, t in enumerate(things)]

    wrapper = {"item": "tbody tr", "fields": {"left": "td:nth-child(1)", "name": "td.name"}}
    row = '<tr><td>{left}</td><td class="name">{name}</td></tr>'
    source = Watched(wrapper, table(stocked(OLD), row, ()))
    decision = source.check(table(stocked(NEW), row.replace("<tr>", "<tr><td>{place}</td>"), ()))
    assert "`left` now counts the rows" in decision.reasons[0]


def test_two_text_columns_that_change_places_are_caught_though_all_records_are_new():
    wrapper = {"item": "tbody tr", "fields": {"name": "td:nth-child(1)", "town": "td:nth-child(2)"}}
    source = Watched(wrapper, table(OLD, "<tr><td>{name}</td><td>{town}</td></tr>", ()))
    decision = source.settle(table(NEW, "<tr><td>{town}</td><td>{name}</td></tr>", ()))
    assert decision.records == only(NEW, "name", "town")


def test_a_list_selector_that_now_hits_another_list_is_caught():
    def page(*lists):
        return site("".join(f"<ul>{items}</ul>" for items in lists))

    source = Watched({"item": "main ul:first-of-type li"}, page(each("<li>{name}</li>", OLD)))
    decision = source.settle(page(each("<li>{name}</li>", PROMOS), each("<li>{name}</li>", NEW)))
    found = decision.records or decision.candidates[0].records
    assert [record["text"] for record in found] == [thing["name"] for thing in NEW]


def test_values_that_belong_to_the_template_are_a_break():
    menu = [{"name": "Planes and saws"}, {"name": "Boxwood chisels"}, {"name": "Brass gauges"}]
    source = Watched({"item": "main li"}, site(each("<li>{name}</li>", OLD[:3])))
    source.state = replace(source.state, frame=Frame(frozenset(entry["name"] for entry in menu)))
    decision = source.check(site(each("<li>{name}</li>", menu)))
    assert "every page of the site" in decision.reasons[0]


@pytest.mark.parametrize("spoilt", ["", "SKU-10432"], ids=["to blanks", "to another kind"])
def test_slow_drift_does_not_become_the_baseline(spoilt):
    things = tools(40)
    source = Watched(good=table(things))
    outcomes = [
        source.check(table([{**t, "price": spoilt} for t in things[:n]] + things[n:])).outcome
        for n in range(1, 31)
    ]
    assert outcomes[0] is Outcome.OK
    assert not any(outcome.publishes for outcome in outcomes[21:])


@pytest.mark.parametrize(
    ("page", "words"),
    [
        (site("<p>Back in 10 minutes</p>"), 'error or maintenance: "Back in 10 minutes"'),
        ("<h1>502 Bad Gateway</h1><ul><li>Browser</li><li>Network</li><li>Host</li></ul>", "error"),
        ("<title>Just a moment...</title><p>Checking your browser</p>", "blocks the request"),
        ('<form><input name="user"><input type="password"></form>', "asks for a login"),
        ('<div id="root"></div><script src="app.js"></script>', "JavaScript"),
        ('<meta http-equiv="refresh" content="0; url=/">', "forwards"),
        ("", "blank"),
        (table([]), "its list is empty"),
        (table([{}], '<tr><td colspan="3">No tools found</td></tr>'), 'empty: "No tools found"'),
        (site("<p>Olemme lomalla heinäkuun loppuun</p>"), "short message"),
    ],
)
def test_a_page_without_the_data_is_waited_out_and_its_cause_named(page, words):
    source = Watched(good=table(OLD))
    decision = source.settle(page)
    assert decision.outcome is Outcome.UNAVAILABLE
    assert words in decision.reasons[0]
    assert source.check(table(OLD)).outcome is Outcome.OK


@pytest.mark.parametrize("trouble", [site("<p>Back soon</p>"), Failure("HTTP 503")])
def test_a_person_is_asked_when_an_outage_lasts(trouble):
    source = Watched(good=table(OLD), patience=timedelta(hours=2))
    outcomes = [source.check(trouble, after=timedelta(hours=1)).outcome for _ in range(3)]
    assert outcomes == [Outcome.UNAVAILABLE, Outcome.UNAVAILABLE, Outcome.REVIEW]


def test_allow_empty_publishes_an_empty_list_and_keeps_the_baseline():
    decision = Watched(good=table(OLD), allow_empty=True).check(table([]))
    assert (decision.outcome, decision.records, decision.baseline) == (Outcome.OK, (), None)


@pytest.mark.parametrize("page", [site("<p>Back in 10 minutes</p>"), cards(NEW), ""])
def test_allow_empty_does_not_take_an_outage_or_a_redesign_for_an_empty_list(page):
    assert not Watched(good=table(OLD), allow_empty=True).check(page).outcome.publishes


def test_min_records_is_a_floor():
    decision = Watched(good=table(OLD), min_records=5).settle(table(NEW[:4]))
    assert decision.outcome is Outcome.REVIEW
    assert decision.reasons[0] == "Found 4 records, and `min_records` is 5."


def test_one_record_without_a_required_field_holds_the_page():
    fields = {**TABLE_WRAPPER["fields"], "sku": {"css": "td:nth-child(2)", "required": True}}
    source = Watched({**TABLE_WRAPPER, "fields": fields}, table(OLD))
    decision = source.settle(table([{**NEW[0], "sku": ""}, *NEW[1:]]))
    assert decision.outcome is Outcome.REVIEW
    assert decision.reasons[0] == "`sku` is required, and 1 of 10 records lack it."


@pytest.mark.parametrize(
    "page",
    [
        b'<meta charset="utf-8"><ul><li>Caf\xe9 table</li></ul>',
        '<meta charset="latin1"><ul><li>Café table</li></ul>'.encode(),
        "<ul><li>Café table</li></ul>".encode() * 20 + b"\xff",
    ],
)
def test_text_in_a_wrong_encoding_is_not_published(page):
    decision = Watched({"item": "li"}).check(page)
    assert decision.outcome is Outcome.REVIEW
    assert "Set the source's `encoding`" in decision.reasons[0]


def test_a_new_first_record_of_a_table_with_no_header_is_no_new_layout():
    def page(things):
        return site(f"<table>{each('<tr><td><b>{name}</b></td></tr>', things)}</table>")

    source = Watched({"item": "td b"}, page(OLD))
    known = source.state.baseline.layouts
    assert source.check(page(NEW)).baseline.layouts == known


def test_a_badge_on_one_known_value_is_never_published():
    name = OLD[3]["name"]
    page = cards(OLD).replace(f"{name}</a>", f'{name}</a> <span class="badge">Hit</span>', 1)
    decision = Watched(CARD_WRAPPER, cards(OLD)).settle(page)
    assert decision.reasons[0] == f'A badge is now part of `name`: "{name} Hit".'
    assert decision.records in ((), only(OLD))


def test_a_banner_above_a_list_that_is_one_record_shorter_raises_no_alarm():
    banner = '</h1><p class="alert">Maintenance on Sunday.</p>'
    page = cards(OLD[1:]).replace("</h1>", banner)
    assert Watched(CARD_WRAPPER, cards(OLD)).check(page).outcome is Outcome.OK
