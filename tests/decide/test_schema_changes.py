"""What a check makes of a changed API, feed or table."""

import json

import pytest

from sentinel.model import Outcome
from tests.support import documents
from tests.support.documents import (
    CSV_WRAPPER,
    FEED_WRAPPER,
    JSON_WRAPPER,
    LOTS,
    NAMES,
    OTHER_LOTS,
    api,
    records,
    renamed,
    table,
)
from tests.support.pages import Watched

KNOWN_OR_NEW = pytest.mark.parametrize("lots", [LOTS, OTHER_LOTS], ids=["known", "new"])


def repaired(source, body, expected):
    """The committed wrapper's item and its fields' paths."""
    decision = source.settle(body)
    assert decision.outcome is Outcome.REPAIRED, decision
    assert json.dumps(decision.records) == json.dumps(expected)
    assert source.check(body).outcome is Outcome.OK
    wrapper = decision.wrapper
    return [wrapper.item, *(spec.path or spec.column for spec in wrapper.fields.values())]


def outcomes(source, body):
    return {source.check(body).outcome for _ in range(3)}


@KNOWN_OR_NEW
def test_added_and_reordered_keys_change_nothing(lots):
    changed = [{"id": n, **dict(reversed(lot.items()))} for n, lot in enumerate(lots)]
    decision = Watched(JSON_WRAPPER, api()).check(api(changed, version=2))
    assert (decision.outcome, list(decision.records)) == (Outcome.OK, records(lots))


@KNOWN_OR_NEW
def test_a_list_that_moves_is_followed(lots):
    body = json.dumps({"data": {"car-parks": {"edges": [{"node": lot} for lot in lots]}}})
    assert repaired(Watched(JSON_WRAPPER, api()), body, records(lots)) == [
        "$.data['car-parks'].edges[*]",
        *(f"$.node.{name}" for name in NAMES),
    ]


@KNOWN_OR_NEW
def test_a_key_in_another_spelling_is_followed(lots):
    body = api(renamed(lots, name="lotName", spaces="Spaces", url="link"))
    found = repaired(Watched(JSON_WRAPPER, api()), body, records(lots))
    assert found == ["$.lots[*]", "$.lotName", "$.Spaces", "$.price", "$.link"]


def test_known_values_confirm_any_new_keys():
    body = api(renamed(LOTS, name="n", spaces="kap", price="eur", url="u"), key="r")
    found = repaired(Watched(JSON_WRAPPER, api()), body, records())
    assert found == ["$.r[*]", "$.n", "$.kap", "$.eur", "$.u"]


def test_values_that_move_into_named_pairs_are_found_by_name():
    def entry(number, lot):
        pairs = [{"key": name, "value": lot[name]} for name in ("spaces", "price")]
        return {"name": lot["name"], "url": lot["url"], "facts": pairs[:: 1 if number % 2 else -1]}

    body = api([entry(*each) for each in enumerate(LOTS)])
    assert "$.facts[?@.key=='price'].value" in repaired(
        Watched(JSON_WRAPPER, api()), body, records()
    )


def test_a_list_field_and_a_value_of_the_page_are_repaired():
    tagged = [lot | {"tags": lot["name"].lower().split()} for lot in LOTS]
    more = {"tags": {"path": "$.tags", "many": True}, "at": {"path": "$.updated", "page": True}}
    source = Watched(JSON_WRAPPER | {"fields": {"name": "$.name", **more}}, api(tagged))
    at = json.loads(api())["updated"]
    entries = [lot | {"labels": [{"text": tag} for tag in lot["tags"]]} for lot in tagged]
    body = json.dumps({"meta": {"updated": at}, "data": renamed(entries, tags=None)})
    expected = [record | {"at": at} for record in records(tagged, ["name", "tags"])]
    found = repaired(source, body, expected)
    assert found == ["$.data[*]", "$.name", "$.labels[*].text", "$.meta.updated"]


def test_an_array_that_becomes_a_map_by_id_is_followed():
    body = json.dumps({"byId": {f"p{number}": lot for number, lot in enumerate(LOTS)}})
    assert repaired(Watched(JSON_WRAPPER, api()), body, records())[0] == "$.byId[*]"


def test_rows_that_are_arrays_are_followed_when_a_column_is_inserted():
    wrapper = JSON_WRAPPER | {"fields": {name: f"$[{n}]" for n, name in enumerate(NAMES)}}
    source = Watched(wrapper, api([list(lot.values()) for lot in LOTS]))
    body = api([[lot["name"], 300 - n, *list(lot.values())[1:]] for n, lot in enumerate(LOTS)])
    assert repaired(source, body, records())[1:] == ["$[0]", "$[2]", "$[3]", "$[4]"]


@pytest.mark.parametrize("key", ["open", "is_open"])
def test_the_authors_filter_is_kept(key):
    source = Watched(JSON_WRAPPER | {"item": "$.lots[?@.open==true]"}, api())
    wanted = records([lot for lot in LOTS if lot["open"]])
    found = repaired(source, api(renamed(LOTS, open=key), key="results"), wanted)
    assert found[0] == f"$.results[?@.{key}==true]"


def test_a_filter_that_cannot_be_kept_goes_to_a_person():
    source = Watched(JSON_WRAPPER | {"item": "$.lots[?@.open==true]"}, api())
    assert source.settle(api(renamed(LOTS, open=None), key="results")).outcome is Outcome.REVIEW


def test_a_single_field_is_written_below_its_entry():
    source = Watched(JSON_WRAPPER | {"fields": {"name": "$.name"}}, api())
    body = api(renamed(LOTS, name="title"), key="items")
    assert repaired(source, body, records(names=["name"])) == ["$.items[*]", "$.title"]


def test_a_document_that_is_one_record_is_repaired():
    source = Watched(JSON_WRAPPER | {"item": "$"}, json.dumps(LOTS[1]))
    body = json.dumps({"ok": True, "lot": LOTS[1]})
    assert repaired(source, body, records(LOTS[1:2])) == ["$", *(f"$.lot.{n}" for n in NAMES)]


@KNOWN_OR_NEW
@pytest.mark.parametrize(("wrapper", "write"), [(JSON_WRAPPER, api), (CSV_WRAPPER, table)])
@pytest.mark.parametrize("key", ["weight", "night_price"])
@pytest.mark.parametrize("more", [{}, {"name": "title", "url": "link"}], ids=["alone", "redesign"])
def test_a_number_that_has_gone_is_not_replaced_by_a_new_one(lots, wrapper, write, key, more):
    prices = [lot["price"] for lot in lots]
    others = [lot | {key: prices[n - 1]} for n, lot in enumerate(lots)]
    source = Watched(wrapper, write())
    assert outcomes(source, write(renamed(others, price=None, **more))) == {"suspect", "review"}


@KNOWN_OR_NEW
def test_a_field_does_not_fall_to_a_key_that_held_something_else(lots):
    def with_operator(lots):
        return [lot | {"operator_name": f"{lot['name'].split()[0]} Parking"} for lot in lots]

    source = Watched(JSON_WRAPPER, api(with_operator(LOTS)))
    assert outcomes(source, api(renamed(with_operator(lots), name=None))) == {"suspect", "review"}


def test_a_nested_key_of_the_same_name_needs_the_known_values():
    owned = [
        lot | {"owner": {"name": other["name"]}}
        for lot, other in zip(LOTS, OTHER_LOTS, strict=True)
    ]
    source = Watched(JSON_WRAPPER, api())
    assert outcomes(source, api(renamed(owned, name=None))) == {"suspect", "review"}


def test_a_key_that_is_still_there_is_not_left_for_its_old_values():
    today = [lot | {"price": lot["price"] + 0.5, "previous": lot["price"]} for lot in LOTS]
    decision = Watched(JSON_WRAPPER, api()).settle(api(today, key="results"))
    best = decision.wrapper or decision.candidates[0].wrapper
    assert best.fields["price"].path == "$.price"


@pytest.mark.parametrize("allow_empty", [False, True])
@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ({"error": {"name": "QuotaError", "url": "https://parking.example/help"}}, "QuotaError"),
        ({"errors": OTHER_LOTS[:3]}, "error"),
        ({"message": "No such route"}, "No such route"),
        ({"success": False, "lots": []}, "error"),
        ({"lots": [], "nearby": OTHER_LOTS}, "empty list"),
        ({"lots": None}, ""),
        ({}, ""),
    ],
)
def test_an_error_object_is_no_redesign_and_no_empty_list(answer, words, allow_empty):
    source = Watched(JSON_WRAPPER, api(), allow_empty=allow_empty)
    assert outcomes(source, json.dumps(answer)) == {Outcome.UNAVAILABLE}
    assert words in source.check(json.dumps(answer)).reasons[0]


def test_an_error_object_is_no_record_of_a_bare_array():
    source = Watched(JSON_WRAPPER | {"item": "$[*]"}, json.dumps(LOTS))
    assert outcomes(source, json.dumps({"error": OTHER_LOTS[0]})) == {Outcome.UNAVAILABLE}


@pytest.mark.parametrize(
    ("wrapper", "good", "empty"),
    [
        (JSON_WRAPPER, api(archive=OTHER_LOTS), api([], archive=OTHER_LOTS[1:])),
        (FEED_WRAPPER, documents.rss(), documents.rss([])),
        (CSV_WRAPPER, table(), table().partition("\n")[0]),
    ],
    ids=["json", "xml", "csv"],
)
def test_an_empty_list_is_published_only_if_allowed(wrapper, good, empty):
    assert outcomes(Watched(wrapper, good), empty) == {Outcome.UNAVAILABLE}
    decision = Watched(wrapper, good, allow_empty=True).check(empty)
    assert (decision.outcome, decision.records) == (Outcome.OK, ())


def test_a_new_list_of_other_things_is_not_taken_for_its_common_keys():
    source = Watched(JSON_WRAPPER | {"fields": {"name": "$.name", "url": "$.url"}}, api())
    links = [
        {"name": word, "url": f"https://docs.example/{word}", "method": "GET", "auth": "key"}
        for word in ("Migration guide", "Status", "Version 2 reference", "Support")
    ]
    assert not any(each.publishes for each in outcomes(source, api(links, key="links")))


def test_a_record_may_move_to_a_list_that_was_empty():
    decision = Watched(JSON_WRAPPER, api(full=[])).check(api(LOTS[2:], full=LOTS[:2]))
    assert (decision.outcome, list(decision.records)) == (Outcome.OK, records(LOTS[2:]))


@pytest.mark.parametrize("before", [OTHER_LOTS, []])
def test_a_list_that_was_passed_over_is_not_taken_when_the_wanted_one_goes(before):
    source = Watched(JSON_WRAPPER, api(planned=before))
    assert not any(each.publishes for each in outcomes(source, api(LOTS[:6], key="planned")))


@KNOWN_OR_NEW
def test_rss_that_becomes_atom_is_followed(lots):
    source = Watched(FEED_WRAPPER, documents.rss())
    found = repaired(source, documents.atom(lots), records(lots, ["name", "url"]))
    assert found == ["/feed/entry", "./title", "./link[@rel='alternate']/@href"]


def test_renamed_columns_are_followed():
    body = table(renamed(LOTS, name="Car park", spaces="Capacity"), delimiter=";")
    found = repaired(Watched(CSV_WRAPPER, table()), body, records(kind=str))
    assert found == ["", "Car park", "Capacity", "price", "url"]


def test_no_cut_inside_a_line_of_csv_is_published():
    body = table(renamed(LOTS, open=None), lineterminator="\n")
    for length in range(len(body) - 130, len(body) - 1):
        if body[length - 1] != "\n":
            decision = Watched(CSV_WRAPPER, body).check(body[:length])
            assert "cut off" in decision.reasons[0], body[:length]
    assert Watched(CSV_WRAPPER, body).check(body.rstrip()).outcome is Outcome.OK


def test_json_that_moves_to_another_script_is_followed():
    wrapper = {"json_in": "script#data", "item": "$.lots[*]", "fields": JSON_WRAPPER["fields"]}
    source = Watched(wrapper, documents.page([], script=f"<script id=data>{api()}</script>"))
    assert "matches nothing" in source.check(documents.page([])).reasons[0]
    body = documents.page([], script=f"<script>window.store = {api(key='all')};</script>")
    assert repaired(source, body, records())[0] == "$.all[*]"
    assert source.state.wrapper.format.json_in == "//script[contains(., 'store')]"


@pytest.mark.parametrize("item", ["//table[@id='lots']/tr[td]", "//table[@id='lots']//tr[td/a]"])
def test_an_xpath_wrapper_on_html_is_verified_and_repaired(item):
    fields = {"name": "./td[1]", "spaces": "./td[2]", "url": ".//a/@href"}
    source = Watched({"item": item, "fields": fields}, documents.page())
    assert source.check(documents.page(LOTS[1:])).outcome is Outcome.OK
    cards = "".join(
        f"<div class=lot><h3><a href={lot['url']}>{lot['name']}</a></h3>"
        f"<p class=spaces>{lot['spaces']}</p></div>"
        for lot in LOTS
    )
    decision = source.settle(documents.page([], script=cards))
    assert (decision.outcome, list(decision.records)) == ("repaired", records(LOTS, fields, str))
