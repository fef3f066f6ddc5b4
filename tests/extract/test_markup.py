"""Markup that a browser, a specification or another scraper reads in its own way."""

import json

import pytest

from sentinel.api import extract, repair
from sentinel.model import Outcome
from tests.support.pages import Watched

URL = "https://hall.example/events/list"


def value(page, spec):
    fields = {"page": "title", "v": spec}
    return extract(f"<title>T</title>{page}", {"item": "html", "fields": fields}, url=URL)[0]["v"]


def script(text):
    return f'<script type="application/ld+json">{text}</script>'


EVENT = '{"@type": "Event", "name": "Fair", "price": 9.50}'


@pytest.mark.parametrize(
    "text",
    [
        f"{EVENT};",
        f"// <![CDATA[\n{EVENT}\n// ]]>",
        f"/*<![CDATA[*/[{EVENT}]/*]]>*/",
        f"<![CDATA[{EVENT}]]>",
        f"<!-- {EVENT} -->",
        f'{{"@type": "Place"}}, {EVENT}',
        '{"@type": "Event", /* fee */ "price": 9.50,}',
    ],
)
def test_jsonld_is_read_whatever_stands_around_it(text):
    assert value(script(text), {"jsonld": "Event.price"}) == "9.50"


def notes(page, spec):
    decision = Watched({"item": "html", "fields": {"h": "h1", "v": spec}}).check(
        f"<h1>A</h1>{page}"
    )
    assert decision.outcome is Outcome.OK
    return " ".join(decision.reasons)


def test_damaged_jsonld_is_noted():
    assert "JSON-LD that cannot be read" in notes(script(EVENT[:-12]), {"jsonld": "Event.name"})
    assert "JSON-LD" not in notes(script(EVENT), {"jsonld": "Event.place"})


def test_only_whole_entities_in_jsonld_are_decoded():
    text = json.dumps({"url": "/?a=1&copy=2&notes;&amp;b=&#51;"})
    assert value(script(text), {"jsonld": "url"}) == "/?a=1&copy=2&notes;&b=3"


def test_a_jsonld_list_is_taken_whole_or_noted():
    page = script(json.dumps({"@type": "Event", "keywords": ["clay", "wheel"]}))
    assert value(page, {"jsonld": "Event.keywords", "many": True}) == ["clay", "wheel"]
    assert "first of 2 values" in notes(page, {"jsonld": "Event.keywords"})
    assert not notes(page, {"jsonld": "Event.keywords.1"})


def test_a_jsonld_reference_is_followed_into_another_script():
    event = {"@graph": [{"@type": "Event", "organizer": {"@id": "#ana"}}]}
    person = {"@type": "Place", "owner": {"@id": "#ana", "name": "Ana"}}
    page = script(json.dumps(event)) + script(json.dumps(person))
    assert value(page, {"jsonld": "Event.organizer.name"}) == "Ana"


@pytest.mark.parametrize(
    ("page", "tutor"),
    [
        ("<div>Tutor: <br><br><p>Bring an apron.</p></div>", None),
        ("<p>Tutor: <br><br><p>Bring an apron.", None),
        ("<p><b>Tutor:</b> <br> <br></p><p>Bring an apron.", None),
        ("<p><br><br>Tutor:</p><p>Ana<br><br></p>", "Ana"),
        ("<div><b>Tutor:</b><br><br>Bring an apron.</div>", None),
        ("<div>Tutor: <br>Room: East</div>", None),
        ("<div><b>Room:</b> East<br><b>Tutor:</b><p>Bring an apron.</p></div>", None),
        ("<div><p>Tutor:</p><p>Room: East</p></div>", None),
        ("<div><b>Tutor:</b><br>Ana</div>", "Ana"),
        ("<div><b>Tutor:</b><p>Ana</p></div>", "Ana"),
        ("<div><b>Tutor:</b> Ana<br><br><p>Bring an apron.</p></div>", "Ana"),
        ("<dl><dt>Tutor:</dt><dd>Guest: Ana</dd></dl>", "Guest: Ana"),
    ],
)
def test_a_label_that_is_left_blank_takes_nothing_from_below(page, tutor):
    assert value(page, {"label": "Tutor"}) == tutor


@pytest.mark.parametrize(
    ("table", "rooms"),
    [
        ('<thead><tr><th rowspan="2">Room<th>Class<tbody><tr><td>A<td>x<tr><td>B<td>y', "AB"),
        (
            '<thead><tr><th>Room<th>Class<tbody><tr><td rowspan="5">A<td>x<tbody><tr><td>B<td>y',
            "AB",
        ),
        ('<thead><tr><th>Room<th>Class<tbody><tr><td rowspan="0">A<td>x<tr><td>y', "AA"),
    ],
)
def test_a_span_ends_with_its_row_group(table, rooms):
    fields = {"room": {"column": "Room"}, "class": {"column": "Class"}}
    records = extract(f"<table>{table}</table>", {"item": "tbody tr", "fields": fields})
    assert [tuple(each.values()) for each in records] == list(zip(rooms, "xy", strict=True))


def test_noscript_is_read_as_with_scripts_on():
    page = """<noscript><img src="/pixel"></noscript><meta name="a" content="b"></head>
    <body><p>One<noscript><div>off</noscript> two</p><img src="/kiln.jpg">"""
    assert value(page, "img::attr(src)") == "https://hall.example/kiln.jpg"
    assert value(page, "head meta::attr(content)") == "b"
    assert value(page, "p") == "One two"
    assert value(page, "noscript img::attr(src)") == "https://hall.example/pixel"


@pytest.mark.parametrize(
    ("attr", "written", "link"),
    [
        ("href", r"\docs\plan.pdf", "https://hall.example/docs/plan.pdf"),
        ("href", r"..\plan.pdf?p=a\b", r"https://hall.example/plan.pdf?p=a\b"),
        ("href", r"https:\\cdn.example\a", "https://cdn.example/a"),
        ("href", r"mailto:a\b", r"mailto:a\b"),
        (
            "srcset",
            "/w_1,h_2/s.jpg 1x,l.jpg 2x",
            "https://hall.example/w_1,h_2/s.jpg 1x,https://hall.example/events/l.jpg 2x",
        ),
        (
            "srcset",
            "/s.jpg, /l.jpg 2x",
            "https://hall.example/s.jpg, https://hall.example/l.jpg 2x",
        ),
    ],
)
def test_links_resolve_as_in_a_browser(attr, written, link):
    assert value(f'<a {attr}="{written}">x</a>', {"css": "a", "attr": attr}) == link


def test_a_declared_shadow_tree_is_part_of_the_page():
    inner = '<x-fee><template shadowrootmode="closed"><b>£9</b></template></x-fee>'
    page = f"""<x-class><template shadowrootmode="open"><style>h3 {{}}</style>
    <h3><slot name="title">Untitled</slot></h3><p>With <slot></slot>,
    <slot name="n">daily</slot></p>
    {inner}</template><i slot="title">Pottery</i>Ana</x-class>
    <template><h4>Unused</h4></template>"""
    assert value(page, "x-class h3") == "Pottery"
    assert value(page, "x-class") == "Pottery With Ana, daily £9"
    assert value(page, "h4") is None


def test_contains_matches_the_text_below_an_element():
    page = """<ul><li><b>Raku</b> firing<i>Fee (cash): 4</i><i>x</i></li><li>raku firing</li>
    <li>Glaze<script>"Raku firing"</script></li></ul>"""
    fields = {"fee": {"css": "i:contains('(cash)')"}, "all": {"html": True}}
    assert extract(page, {"item": 'li:contains("Raku firing")', "fields": fields}) == [
        {"fee": "Fee (cash): 4", "all": "<b>Raku</b> firing<i>Fee (cash): 4</i><i>x</i>"}
    ]
    assert extract(page, {"item": "li:not(:contains(firing))"}) == [{"text": "Glaze"}]


def test_text_includes_that_of_children_as_released():
    assert value("<p>Class<b>Full</b></p>", "p::text") == "ClassFull"


TUTORS = ["Ana Roth, Leeds", "Bo Tanaka, York", "Cy Okafor, Hull", "Di Moreau, Bath"]


def test_examples_between_line_breaks_find_their_list():
    page = f"<table><tr><td><h2>Tutors</h2>{'<br>'.join(TUTORS)}</td><td>Open daily</table>"
    best = repair(page, examples=TUTORS[:2])[0]
    assert [record["text"] for record in best.records] == TUTORS
    assert extract(page, best.wrapper) == best.records


def test_examples_between_line_breaks_find_their_fields():
    tutors = [dict(zip(("name", "town"), each.split(", "), strict=True)) for each in TUTORS]
    rows = "".join("<tr><td>{name}<br>{town}<br>Tutor</td></tr>".format(**t) for t in tutors)
    best = repair(f"<table>{rows}</table>", examples=tutors[:2])[0]
    assert extract(f"<table>{rows}</table>", best.wrapper) == tutors
