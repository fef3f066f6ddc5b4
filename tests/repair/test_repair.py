import json
import re
from itertools import groupby

import pytest

from sentinel import api
from sentinel.model import Field, Outcome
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
either_content = pytest.mark.parametrize("things", [OLD, NEW], ids=["same content", "new content"])


def repaired(source, page):
    decision = source.settle(page)
    assert decision.outcome is Outcome.REPAIRED, (decision.reasons, decision.candidates[:2])
    assert source.check(page).outcome is Outcome.OK
    return decision


def hidden_copy(things):
    return site(
        f'<div class="narrow" style="display: none">{each(CARD, things)}</div>'
        f'<div class="wide">{each(CARD, things)}</div>'
    )


def split_over_parents(things):
    groups = (f"<section><h2>Shelf {n}</h2>{each(CARD, things[n::3])}</section>" for n in range(3))
    return site("".join(groups))


def with_header_and_pager_rows(things):
    return site(
        "<table><tr><td>Tool</td><td>Code</td><td>Price</td></tr>"
        + each(ROW, things)
        + '<tr><td colspan="3"><a href="?page=2">Older stock</a></td></tr></table>'
    )


REDESIGNS = {
    "table to cards": cards,
    "inserted column": lambda things: table(
        things,
        '<tr><td><a href="{url}">{name}</a></td><td>{town}</td><td>{sku}</td><td>{price}</td></tr>',
        ("Tool", "Made in", "Code", "Price"),
    ),
    "reordered columns": lambda things: table(
        things,
        '<tr><td>{price}</td><td><a href="{url}">{name}</a></td><td>{sku}</td></tr>',
        ("Price", "Tool", "Code"),
    ),
    "moved link": lambda things: cards(
        things,
        '<div class="tool"><h3>{name}</h3><b>{price}</b><i>{sku}</i>'
        '<a href="/basket?add={sku}">Buy</a> <a href="{url}">Details</a></div>',
    ),
    "hashed classes": lambda things: cards(
        things,
        '<div class="css-1x9k2p"><a class="css-77hq0z" href="{url}">{name}</a>'
        '<span class="css-9b2k1m">{sku}</span><span class="css-4r8t6w">{price}</span></div>',
    ),
    "utility classes": lambda things: cards(
        things,
        '<div class="flex gap-2 md:p-4"><a class="font-bold" href="{url}">{name}</a>'
        '<span class="text-sm w-1/2">{sku}</span><span class="text-sm">{price}</span></div>',
    ),
    "hidden second copy": hidden_copy,
    "header and pager rows": with_header_and_pager_rows,
    "labels glued to values": lambda things: cards(
        things,
        '<div class="tool"><a href="{url}">{name}</a><p>Code: {sku}</p><p>Price: {price}</p></div>',
    ),
    "two fields in one node": lambda things: cards(
        things, '<div class="tool"><a href="{url}">{sku} - {name}</a><p>{price}</p></div>'
    ),
    "record over dt and dd": lambda things: site(
        "<dl>"
        + each(
            '<dt><a href="{url}">{name}</a></dt><dd class="code">{sku}</dd>'
            '<dd class="cost">{price}</dd>',
            things,
        )
        + "</dl>"
    ),
    "record over two rows": lambda things: site(
        "<table>"
        + each(
            '<tr class="head"><td colspan="2"><a href="{url}">{name}</a></td></tr>'
            '<tr class="facts"><td>{sku}</td><td>{price}</td></tr>',
            things,
        )
        + "</table>"
    ),
}


@either_content
@pytest.mark.parametrize("redesign", REDESIGNS)
def test_a_redesigned_table_is_repaired(redesign, things):
    decision = repaired(Watched(good=table(OLD)), REDESIGNS[redesign](things))
    assert decision.records == only(things)


@either_content
def test_cards_that_become_a_table_are_repaired(things):
    decision = repaired(Watched(CARD_WRAPPER, cards(OLD)), table(things))
    assert decision.records == only(things)


@either_content
def test_a_list_split_over_several_parents_is_found_whole(things):
    decision = repaired(Watched(good=table(OLD)), split_over_parents(things))
    assert decision.records == only([*things[0::3], *things[1::3], *things[2::3]])


def test_selectors_use_stable_names_and_no_hashes():
    page = cards(NEW, CARD.replace('class="', 'class="css-1x9k2p mt-2 '))
    wrapper = repaired(Watched(good=table(OLD)), page).wrapper
    assert wrapper.item == "article.tool"
    assert (wrapper.fields["sku"].css, wrapper.fields["price"].css) == ("p.code", "p.cost")


def test_a_css_module_class_is_matched_without_its_hash():
    card = CARD.replace('"tool"', '"Stock_tool__x7Kq2"').replace("article", "div")
    source = Watched(good=table(OLD))
    repaired(source, cards(NEW, card))
    assert source.check(cards(NEW, card.replace("x7Kq2", "9pLm4"))).outcome is Outcome.OK


def test_one_broken_field_is_repaired_and_the_rest_stay_as_written():
    source = Watched(CARD_WRAPPER, cards(OLD))
    before = source.state.wrapper
    decision = repaired(source, cards(NEW, CARD.replace("cost", "amount")))
    assert decision.records == only(NEW)
    assert decision.wrapper.item == before.item
    assert decision.wrapper.fields == {**before.fields, "price": Field("p.amount")}


def test_an_optional_field_stays_null_where_it_is_missing():
    def sparse(things):
        return [{**thing, "sku": thing["sku"] if n % 3 else ""} for n, thing in enumerate(things)]

    page = cards(sparse(NEW)).replace('<p class="code"></p>', "")
    decision = repaired(Watched(good=table(sparse(OLD))), page)
    assert [r["sku"] for r in decision.records] == [t["sku"] or None for t in sparse(NEW)]


def test_typed_values_do_not_change_with_the_format():
    fields = {
        "name": "td:nth-child(1)",
        "day": {"css": "td:nth-child(2)", "type": "date"},
        "price": {"css": "td:nth-child(3)", "type": "price"},
    }
    source = Watched({"item": "tbody tr", "fields": fields})
    row = "<tr><td>{name}</td><td>{day:%m/%d/%Y}</td><td>{price}</td></tr>"
    before = source.check(table(OLD, row, ("Tool", "Listed", "Price"))).records
    german = [{**thing, "price": thing["price"][1:].replace(".", ",") + " $"} for thing in OLD]
    card = "<article><h3>{name}</h3><b>{price}</b><time>{day:%d %B %Y}</time></article>"
    assert repaired(source, cards(german, card)).records == before
    assert before[0]["day"] == "2026-02-13"


@either_content
def test_a_column_that_became_a_group_heading_is_read_from_above(things):
    def by_town(some):
        return sorted(({**t, "town": OLD[n % 3]["town"]} for n, t in enumerate(some)), key=town)

    def town(thing):
        return thing["town"]

    wrapper = {"item": "tbody tr", "fields": {"name": "td", "town": "td:nth-child(2)"}}
    old = table(by_town(OLD), "<tr><td>{name}</td><td>{town}</td></tr>", ("Tool", "Made in"))
    groups = "".join(
        f"<h2>{name}</h2><ul>{each('<li>{name}</li>', members)}</ul>"
        for name, members in groupby(by_town(things), town)
    )
    decision = repaired(Watched(wrapper, old, min_confidence=0.75), site(groups))
    assert decision.records == only(by_town(things), "name", "town")
    assert decision.wrapper.fields["town"].above


def test_a_value_that_moved_into_an_attribute_is_found():
    card = '<div class="tool"><a href="{url}" data-code="{sku}">{name}</a><b>{price}</b></div>'
    decision = repaired(Watched(good=table(OLD)), cards(OLD, card))
    assert decision.records == only(OLD)
    assert decision.wrapper.fields["sku"].attr == "data-code"


def test_a_lazily_loaded_image_is_found_in_its_new_attribute():
    wrapper = {"item": "article", "fields": {"name": "h3", "photo": "img::attr(src)"}}
    card = '<article><img src="{url}.jpg"><h3>{name}</h3></article>'
    decision = repaired(
        Watched(wrapper, cards(OLD, card)), cards(NEW, card.replace("src", "data-src"))
    )
    assert [record["photo"] for record in decision.records] == [t["url"] + ".jpg" for t in NEW]


def test_a_field_found_by_its_header_is_written_by_its_new_header():
    wrapper = {"item": "tbody tr", "fields": {"name": "a", "price": {"column": "Price"}}}
    page = table(NEW, headers=("Tool", "Code", "Our price"))
    assert (
        repaired(Watched(wrapper, table(OLD)), page).wrapper.fields["price"].column == "Our price"
    )


@either_content
def test_a_plain_list_is_repaired(things):
    source = Watched(
        {"item": "#stock li"}, site(f'<ul id="stock">{each("<li>{name}</li>", OLD)}</ul>')
    )
    decision = repaired(source, cards(things, '<p class="entry">{name}</p>'))
    assert [record["text"] for record in decision.records] == [thing["name"] for thing in things]


DETAIL_WRAPPER = {
    "item": "html",
    "fields": {"title": "h1", "width": "li:nth-child(1) b", "length": "li:nth-child(2) b"},
}
OLD_DETAIL = site(
    '<ul class="facts"><li>Width: <b>45 mm</b></li><li>Length: <b>160 mm</b></li></ul>',
    "Harlow block plane",
)


@pytest.mark.parametrize(
    "facts",
    [
        "<dl><dt>Height</dt><dd>70 mm</dd><dt>Length</dt><dd>230 mm</dd>"
        "<dt>Width</dt><dd>52 mm</dd></dl>",
        '<ul class="facts"><li>Length: <b>230 mm</b></li><li>Width: <b>52 mm</b></li></ul>',
        "<p><b>Height:</b> 70 mm<br><b>Length:</b> 230 mm<br><b>Width:</b> 52 mm</p>",
    ],
    ids=["definition list", "same markup in another order", "bare text"],
)
def test_values_that_differ_only_by_their_label_are_told_apart(facts):
    decision = repaired(Watched(DETAIL_WRAPPER, OLD_DETAIL), site(facts, "Brandt smoothing plane"))
    expected = {"title": "Brandt smoothing plane", "width": "52 mm", "length": "230 mm"}
    assert decision.records == (expected,)


def test_a_value_that_is_left_only_in_json_ld_is_read_from_there():
    def page(shown):
        stated = json.dumps({"@type": "Product", "name": "Harlow block plane", "sku": "TL-10442"})
        script = f'<script type="application/ld+json">{stated}</script>'
        return site(shown + script, "Harlow block plane")

    wrapper = {"item": "html", "fields": {"title": "h1", "sku": ".code"}}
    decision = repaired(Watched(wrapper, page('<p class="code">TL-10442</p>')), page(""))
    assert decision.wrapper.fields["sku"] == Field(jsonld="Product.sku")


def test_a_field_that_left_the_page_is_not_filled_from_another_column():
    page = cards(
        NEW, '<article><h3><a href="{url}">{name}</a></h3><p>{town}</p><p>{price}</p></article>'
    )
    decision = Watched(good=table(OLD)).settle(page)
    assert decision.outcome is Outcome.REVIEW


def test_two_columns_that_fit_equally_well_go_to_a_person():
    row = (
        '<tr><td><a href="{url}">{name}</a></td><td>{sku}</td><td>{price}</td><td>{other}</td></tr>'
    )
    things = [
        {**thing, "other": other["price"]} for thing, other in zip(NEW, tools(10, 3), strict=True)
    ]
    page = table(things, row, ("Tool", "Code", "Trade", "Retail"), name="offers")
    decision = Watched(good=table(OLD)).settle(page)
    assert decision.outcome is Outcome.REVIEW
    offered = {
        tuple(r["price"] for r in candidate.records) for candidate in decision.candidates[:2]
    }
    assert offered == {tuple(t[name] for t in things) for name in ("price", "other")}
    assert sum(candidate.confidence for candidate in decision.candidates) <= 1.001


@pytest.mark.parametrize("wrapper", [TABLE_WRAPPER, {"item": "table.stock td:nth-child(1)"}])
def test_a_page_with_only_decoys_is_never_repaired(wrapper):
    reviews = each("<li>{town} customer: quick delivery and careful packing</li>", NEW)
    page = re.sub("<nav>|</nav>", "", site(f"<h2>What people say</h2><ul>{reviews}</ul>"))
    assert not Watched(wrapper, table(OLD)).settle(page).outcome.publishes


def test_a_candidate_says_why_it_was_chosen():
    decision = Watched(good=table(OLD), min_confidence=1).settle(cards(OLD))
    assert decision.outcome is Outcome.REVIEW
    assert "Finds 12 records; the last good check had 12." in decision.candidates[0].reasons
    assert "`sku`: 12 of 12 values are known ones." in decision.candidates[0].reasons
    assert decision.reasons[-1].endswith("and a repair needs 100%.")


@pytest.mark.parametrize("names", [("name",), ("name", "price")])
def test_a_first_wrapper_is_learned_from_two_examples(names):
    source = Watched(None, examples=only(OLD[2:4], *names))
    assert repaired(source, cards(OLD)).records == only(OLD, *names)


def test_examples_are_found_where_only_a_comma_parts_the_fields():
    source = Watched(None, examples=only(OLD[:3], "name", "town"), min_confidence=0.5)
    page = site(f"<ul>{each('<li><a href={url}>{name}</a>, {town}</li>', OLD[:4])}</ul>")
    assert repaired(source, page).records == only(OLD[:4], "name", "town")


def test_examples_that_are_not_on_the_page_teach_nothing():
    source = Watched(None, examples=({"text": "Ada Quill"}, {"text": "Ben Marsh"}))
    assert source.settle(cards(OLD)).outcome is Outcome.REVIEW


def test_examples_with_stray_and_missing_words_still_lead_to_the_whole_values():
    line = '<li><span class="count">{sku}</span> <span>{name}</span> from {town}</li>'
    page = site(f"<ul>{each(line, OLD)}</ul>")
    scraps = [f"{OLD[0]['sku']} quokka", f"zither {OLD[5]['name'].split()[-1]} {OLD[5]['town']}"]
    best = api.repair(page, examples=scraps)[0]
    assert [r["text"] for r in best.records] == [
        "{sku} {name} from {town}".format(**thing) for thing in OLD
    ]
