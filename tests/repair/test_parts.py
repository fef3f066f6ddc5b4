"""Lists and the other field keys, through detection and repair."""

import json
from dataclasses import replace

import pytest

from sentinel.decide.pointing import point_at
from sentinel.model import Outcome
from tests.support.listed import FIELDS, NEW, NEW_TAG, OLD, OLD_TAG, shown, tagged
from tests.support.pages import TOWNS, Watched, site, snapshot, tools


def watched(fields=FIELDS, **policy):
    return Watched({"item": ".tool", "fields": fields}, shown(tagged(), OLD, OLD_TAG), **policy)


def column(decision, name="tags"):
    return [record[name] for record in decision.records]


def test_lists_may_gain_and_lose_members():
    source, things = watched(), tagged()
    things[2]["tags"], things[4]["tags"] = [], [*things[4]["tags"], "gilding"]
    for later in (things, tagged(seed=2)):
        assert column(source.check(shown(later, OLD, OLD_TAG))) == [t["tags"] for t in later]


@pytest.mark.parametrize("seed", [1, 2])
def test_a_list_is_repaired_whole_with_known_records_or_new_ones(seed):
    decision = watched().settle(shown(tagged(seed), NEW, NEW_TAG))
    assert decision.outcome is Outcome.REPAIRED
    assert column(decision) == [thing["tags"] for thing in tagged(seed)]


def test_members_that_move_to_other_markup_are_not_dropped():
    page = shown(tagged(), OLD, OLD_TAG).replace('</a> <a class="use"', '</a> <a class="more"')
    decision = watched().settle(page)
    assert decision.outcome is Outcome.REPAIRED
    assert column(decision) == [thing["tags"] for thing in tagged()]


def test_a_list_that_has_become_one_text_is_held():
    things = [thing | {"tags": [", ".join(thing["tags"])]} for thing in tagged()]
    decision = watched().settle(shown(things, OLD, OLD_TAG))
    assert decision.outcome is Outcome.REVIEW
    assert "are now one text" in " ".join(decision.reasons)


def test_a_link_that_joins_every_list_is_not_published():
    card = OLD.replace("</div>", '<footer><a class="use" href="/c">Compare</a></footer></div>')
    decision = watched().settle(shown(tagged(), card, OLD_TAG))
    assert column(decision) == [thing["tags"] for thing in tagged()]


def test_a_repair_keeps_every_key_as_it_was_written():
    fields = {
        "name": {"css": "h3", "html": True},
        "price": {"css": ".cost", "replace": [[r"\$", "USD "]], "regex": r"USD \d+"},
        "tags": {"css": "a.use", "many": True, "visible": True},
        "shop": {"css": ".shop", "page": True},
        "kind": {"value": "tool"},
    }
    source = watched(fields, unless={"tags": "joinery"})
    good = source.check(shown(tagged(), OLD, OLD_TAG)).records
    decision = source.settle(shown(tagged(), NEW, NEW_TAG, "<address>Ashford workshop</address>"))
    assert (decision.outcome, decision.records) == (Outcome.REPAIRED, good)
    assert 0 < len(good) < len(source.state.baseline.rows)
    for name, spec in decision.wrapper.to_dict()["fields"].items():
        assert spec | {"css": ""} == fields[name] | {"css": ""}


def test_a_filter_that_leaves_no_record_is_ok_and_a_break_behind_it_is_seen():
    source = watched(where={"name": "lathe"})
    decision = source.check(shown(tagged(seed=2), OLD, OLD_TAG))
    assert (decision.outcome, decision.records) == (Outcome.OK, ())
    decision = source.settle(shown(tagged(seed=2), NEW, NEW_TAG))
    assert (decision.outcome, decision.records) == (Outcome.REPAIRED, ())


def test_pointing_at_any_member_finds_the_list():
    things = tagged()
    things[2]["tags"][1] = "gilding"
    best, *_ = point_at(watched().state, snapshot(shown(things, NEW, NEW_TAG)), {"tags": "gilding"})
    assert column(best) == [thing["tags"] for thing in things]


@pytest.mark.parametrize("towns", [TOWNS[:5], TOWNS[1:7], TOWNS[:1]])
def test_a_list_on_a_one_record_page_is_repaired(towns):
    def page(markup, member, names):
        return site(markup.format("".join(map(member.format, names))), "Harlow block plane")

    wrapper = {"item": "html", "fields": {"name": "h1", "at": {"css": ".stock li", "many": True}}}
    old = page("<h2>Stocked in</h2><ul class='stock'>{}</ul>", "<li>{}</li>", TOWNS[:5])
    new = page("<h2>Stocked in</h2><div class='shops'>{}</div>", "<p>{}</p>", towns)
    decision = Watched(wrapper, old).settle(new)
    offered = decision.records or decision.candidates[0].records
    assert offered == ({"name": "Harlow block plane", "at": towns},)
    assert decision.outcome is Outcome.REPAIRED or towns != TOWNS[:5]


@pytest.mark.parametrize("path", ["$.tags[*]", "$.tags"])
def test_a_list_in_json_is_repaired(path):
    things = tagged()
    old = [{"name": t["name"], "sku": t["sku"], "tags": t["tags"]} for t in things]
    new = [
        {"name": t["name"], "sku": t["sku"], "uses": [{"use": u} for u in t["tags"]]} for t in old
    ]
    fields = {"name": "$.name", "sku": "$.sku", "tags": {"path": path, "many": True}}
    source = Watched({"format": "json", "item": "$[*]", "fields": fields}, json.dumps(old))
    decision = source.settle(json.dumps(new))
    assert column(decision) == [thing["tags"] for thing in things]
    assert decision.wrapper.fields["tags"].path == "$.uses[*].use"


@pytest.mark.parametrize(
    "price", ["{0}<sup>{1}</sup>", "<del>$999.00</del> {0}.{1}", "<i hidden>7</i>{0}.{1}"]
)
def test_a_typed_price_in_new_markup_is_no_alarm(price):
    source = watched(FIELDS | {"price": {"css": ".cost", "type": "price"}})
    things = [t | {"price": price.format(*t["price"].split("."))} for t in tagged()]
    decision = source.check(shown(things, OLD, OLD_TAG))
    assert decision.outcome is Outcome.OK
    assert column(decision, "price") == [float(thing["price"][1:]) for thing in tagged()]


def test_a_baseline_with_a_misreading_of_an_earlier_release_raises_no_alarm():
    things = [t | {"price": "{}<sup>{}</sup>".format(*t["price"].split("."))} for t in tagged()]
    page = shown(things, OLD, OLD_TAG)
    fields = {"name": "h3", "price": {"css": ".cost", "type": "price"}}
    source = Watched({"item": ".tool", "fields": fields}, page)
    glued = tuple(
        row | {"price": row["price"].replace(".", "")} for row in source.state.baseline.rows
    )
    stored = replace(source.state.baseline, rows=glued, reference=glued, contexts=(), layouts=())
    source.state = replace(source.state, baseline=stored)
    assert [source.check(page).outcome for _ in range(2)] == [Outcome.OK] * 2


def test_a_list_that_is_the_only_field_is_repaired_with_its_items():
    def page(row, cell):
        cells = ([t["name"], t["sku"], t["price"]] for t in tools())
        return site("".join(row.format("".join(map(cell.format, each))) for each in cells))

    wrapper = {"item": "ol.row", "fields": {"cells": {"css": "li", "many": True}}}
    source = Watched(wrapper, page("<ol class='row'>{}</ol>", "<li>{}</li>"))
    decision = source.settle(page("<div class='line'>{}</div>", "<p>{}</p>"))
    assert column(decision, "cells") == [[t["name"], t["sku"], t["price"]] for t in tools()]
