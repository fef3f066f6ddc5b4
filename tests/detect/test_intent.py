"""A wrapper takes all the entries that its author wanted, and no others."""

import pytest

from sentinel.decide.inspection import Inspection
from sentinel.decide.verdict import faults_of_candidate
from sentinel.extract import parse_wrapper
from sentinel.model import Outcome
from sentinel.repair.edits import widen_item
from tests.support.pages import (
    CARD,
    CARD_WRAPPER,
    Watched,
    cards,
    each,
    only,
    site,
    snapshot,
    tools,
)

OLD, NEW = tools(12, seed=1), tools(5, seed=2)
TILE = (
    '<div class="tile"><h4><a href="{url}">{name}</a></h4>'
    '<b class="sum">{price}</b><i>{sku}</i></div>'
)


def sections(*parts):
    return site(
        "".join(f"<div><h2>{heading}</h2>{each(CARD, things)}</div>" for heading, things in parts)
    )


def with_states(*parts):
    return site(
        "".join(each(CARD.replace('"tool"', f'"tool {state}"'), things) for state, things in parts)
    )


FIRST_SECTION = {**CARD_WRAPPER, "item": "main div:first-of-type article"}


def test_records_that_move_to_the_section_that_is_left_out_are_removed():
    source = Watched(FIRST_SECTION, sections(("Myynnissä", OLD[:8]), ("Myyty", OLD[8:])))
    decision = source.check(sections(("Myynnissä", OLD[:2]), ("Myyty", OLD[2:])))
    assert (decision.outcome, decision.records) == (Outcome.OK, only(OLD[:2]))


@pytest.mark.parametrize("allow_empty", [True, False])
def test_a_section_that_empties_is_not_repaired_onto_the_other(allow_empty):
    good = sections(("Myynnissä", OLD[:8]), ("Myyty", OLD[8:]))
    source = Watched(FIRST_SECTION, good, allow_empty=allow_empty)
    for _ in range(3):
        decision = source.check(sections(("Myynnissä", []), ("Myyty", OLD)))
        assert (decision.outcome.publishes, decision.records) == (allow_empty, ())


def test_sections_that_change_places_do_not_exchange_their_records():
    source = Watched(FIRST_SECTION, sections(("Myynnissä", OLD[:8]), ("Myyty", OLD[8:])))
    decision = source.settle(sections(("Myyty", OLD[8:]), ("Myynnissä", OLD[:8])))
    assert 'from under "Myyty"' in decision.reasons[0]
    assert decision.records in ((), only(OLD[:8]))


def test_a_new_block_of_suggestions_in_the_same_markup_is_left_out():
    page = cards(OLD).replace("</main>", f"<div><h2>Katsottu</h2>{each(CARD, NEW)}</div></main>")
    assert Watched(CARD_WRAPPER, cards(OLD)).settle(page).records == only(OLD)


@pytest.mark.parametrize("item", ["article.open", "article:not(.closed)"])
def test_entries_that_come_to_fail_a_filter_are_removed_and_not_sought(item):
    source = Watched({**CARD_WRAPPER, "item": item}, with_states(("open", OLD)))
    decision = source.check(with_states(("open", OLD[:5]), ("closed", OLD[5:])))
    assert (decision.outcome, decision.records) == (Outcome.OK, only(OLD[:5]))
    decision = source.settle(with_states(("closed", OLD)))
    assert "none of its entries meets the conditions" in decision.reasons[0]


def test_a_redesign_does_not_drop_a_filter_unattended():
    source = Watched({**CARD_WRAPPER, "item": "article.available"}, with_states(("available", OLD)))
    assert source.settle(site(each(TILE, OLD))).outcome is Outcome.REVIEW


def test_a_redesign_that_arrives_record_by_record_loses_none():
    def page(moved):
        return site(f"<div>{each(TILE, OLD[:moved])}</div><div>{each(CARD, OLD[moved:])}</div>")

    source = Watched(CARD_WRAPPER, page(0))
    decision = source.settle(page(1))
    assert f'"{OLD[0]["name"]}" is still on the page' in decision.reasons[0]
    assert decision.wrapper.item == "article.tool, div.tile"
    assert [source.check(page(moved)).records for moved in (2, 7, 12)] == [only(OLD)] * 3


def test_a_value_that_moves_to_another_class_in_one_record_is_followed():
    page = cards(OLD).replace('class="cost"', 'class="bargain"', 1)
    decision = Watched(CARD_WRAPPER, cards(OLD)).settle(page)
    assert (decision.records, decision.wrapper.fields["price"].css) == (
        only(OLD),
        ".cost, p.bargain",
    )


def test_an_advertisement_among_the_items_is_left_out():
    advert = '<article class="tool sponsored"><p><a href="/app">Get our app</a></p></article>'
    wrapper = {"item": "article", "fields": {"name": "h3", "url": "a::attr(href)"}}
    decision = Watched(wrapper, cards(OLD)).settle(
        cards(OLD).replace("</section>", f"{advert}</section>")
    )
    assert decision.wrapper.item == "article:not(.sponsored)"
    assert decision.records == only(OLD, "name", "url")


def test_an_earlier_version_does_not_come_back_on_a_page_of_suggestions():
    source = Watched(CARD_WRAPPER, cards(OLD))
    assert source.settle(site(each(TILE, OLD))).outcome is Outcome.REPAIRED
    page = site(f"<p>Nothing found.</p><aside>{each(CARD, NEW)}</aside>")
    assert not source.settle(page).outcome.publishes


def test_an_older_edition_of_the_list_below_it_is_not_taken_too():
    older = each(CARD, [{**thing, "price": "$7.00"} for thing in OLD])
    page = cards(OLD).replace("</section>", f"<h2>Viime vuonna</h2>{older}</section>")
    assert "now appear twice" in " ".join(Watched(CARD_WRAPPER, cards(OLD)).check(page).reasons)


def test_new_markup_is_not_taken_on_the_word_of_a_record_that_lacks_a_field():
    things = [{**OLD[0], "sku": ""}, *OLD[1:]]
    page = site(f"<div>{each(TILE, [things[0], NEW[0]])}</div><div>{each(CARD, things[1:])}</div>")
    decision = Watched(CARD_WRAPPER, cards(things)).settle(page)
    assert not decision.records or decision.records[1] == only(NEW)[0]


def test_an_entry_in_a_new_design_that_comes_to_meet_the_filter_is_not_missed():
    def page(group):
        other = CARD.replace('"tool"', f'"tile shelf-{group}"')
        return with_states(("shelf-1", OLD)).replace("</main>", f"{each(other, NEW[:1])}</main>")

    source = Watched({**CARD_WRAPPER, "item": ".tool.shelf-1"}, page(2))
    assert "misses 1 of" in source.check(page(1)).reasons[0]


def test_a_filter_that_leaves_nothing_beside_an_error_is_no_empty_list():
    wrapper = {**CARD_WRAPPER, "item": "article.open"}
    source = Watched(wrapper, with_states(("open", OLD)), allow_empty=True)
    page = with_states(("closed", NEW)).replace("</main>", "<p>Something went wrong</p></main>")
    assert source.check(page).outcome is Outcome.UNAVAILABLE


def test_a_second_list_with_the_same_names_does_not_replace_one_that_has_gone():
    trade = [{**thing, "price": f"${n + 3}.10"} for n, thing in enumerate(OLD)]
    second = f"<div>{each(TILE, trade)}</div>"
    source = Watched(CARD_WRAPPER, site(f"<section>{each(CARD, OLD)}</section>{second}"))
    decision = source.settle(site(second))
    assert not decision.outcome.publishes
    (priced, *_) = (each for each in decision.candidates if each.records[0]["price"] == "$3.10")
    assert priced.confidence <= 0.1


@pytest.mark.parametrize("skip", [":not(:last-child)", ":nth-last-child(n + 2)"])
def test_a_new_record_in_the_place_of_a_skipped_pager_is_not_missed(skip):
    wrapper = {**CARD_WRAPPER, "item": f".catalogue article{skip}"}
    pager = '<article class="tool"><a href="?page=2">Older</a></article></section>'
    source = Watched(wrapper, cards(OLD).replace("</section>", pager))
    assert "misses 1 of" in source.check(cards([*OLD, NEW[0]])).reasons[0]


def test_an_entry_that_was_always_skipped_by_its_position_raises_no_alarm():
    wrapper = {**CARD_WRAPPER, "item": "article.tool:not(:first-child)"}
    decision = Watched(wrapper, cards(OLD)).check(cards([NEW[0], *OLD]))
    assert (decision.outcome, decision.records) == (Outcome.OK, only(OLD))


@pytest.mark.parametrize(
    ("card", "narrow", "wide"),
    [
        (CARD, "article:has(.code)", "article.tool"),
        (CARD.replace('"tool"', '"tile shelf-1"'), "article.shelf-1", "article"),
    ],
    ids=["the old item takes it", "a new condition shuts it out"],
)
def test_a_candidate_may_not_choose_among_entries_where_the_author_took_all(card, narrow, wide):
    source = Watched(CARD_WRAPPER, cards(OLD))
    odd = each(card.replace('<p class="code">{sku}</p>', "").replace("-1", "-2"), NEW[:1])
    html = cards(OLD, card).replace("</section>", f"{odd}</section>")
    page = Inspection(source.state, snapshot(html))
    narrower = page.extract(parse_wrapper({**CARD_WRAPPER, "item": narrow}))
    assert "leaves out an entry" in " ".join(faults_of_candidate(page, narrower)[0])
    assert widen_item(page.compare(narrower)).item == wide


def test_a_list_is_not_empty_because_another_section_with_no_wanted_entry_took_its_place():
    def page(*parts):
        part, card = "<div><h2>{}</h2>{}</div>", CARD.replace('"tool"', '"tool STATE"')
        return site("".join(part.format(h, each(card, t).replace("STATE", s)) for h, s, t in parts))

    wrapper = {**CARD_WRAPPER, "item": "main div:first-of-type article.in-stock"}
    good = page(("Myynnissä", "in-stock", OLD[:6]), ("Myyty", "out", OLD[6:]))
    swapped = page(("Myyty", "out", OLD[6:]), ("Myynnissä", "in-stock", NEW))
    assert not Watched(wrapper, good, allow_empty=True).check(swapped).outcome.publishes


def test_a_list_is_not_empty_because_the_entries_that_meet_the_filter_are_placeholders():
    wrapper = {**CARD_WRAPPER, "item": "article.in-stock"}
    source = Watched(
        wrapper, with_states(("in-stock", OLD[:6]), ("out", OLD[6:])), allow_empty=True
    )
    waiting = '<article class="tool in-stock"><p>{{ tool.name }}</p></article></main>'
    page = with_states(("out", OLD[6:])).replace("</main>", waiting)
    assert not source.check(page).outcome.publishes


def test_new_markup_is_not_learned_from_a_record_in_which_two_fields_have_one_value():
    old = '<li class="row"><b>{name}</b><i class="sold">{a}</i><i class="left">{b}</i></li>'
    new = '<li class="line"><b>{name}</b><u class="gone">{a}</u><u class="rest">{b}</u></li>'
    things = [thing | {"a": f"{n + 20}", "b": f"{40 - n}"} for n, thing in enumerate(OLD)]
    wrapper = {"item": "li.row", "fields": {"name": "b", "a": ".sold", "b": ".left"}}
    source = Watched(wrapper, site(f"<ul>{each(old, things)}</ul>"))
    decision = source.settle(site(f"<ul>{each(old, things[:10])}{each(new, things[10:])}</ul>"))
    assert decision.records == only(things, "name", "a", "b")


def test_a_wanted_entry_in_a_design_that_only_unwanted_ones_had_is_not_dropped():
    def entries(things, stock, prefix=""):
        cells = f'<p class="{prefix}name">{{name}}</p><p class="{prefix}cost">{{price}}</p>'
        return each(f'<article data-stock="{stock}">{cells}</article>', things)

    wrapper = {"item": '[data-stock="in"]', "fields": {"name": ".name", "price": ".cost"}}
    page = entries(OLD, "in") + entries(NEW[:2], "out", "new-")
    decision = Watched(wrapper, site(page)).check(site(page + entries(NEW[2:3], "in", "new-")))
    assert decision.reasons[0].startswith("No field has a value in an entry that shows")


@pytest.mark.parametrize(("css", "is_flawed"), [("p:nth-child(3)", True), ("p.hint", False)])
def test_a_repair_does_not_find_an_optional_field_only_where_a_badge_has_moved_it(css, is_flawed):
    def page(tag, note):
        parts = [("<i>New</i>", "Gift wrap"), ("", "Made by hand"), *[("", "")] * 4]
        return site(
            "".join(
                f"<{tag}>{badge}<h3>{thing['name']}</h3>{text and note.format(text)}</{tag}>"
                for thing, (badge, text) in zip(OLD, parts, strict=False)
            )
        )

    old = {"item": "article", "fields": {"name": "h3", "note": ".note"}}
    source = Watched(old, page("article", '<p class="note">{}</p>').replace("Made by hand", ""))
    new = Inspection(source.state, snapshot(page("section", '<p class="hint">{}</p>')))
    found = new.extract(parse_wrapper({"item": "section", "fields": {"name": "h3", "note": css}}))
    faults = faults_of_candidate(new, found)
    assert (
        '`note` has no value in a record that shows "Made by hand".' in str(faults)
    ) == is_flawed


def test_a_repair_does_not_get_past_a_badge_by_leaving_its_entry_out():
    badged = CARD.replace('"tool"', '"tool featured"').replace("</a>", "</a> <mark>New</mark>")
    page = Inspection(
        Watched(CARD_WRAPPER, cards(OLD)).state,
        snapshot(cards(OLD).replace("</section>", each(badged, NEW[:1]) + "</section>")),
    )
    narrower = parse_wrapper({**CARD_WRAPPER, "item": "article.tool:not(.featured)"})
    assert "leaves out an entry" in str(faults_of_candidate(page, page.extract(narrower)))


@pytest.mark.parametrize(("css", "is_flawed"), [("p", True), ("p.hint", False)])
def test_a_repair_does_not_fill_a_missing_value_from_the_next_field(css, is_flawed):
    def page(tag, name):
        entry = f'<{tag}><h3>{{name}}</h3><p class="{name}">By hand</p><p class="code">{{sku}}</p>'
        bare = entry.replace(f'<p class="{name}">By hand</p>', "")
        return site(each(f"{entry}</{tag}>", OLD[:-1]) + each(f"{bare}</{tag}>", OLD[-1:]))

    fields = {"name": "h3", "note": ".note", "sku": ".code"}
    source = Watched({"item": "article", "fields": fields}, page("article", "note"))
    new = Inspection(source.state, snapshot(page("section", "hint")))
    found = new.extract(parse_wrapper({"item": "section", "fields": fields | {"note": css}}))
    assert ("`note` and `sku` both take" in str(faults_of_candidate(new, found))) == is_flawed
