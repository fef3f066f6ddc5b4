import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sentinel.errors import WrapperError
from sentinel.extract import Document, extract_rows, parse_wrapper
from sentinel.extract.text import text_of
from sentinel.extract.values.convert import convert
from sentinel.model import Page

URL = "https://shop.example/list/"


def values(html, item, field=None, **page):
    body = html.encode() if isinstance(html, str) else html
    wrapper = parse_wrapper({"item": item, "fields": {"value": field or {}, "own": {}}})
    return [row["value"] for row in extract_rows(wrapper, Document(Page(body, URL, **page)))]


@pytest.mark.parametrize(
    ("body", "content_type", "text"),
    [
        (b"\xef\xbb\xbf<p>Th\xc3\xa9</p>", "text/html; charset=windows-1252", "Thé"),
        ("<p>Thé</p>".encode("utf-16"), "text/html; charset=utf-8", "Thé"),
        (b'<meta charset="windows-1252"><p>Th\xe9</p>', "text/html", "Thé"),
        (b"<p>\x805</p>", "text/html; charset=ISO-8859-1", "€5"),
        (b"<p>\xa35.20</p>", None, "£5.20"),
        (b"<p>Th\xe9</p>", None, "Thé"),
        (
            '<!-- <meta charset="koi8-r"> --><META CHARSET=cp1251><p>Чай</p>'.encode("cp1251"),
            None,
            "Чай",
        ),
        ("<p>①お茶</p>".encode("cp932"), "text/html; charset=Shift_JIS", "①お茶"),
    ],
)
def test_pages_are_decoded_in_a_browsers_order(body, content_type, text):
    assert values(body, "p", content_type=content_type) == [text]


def test_the_encoding_setting_overrides_the_page():
    body = '<meta charset="windows-1252"><p>Чай</p>'.encode("koi8-r")
    assert values(body, "p", encoding="koi8-r") == ["Чай"]


@pytest.mark.parametrize(
    ("html", "item", "field", "expected"),
    [
        (
            '<base href="/media/"><li>a<img src="t.png">',
            "li",
            "img::attr(src)",
            ["https://shop.example/media/t.png"],
        ),
        (
            '<li><a href=" ../x ">a</a><li><a href="http://[">b</a>',
            "li",
            "a::attr(HREF)",
            ["https://shop.example/x", "http://["],
        ),
        ("<table><tr><td>Saw</td></tr></table>", "table > tbody > tr", None, ["Saw"]),
        ("<li>3&nbsp;saws</li><li>7\n saws</li>", "li", None, ["3 saws", "7 saws"]),
        ('<div class="r"><div>Saw</div><div>4</div></div>', ".r", "div", ["Saw"]),
        ('<p class="a b">Saw</p><p class="a">Saw</p>', "p.a, p.b", None, ["Saw", "Saw"]),
        (
            "<p>1 Kiln Rd<br>Elgin</p><p>Sa<b>w</b><script>x=1</script></p>",
            "p",
            None,
            ["1 Kiln Rd Elgin", "Saw"],
        ),
        ("<li>a<b>1</b><li>b<li>c<b>3</b>", "li", "b::text", ["1", None, "3"]),
        ("<li>a</li><li> </li>", "li", None, ["a"]),
        (
            '<li>a<noscript><img src="/1"></noscript><img src="/2">',
            "li",
            "img::attr(src)",
            ["https://shop.example/2"],
        ),
        ("<li>27859 - Saw<li>Plane", "li", {"regex": r"^\d+ - (.+)"}, ["Saw", None]),
        ("<dl><dt>A<dd>1<dt>B<dt>C<dd><b>3</b></dl><dd>4", "dt", {"after": "dd"}, ["1", None, "3"]),
        (
            "<table><tr class=a><td>A<tr><td>x<td><b>1</b></table>",
            ".a",
            {"after": "td + td", "css": "b"},
            ["1"],
        ),
        (
            "<p>a</p><h2>X</h2><div><p>b<p>c</div><h2>Y</h2><p>d",
            "p",
            {"above": "h2"},
            [None, "X", "X", "Y"],
        ),
    ],
)
def test_a_field_gives_its_value(html, item, field, expected):
    assert values(html, item, field) == expected


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<dl><dt>Height</dt><dd>1</dd><dt>WIDTH</dt><dd>2 mm</dd></dl>", "2 mm"),
        ("<table><tr><th><b>Width</b> :</th><td>2 <i>mm</i></td></tr></table>", "2 mm"),
        ("<p><b>Width:</b> 2 <i>mm</i><br><b>Height:</b> 1</p>", "2 mm"),
        ("<p><b>Width:</b> 2 mm <b>Height:</b> 1</p>", "2 mm"),
        ("<p>Width: <b>2 mm</b></p>", "2 mm"),
        ("<p>Width: 2 mm</p>", "2 mm"),
        ("<p><b>2 mm</b> <span>width</span></p>", "2 mm"),
        ("<dl><dt>Width</dt><dd></dd><dt>Height</dt><dd>1</dd></dl>", None),
        ("<p><b>Width:</b> <b>Height:</b> 1</p>", None),
        ("<p>Width of blade: 2 mm</p>", None),
    ],
)
def test_a_value_is_found_beside_its_label(html, expected):
    assert values(html, "html", {"label": "Width"}) == [expected]


def test_a_column_is_found_through_spans():
    html = """<table><tr><th colspan=2>Tool<th>Price
    <tr><td rowspan=2>Saws<td>Tenon<td>$9<tr><td>Coping<td>$5<tr><td colspan=3>Page 2</table>"""
    assert values(html, "tr", {"column": "price"}) == [None, "$9", "$5", None]


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("Product.name", "Saw & file"),
        ("offers.price", "9.50"),
        ("offers.1.price", "7"),
        ("x.y", None),
    ],
)
def test_a_value_is_read_from_json_ld(path, expected):
    product = {
        "@type": ["Product"],
        "name": "Saw &amp; file",
        "offers": [{"price": 0}, {"price": 7}],
    }
    graph = json.dumps({"@graph": [{"@type": "WebSite", "name": "Shop"}, product]})
    scripts = ("{broken", graph.replace(": 0", ": 9.50"))
    html = "".join(f'<script type="application/ld+json">{script}</script>' for script in scripts)
    assert values(html + "<p>text", "html", {"jsonld": path}) == [expected]


def converted(texts, **spec):
    result = convert([{"x": t} for t in texts], parse_wrapper({"item": "p", "fields": {"x": spec}}))
    return [record["x"] for record in result.records], result.problems


@pytest.mark.parametrize(
    ("text", "number"),
    [
        *(("$1,299.00", 1299), ("1.299,50 €", 1299.5), ("1 299,50 kr", 1299.5), ("$1,299", 1299)),
        *(("CHF 1'299.50", 1299.5), ("Rs.99", 99), ("-$4.20", -4.2), ("−3", -3), (".5", 0.5)),
        *(("12 reviews", 12), ("1.2k", 1200), ("5km", 5), ("0.125", 0.125), ("1.234.567", 1234567)),
        *(("１２３", 123), ("45 m²", 45), ("(12.00)", -12), ("SKU-12", 12), ("1,23,456", 123456)),
    ],
)
def test_a_number_is_read_in_any_format(text, number):
    assert converted([text], type="number") == ([number], [])


@pytest.mark.parametrize(
    "text",
    [
        *("2026-03-04", "2026-03-04T23:30:00-05:00", "March 4, 2026", "Wed, 4 Mar 2026 09:00"),
        *("4. März 2026", "4 de marzo de 2026", "2026年3月4日", "Posted: 4th March 2026"),
    ],
)
def test_a_date_is_read_in_any_format(text):
    assert converted([text], type="date") == (["2026-03-04"], [])


def test_what_one_value_leaves_open_is_settled_by_the_others_or_by_a_setting():
    assert converted(["03/04/26", "25/04/26"], type="date")[0] == ["2026-04-03", "2026-04-25"]
    assert converted(["03/04/2026"], type="date", date_order="MDY")[0] == ["2026-03-04"]
    assert converted(["1.234", "9,50"], type="price")[0] == [1234, 9.5]
    assert converted(["1.234"], type="number", decimal=".")[0] == [1.234]


@pytest.mark.parametrize(
    ("texts", "spec", "words"),
    [
        (["03/04/2026"], {"type": "date"}, "day and month could be either way"),
        (["03/25/2026"], {"type": "date", "date_order": "DMY"}, "no date in the order DMY"),
        (["1.234"], {"type": "number"}, "decimals or thousands"),
        (["yesterday"], {"type": "date"}, "cannot be read as a date"),
        (["4 to 6"], {"type": "number"}, "cannot be read as a number"),
    ],
)
def test_an_ambiguous_value_is_reported_and_not_guessed(texts, spec, words):
    found, problems = converted(texts, **spec)
    assert found == [None]
    assert words in problems[0]


def test_a_few_unreadable_values_become_null():
    assert converted(["$4", "$5", "Sold out"], type="price") == ([4, 5, None], [])


@pytest.mark.parametrize(
    ("wrapper", "words"),
    [
        ({"item": "table/tr"}, "`item` looks like XPath"),
        ({"item": "p", "fields": {"a": "td/a/@href"}}, "`fields.a` looks like XPath"),
        ({"item": "p[a"}, "not closed"),
        ({"item": "p", "fields": {"a": "> b"}}, "already starts at the item"),
        ({"item": ".md:flex"}, "write a colon"),
        ({"item": "#list\u00a0tr"}, "non-breaking space"),
        ({"item": "p", "fields": {"a": {"atr": "x"}}}, "Did you mean `attr`?"),
        ({"item": "p", "fields": {"a": {"label": "x", "column": "y"}}}, "Keep one"),
        ({"item": "p", "fields": {"a": {"regex": "("}}}, "no regular expression"),
        ({"item": "p", "fields": {"a": {"type": "int"}}}, 'Use one of "number"'),
        ({"item": "p", "fields": {"a": {"date_order": "DMY"}}}, 'needs type = "date"'),
        ({"item": "p", "fields": {"a": 3}}, "must be a selector"),
        ({"fields": {"a": "b"}}, "`item` is missing"),
    ],
)
def test_a_bad_wrapper_is_refused_with_the_way_out(wrapper, words):
    with pytest.raises(WrapperError) as error:
        parse_wrapper(wrapper)
    assert words in str(error.value)


@pytest.mark.parametrize(
    "css", ['a[href^="//x/a/b"]', r"div.w-1\/2", "a[title='[@x]']", "p:has(> a)"]
)
def test_css_that_resembles_xpath_is_accepted(css):
    assert parse_wrapper({"item": css}).item == css


SCRAPS = [
    "<p>",
    "</p>",
    "<b>",
    "</b>",
    "<br>",
    "<td>",
    "<!--c-->",
    "<style>s</style>",
    " ",
    "a",
    "\xa0",
]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(SCRAPS), max_size=14))
def test_the_tree_and_the_parser_agree_on_every_nodes_text(scraps):
    tree = Document(Page("".join(scraps).encode())).tree
    shown = [node for node in tree.nodes if node.tag != "style"]
    assert [node.text for node in shown] == [text_of(tree.sources[node.index]) for node in shown]


def test_nesting_deeper_than_pythons_stack_is_read():
    document = Document(Page(b"<span>" * 3000 + b"deep"))
    assert text_of(document.root) == document.tree.root.text == "deep"
