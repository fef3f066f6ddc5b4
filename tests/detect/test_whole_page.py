"""Only the source's own page, whole, is published."""

from datetime import timedelta

import pytest

from sentinel.decide import commit
from sentinel.model import Outcome, Page, Snapshot
from tests.support.pages import (
    CARD,
    CARD_WRAPPER,
    TABLE_WRAPPER,
    Watched,
    cards,
    each,
    only,
    site,
    snapshot,
    table,
    tools,
)

OLD, NEW = tools(12, seed=1), tools(5, seed=2)
OTHER_CARD = '<div class="tile"><h4><a href="{url}">{name}</a></h4><b>{price}</b><i>{sku}</i></div>'


def catalogue(content, title="Tools in stock"):
    return site(f'<section class="catalogue">{content}</section>', title)


def up_to(page, thing):
    return page.partition(CARD.format(**thing))[0]


@pytest.mark.parametrize(
    ("page", "reason"),
    [
        (up_to(cards(OLD), OLD[8]), "cut off"),
        (up_to(cards(OLD), OLD[8]) + "<b>Killed</b></body></html>", "usual end is missing"),
        (catalogue(each(CARD, OLD[:8]) + "<p>Some could not be loaded.</p>"), "could not be"),
        (catalogue(each(CARD, OLD[:8]) + '<p class="alert">Voi ei!</p>'), "Voi ei!"),
        (catalogue(each(CARD, OLD[:8]) + '<div class="spinner"></div>'), "still loading"),
        (cards([*OLD[:11], dict.fromkeys(OLD[0], "")]), "still empty"),
        (cards([*OLD[:11], {**OLD[11], "price": "{{ tool.price }}"}]), "a placeholder"),
        (cards([*OLD[:11], {**OLD[11], "price": "$NaN"}]), "a placeholder"),
        (cards([*OLD[:11], {**OLD[11], "price": "Ladataan…"}]), "a placeholder"),
        (catalogue(each(CARD, NEW), "Page not found"), "an error page or a wall"),
        (site("<h2>Suosituimmat</h2>" + each(CARD, NEW), "Sivua ei löydy"), "another page"),
        (
            Snapshot((Page(site(each(CARD, NEW), "Hei").encode(), "https://shop.example/"),)),
            "address",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_a_partial_page_or_another_one_is_waited_out(page, reason):
    source = Watched(CARD_WRAPPER, cards(OLD))
    decision = source.settle(page)
    assert decision.outcome is Outcome.UNAVAILABLE
    assert reason in decision.reasons[0]
    assert source.check(cards(OLD[1:])).records == only(OLD[1:])


def test_a_page_that_leaves_out_its_optional_end_tags_is_whole():
    page = cards(OLD[:8]).replace("</body></html>", "")
    assert Watched(CARD_WRAPPER, cards(OLD)).check(page).outcome is Outcome.OK


def test_a_layout_that_never_had_its_end_tags_may_come_back_after_a_repair():
    unclosed = table(OLD).partition("</table>")[0]
    source = Watched(TABLE_WRAPPER, unclosed)
    assert source.settle(cards(OLD)).outcome is Outcome.REPAIRED
    cut = up_to(cards(OLD), OLD[8])
    for page in (cut, cut.replace('"tool"', '"redesigned"')):
        assert "cut off" in source.settle(page).reasons[0]
    decision = source.check(unclosed)
    assert (decision.outcome, decision.records) == (Outcome.OK, only(OLD))
    assert "cut off" in source.check(cut).reasons[0]


def test_a_new_title_over_the_known_records_is_no_other_page():
    source = Watched(CARD_WRAPPER, cards(OLD))
    assert source.check(catalogue(each(CARD, OLD), "Winter catalogue")).outcome is Outcome.OK


def test_a_title_that_has_stood_still_counts_until_it_is_known_to_move():
    source = Watched(CARD_WRAPPER, cards(OLD))
    for count in (11, 10, 9):
        source.check(cards(OLD[:count]))
    first = catalogue(each(CARD, NEW), "Planes")
    assert "steadily" in source.check(first).reasons[0]
    assert source.check(first, after=timedelta(hours=6)).outcome is Outcome.REVIEW
    source.apply(commit(source.state, source.state.wrapper, snapshot(first)), snapshot(first))
    pages = [
        catalogue(each(CARD, tools(5, seed)), f"{title}")
        for seed, title in enumerate(["Saws", "Rasps", "Drills", "Gauges", "Bevels"], 3)
    ]
    assert {source.check(page).outcome for page in pages} == {Outcome.OK}


@pytest.mark.parametrize("card", [CARD, OTHER_CARD], ids=["the same markup", "other markup"])
@pytest.mark.parametrize(
    "said", ["<p>No results found.</p>", "<h2>You may also like</h2>", "<h2>Katso myös</h2>"]
)
def test_suggestions_in_place_of_the_list_do_not_become_the_data(card, said):
    source = Watched(CARD_WRAPPER, cards(OLD))
    assert not source.settle(site(f"{said}<div>{each(card, NEW)}</div>")).outcome.publishes


def test_a_consent_page_does_not_become_the_record():
    source = Watched(
        {"item": "html", "fields": {"name": "h1", "about": "main p"}}, site("<p>Sharp.</p>")
    )
    wall = "<title>Evästeet</title><main><h1>Ennen kuin jatkat</h1><p>Valitse evästeet.</p></main>"
    decision = source.check(Snapshot((Page(wall.encode(), "https://shop.example/consent"),)))
    assert decision.outcome is Outcome.UNAVAILABLE


def test_one_unknown_line_in_place_of_a_list_is_not_a_record():
    source = Watched({"item": "main li"}, site(f"<ul>{each('<li>{name}</li>', OLD)}</ul>"))
    assert not source.settle(site("<ul><li>Ei tuloksia</li></ul>")).outcome.publishes


@pytest.mark.parametrize("content", ['<div class="spinner"></div>', "<p>Loading…</p>"])
def test_a_list_that_is_still_loading_is_not_empty(content):
    source = Watched(CARD_WRAPPER, cards(OLD), allow_empty=True)
    assert source.settle(catalogue(content)).outcome is Outcome.UNAVAILABLE


def test_a_later_page_that_is_another_page_holds_the_snapshot():
    source = Watched(CARD_WRAPPER, snapshot(cards(OLD[:6]), cards(OLD[6:])))
    decision = source.check(snapshot(cards(OLD[:6]), catalogue(each(CARD, NEW), "Hups")))
    assert decision.reasons[0] == 'Page 2 is headed "Hups", and page 1 "Tools in stock".'


def test_later_pages_may_always_have_had_their_own_titles():
    def pages(count):
        return snapshot(cards(OLD[:6]), catalogue(each(CARD, OLD[6:count]), "From M on"))

    assert Watched(CARD_WRAPPER, pages(12)).check(pages(11)).outcome is Outcome.OK


@pytest.mark.parametrize(
    ("content", "outcome"),
    [
        ("<p>No tools today, sorry.</p>", Outcome.OK),
        ('<p class="list-empty">Tyhjää.</p>', Outcome.OK),
        ("<p>Palaamme pian takaisin.</p>", Outcome.UNAVAILABLE),
        ('<iframe src="/elsewhere"></iframe>', Outcome.UNAVAILABLE),
    ],
)
def test_a_list_is_empty_only_where_the_page_says_so_or_shows_nothing(content, outcome):
    source = Watched(CARD_WRAPPER, cards(OLD), allow_empty=True)
    assert source.check(catalogue(content)).outcome is outcome


def test_an_entry_of_placeholders_in_which_no_field_matches_holds_the_page():
    page = catalogue(each(CARD, OLD[:11]) + '<article class="tool">[object Object]</article>')
    assert "[object Object]" in Watched(CARD_WRAPPER, cards(OLD)).check(page).reasons[0]


@pytest.mark.parametrize(
    ("before", "shown", "title"),
    [(OLD[:2], [OLD[0], *NEW], "Hups"), (OLD, OLD[:6], "Page not found")],
    ids=["one of two by chance", "half of them on an error page"],
)
def test_some_known_records_do_not_vouch_for_another_page(before, shown, title):
    page = site("<h2>Suosituimmat</h2>" + each(CARD, shown), title)
    assert Watched(CARD_WRAPPER, cards(before)).check(page).outcome is Outcome.UNAVAILABLE


def test_a_redirect_to_the_record_with_another_number_is_another_page():
    def page(thing):
        return Snapshot(
            (Page(site(f"<p>{thing['price']}</p>", thing["name"]).encode(), thing["url"]),)
        )

    source = Watched({"item": "html", "fields": {"name": "h1", "price": "main p"}}, page(OLD[0]))
    assert "the address leads to" in source.check(page(OLD[1])).reasons[0]


def test_an_error_in_the_place_of_a_new_entry_holds_the_list_though_no_record_is_missing():
    error = '<article class="alert alert-danger"><p>An error occurred</p></article>'
    decision = Watched(CARD_WRAPPER, cards(OLD)).check(catalogue(each(CARD, OLD) + error))
    assert decision.outcome is Outcome.UNAVAILABLE


def test_an_error_behind_the_entries_that_a_filter_leaves_out_holds_the_list():
    sold = each(CARD.replace('class="', 'class="sold ', 1), tools(12, seed=3))
    wrapper = CARD_WRAPPER | {"item": CARD_WRAPPER["item"] + ":not(.sold)"}
    source = Watched(wrapper, catalogue(each(CARD, OLD[:9]) + sold + each(CARD, OLD[9:])))
    decision = source.check(catalogue(each(CARD, OLD[:9]) + sold + '<p class="error">Voi ei!</p>'))
    assert decision.reasons[0] == 'The list is incomplete: the page says "Voi ei!".'


def test_a_page_that_stops_before_its_first_record_is_no_empty_list():
    good = table(OLD).split("<aside>")[0] + "<footer>Closed on Mondays</footer></body></html>"
    cut = good[: good.index("<tbody>")] + "<tbody></body></html>"
    assert not Watched(TABLE_WRAPPER, good, allow_empty=True).check(cut).outcome.publishes
