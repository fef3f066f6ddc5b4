from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sentinel.decide import commit, replay, share_fix
from sentinel.decide.pointing import point_at
from sentinel.errors import SentinelError
from sentinel.extract import Document, parse_wrapper
from sentinel.model import Outcome, Policy
from tests.support.pages import (
    CARD,
    CARD_WRAPPER,
    TABLE_WRAPPER,
    Watched,
    cards,
    only,
    site,
    snapshot,
    table,
    tools,
)

OLD, NEW = tools(12, seed=1), tools(10, seed=2)
DATED = {"item": "li", "fields": {"day": {"type": "date"}}}


@pytest.mark.parametrize("confirm", [1, 2, 3])
def test_a_repair_waits_until_enough_fetches_agree(confirm):
    source = Watched(good=table(OLD), confirm=confirm)
    outcomes = [source.check(cards(tools(10, seed))).outcome for seed in range(2, 2 + confirm)]
    assert outcomes == [Outcome.SUSPECT] * (confirm - 1) + [Outcome.REPAIRED]


def test_fetches_that_keep_disagreeing_end_in_a_review():
    source = Watched(good=table(OLD))
    layouts = [cards(OLD), table(OLD, name="offers")] * 3
    outcomes = [source.check(page).outcome for page in layouts]
    assert outcomes == [Outcome.SUSPECT] * 4 + [Outcome.REVIEW] * 2


def test_a_site_that_flips_between_two_layouts_is_repaired_once():
    source = Watched(good=table(OLD))
    assert source.settle(cards(OLD)).outcome is Outcome.REPAIRED
    for seed, layout in enumerate([table, cards, table, table, cards], 2):
        decision = source.check(layout(tools(10, seed)))
        assert (decision.outcome, decision.records) == (Outcome.OK, only(tools(10, seed)))


def test_a_rejected_candidate_is_not_offered_again_under_any_selector():
    source = Watched(good=table(OLD))
    source.state = replace(source.state, rejected=(parse_wrapper(CARD_WRAPPER),))
    decision = source.settle(cards(OLD))
    assert not decision.outcome.publishes
    assert all(candidate.records != only(OLD) for candidate in decision.candidates)


def test_the_page_is_fine_makes_it_the_baseline():
    source = Watched(CARD_WRAPPER, cards(OLD))
    without_codes = CARD.replace("{sku}", "")
    assert source.settle(cards(NEW, without_codes)).outcome is Outcome.REVIEW
    seen = snapshot(cards(NEW, without_codes))
    assert (
        source.apply(commit(source.state, source.state.wrapper, seen), seen).outcome is Outcome.OK
    )
    assert source.check(cards(tools(9, seed=5), without_codes)).outcome is Outcome.OK


def test_approval_checks_the_candidate_against_the_newest_page():
    source = Watched(good=table(OLD), min_confidence=1)
    candidate = source.settle(cards(OLD)).candidates[0]
    wrapper, shown = candidate.wrapper, snapshot(cards(OLD))
    later = [*OLD[1:], NEW[0]]
    assert commit(source.state, wrapper, snapshot(cards(later)), shown).records == only(later)
    changed = commit(
        source.state, wrapper, snapshot(cards(NEW, CARD.replace("{price}", "{town}"))), shown
    )
    assert changed.outcome is Outcome.REVIEW
    assert "has changed since" in changed.reasons[0]


def test_another_sources_fix_must_pass_this_sources_verification():
    state, fix = Watched(good=table(OLD)).state, parse_wrapper(CARD_WRAPPER)
    assert share_fix(state, state.wrapper, fix, snapshot(cards(NEW))).records == only(NEW)
    swapped = cards(NEW, CARD.replace("{price}", "{town}"))
    assert share_fix(state, state.wrapper, fix, snapshot(swapped)).outcome is Outcome.REVIEW


@pytest.mark.parametrize("clicked", [False, True], ids=["pasted", "clicked"])
def test_pointing_at_a_value_moves_the_field_there(clicked):
    seen = snapshot(cards(NEW, CARD.replace("</article>", "<i>{town}</i></article>")))
    node = Document(seen.pages[0]).select("article i")[3]
    candidates = point_at(
        Watched(good=table(OLD)).state, seen, {"sku": node.index if clicked else node.text}
    )
    assert candidates[0].records == only({**thing, "sku": thing["town"]} for thing in NEW)


def test_pointing_at_another_list_offers_that_list():
    source = Watched({"item": "table.stock td:nth-child(1)"}, table(OLD))
    candidates = point_at(source.state, snapshot(cards(NEW)), {"text": "Why sharp beats expensive"})
    assert len(candidates[0].records) == 3


def test_pointing_at_an_unknown_field_or_value_says_so():
    state = Watched(good=table(OLD)).state
    with pytest.raises(SentinelError, match="no field `colour`"):
        point_at(state, snapshot(cards(NEW)), {"colour": "red"})
    assert point_at(state, snapshot(cards(NEW)), {"name": "Not on this page"}) == ()


def test_a_new_next_link_is_a_repair():
    source = Watched({**TABLE_WRAPPER, "next": "a.next"}, snapshot(table(OLD), table(NEW)))
    decision = source.settle(replace(snapshot(table(OLD), table(NEW)), next="a.older"))
    assert (decision.outcome, decision.wrapper.next) == (Outcome.REPAIRED, "a.older")
    assert decision.records == only([*OLD, *NEW])


def test_one_full_page_where_there_were_several_is_a_break_and_a_short_one_is_not():
    source = Watched({**TABLE_WRAPPER, "next": "a.next"}, snapshot(table(OLD), table(NEW)))
    assert source.settle(table(OLD)).outcome is Outcome.REVIEW
    assert source.check(table(OLD[:9])).outcome is Outcome.OK


def test_a_later_page_in_another_layout_holds_the_whole_snapshot():
    source = Watched(good=snapshot(table(OLD), table(NEW)))
    decision = source.settle(snapshot(table(OLD), cards(tools(10, seed=7))))
    assert decision.outcome is Outcome.REVIEW
    assert "Page 2 of 2 has no records." in decision.reasons


def test_a_first_wrapper_that_matches_nothing_is_explained():
    decision = Watched({"item": "table > tr"}).check("<table><tr><td>Tea</td></tr></table>")
    assert decision.outcome is Outcome.REVIEW
    assert (
        'implied tbody between a table and its rows. Use "table > tbody > tr"'
        in decision.reasons[0]
    )


def test_an_ambiguous_date_is_held_until_the_order_is_known():
    decision = Watched(DATED).check("<li>03/04/2026</li>")
    assert decision.outcome is Outcome.REVIEW
    assert "`date_order`" in decision.reasons[0]
    source = Watched(DATED, "<li>25/03/2026</li>")
    assert source.check("<li>03/04/2026</li>").records == ({"day": "2026-04-03"},)


def test_the_order_of_day_and_month_is_not_carried_over_a_redesign():
    source = Watched(
        DATED,
        site("".join(f"<p><li>2{n}/03/2026</li>" for n in range(5))).replace("<li><a", "<p><a"),
    )
    decision = source.settle("".join(f"<p class=day>0{n}/04/2026</p>" for n in range(5, 10)))
    assert not decision.outcome.publishes


def test_replay_judges_without_repairing():
    baseline, wrapper = Watched(good=table(OLD)).state.baseline, parse_wrapper(TABLE_WRAPPER)
    records, verdict = replay(wrapper, baseline, snapshot(table(NEW)), Policy())
    assert (records, verdict.healthy) == (only(NEW), True)
    records, verdict = replay(wrapper, baseline, snapshot(cards(NEW)), Policy())
    assert (records, verdict.healthy) == ((), False)


SCRAPS = st.sampled_from(
    [
        *("<ul>", "</ul>", "<li>", "<table>", "<tr>", "<td>", "<td colspan=²>", "<dl><dt>", "<dd>"),
        *('<div class="1 a:b">', "<p id='\"'>", "<o:p>", "<svg><foreignObject>", "<frameset>"),
        *(
            '<a href="http://[">',
            "<a href>",
            "</a>",
            "<noscript>",
            "<template>",
            "<br>",
            "\0",
            "<h1>",
        ),
        *('<script type="application/ld+json">[{"name": ["a", 1, null]}]</script>', "Price: "),
        *("$9.50", "東京の道具", "İ", "😀", " - ", OLD[0]["name"], OLD[1]["name"], OLD[0]["sku"]),
    ]
)
WRAPPERS = [TABLE_WRAPPER, {"item": "td a"}, {"item": "html", "fields": {"a": "h1", "b": "td"}}]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(st.tuples(st.lists(SCRAPS, max_size=8), st.integers(1, 4)), max_size=5),
    st.sampled_from(WRAPPERS),
)
def test_every_candidate_on_tag_soup_gives_the_records_it_shows(blocks, wrapper):
    page = "".join("".join(scraps) * repeats for scraps, repeats in blocks)
    decision = Watched(wrapper, table(OLD[:4])).check(page)
    assert decision.outcome is Outcome.OK or decision.reasons
    for candidate in decision.candidates:
        written = parse_wrapper(candidate.wrapper.to_dict())
        assert replay(written, None, snapshot(page), Policy())[0] == candidate.records


def test_a_field_whose_examples_are_not_on_the_page_is_named():
    examples = tuple({"name": thing["name"], "remarks": "call them back"} for thing in OLD[:3])
    decision = Watched(None, examples=examples).settle(cards(OLD))
    assert decision.outcome is Outcome.REVIEW
    unseen = [reason for reason in decision.reasons if reason.startswith("No example")]
    assert unseen == ["No example of `remarks` is on the page."]
