"""Reading JSON, XML, tables and embedded JSON, and XPath on HTML."""

import io
import json
import subprocess
import sys
import tomllib
import zipfile
from datetime import date

import pytest

from sentinel.api import SentinelError, extract
from sentinel.config.toml.writer import wrapper_from_toml, wrapper_toml
from sentinel.extract import parse_wrapper
from sentinel.model import Wrapper
from tests.support import documents
from tests.support.documents import CSV_WRAPPER, FEED_WRAPPER, JSON_WRAPPER, LOTS, records


def values(body, item, field, **form):
    found = extract(
        body, {**form, "item": item, "fields": {"v": field}}, url="https://a.example/x/"
    )
    return [record["v"] for record in found]


def refusal(body, wrapper):
    with pytest.raises(SentinelError) as error:
        extract(body, wrapper)
    return str(error.value)


def test_json_numbers_and_booleans_keep_their_types():
    body = '[{"v": 0}, {"v": false}, {"v": 1.50}, {"v": "7"}, {"v": null}, {"v": NaN}, {"v": 1e3}]'
    assert json.dumps(values(body, "$[*]", "$.v", format="json")) == '[0, false, 1.5, "7", 1000.0]'


def test_a_json_number_is_never_ambiguous():
    field = {"path": "$.v", "type": "number"}
    assert values('[{"v": 1.234}, {"v": -2}]', "$[*]", field, format="json") == [1.234, -2]


@pytest.mark.parametrize(
    ("item", "field", "expected"),
    [
        ("$.a[?@.n > 1]", "$['x-y']", ["<b>two</b> & more"]),
        ("$..tags[*]", {}, ["p", "q"]),
        ("$.a[*]", "$.tags[-1]", ["q"]),
        ("$", "$.a[0].n", [1]),
        ("$.a[*]", {"path": "$['x-y']", "regex": r"\w{3}"}, ["one", "two"]),
    ],
)
def test_jsonpath_selects_items_and_fields(item, field, expected):
    data = {
        "a": [{"n": 1, "x-y": " one\n", "tags": ["p", "q"]}, {"n": 2, "x-y": "<b>two</b> & more"}]
    }
    assert values(json.dumps(data), item, field, format="json") == expected


@pytest.mark.parametrize(
    "form",
    ["\ufeff{}", ")]}}',\n{}", "show({});", "\n\n{}\n"],
    ids=["mark", "guard", "call", "blank"],
)
def test_json_is_read_as_servers_wrap_it(form):
    assert extract(form.format(documents.api()).encode(), JSON_WRAPPER) == records()


def test_json_lines_are_an_array():
    body = "\n".join(map(json.dumps, LOTS))
    assert extract(body, JSON_WRAPPER | {"item": "$[*]"}) == records()


FEED = """
<?xml version="1.0" encoding="ISO-8859-1"?>
<rss xmlns:m="urn:m" xmlns:atom="urn:a"><channel><item id="7">
<m:title>Photo</m:title><title>Café &amp; bar&nbsp;& more\x0b</title>
<atom:link href="/self"/><link>https://a.example/1</link>
<m:text><![CDATA[<p>a &amp; b</p>]]></m:text><div>one <b>two</b>, three</div>
</item></channel></rss>""".encode("latin-1")


@pytest.mark.parametrize(
    ("field", "expected"),
    [
        ("./title", "Café & bar & more"),
        ("./m:title", "Photo"),
        ("./other:text", "<p>a &amp; b</p>"),
        ("./link", "https://a.example/1"),
        ("./link/@href", "/self"),
        ("@id", "7"),
        ("./div", "one two, three"),
        ("./div/text()", "one"),
        ("concat(@id, ':', count(./*) div 2)", "7:3"),
        ("self::*[title and @id * 2 = 14]/m:title", "Photo"),
    ],
)
def test_xml_names_match_whatever_their_namespace(field, expected):
    assert values(FEED, "/rss/channel/item", field, format="xml") == [expected]


def test_an_entity_reaches_no_file_and_no_server(tmp_path, site):
    (secret := tmp_path / "secret.txt").write_text("hidden")
    for target in (secret.as_uri(), site.serve("/entity", "hidden")):
        body = f'<!DOCTYPE r [<!ENTITY e SYSTEM "{target}">]><r><item><title>&e;</title></item></r>'
        assert "external" in refusal(body, FEED_WRAPPER)
    dtd = site.serve("/entity.dtd", '<!ENTITY e "hidden">')
    body = f'<!DOCTYPE r SYSTEM "{dtd}" [<!ENTITY own "Ours">]><r><item>&own;</item></r>'
    assert values(body, "//item", {}, format="xml") == ["Ours"]
    assert not site.hits("/entity") and not site.hits("/entity.dtd")


def bomb():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/sharedStrings.xml", b" " * 61_000_000)
    return file.getvalue()


def laughs():
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    return f'<!DOCTYPE r [<!ENTITY e0 "ha">{entities}]><r><item>&e10;</item></r>'


XLSX_WRAPPER = CSV_WRAPPER | {"format": "xlsx"}
ICAL_WRAPPER = {"format": "ical", "fields": {"title": "SUMMARY"}}


@pytest.mark.parametrize(
    ("make", "wrapper", "words"),
    [
        (lambda: "[" * 100_000 + "]" * 100_000, JSON_WRAPPER, "nested over"),
        (lambda: "[" * 200 + "]" * 200, JSON_WRAPPER, "nested over"),
        (lambda: "<a>" * 5000 + "</a>" * 5000, FEED_WRAPPER, "nested over"),
        (lambda: "[" + "1," * 400_000 + "1]", JSON_WRAPPER, "over 400,000 values"),
        (lambda: "[" * 80 + "]" * 80, JSON_WRAPPER | {"item": "$..*..*..*..*"}, "Narrow it"),
        (laughs, FEED_WRAPPER, "far too large"),
        (bomb, XLSX_WRAPPER, "unpacks to over 60 MB"),
        (lambda: documents.workbook(a=[["x"]])[:-100], XLSX_WRAPPER, "cut off"),
        (lambda: documents.workbook(a=[["x"]]), XLSX_WRAPPER | {"sheet": "b"}, 'It has "a"'),
        (lambda: "BEGIN:VCALENDAR\nBEGIN:VEVENT\nSUMMARY:a\nEND:VEVENT\n", ICAL_WRAPPER, "cut off"),
        (lambda: "<html><title>Sign in</title>", JSON_WRAPPER, 'HTML, not JSON: "Sign in"'),
        (lambda: "<html><title>Sign in</title>", CSV_WRAPPER, "HTML, not CSV"),
        (lambda: '{"error": "busy"}', CSV_WRAPPER, "JSON, not CSV"),
        (lambda: "Try again later", JSON_WRAPPER, '"Try again later"'),
        (lambda: '{"lots": [{"name": "a"}]} {', JSON_WRAPPER, "JSON"),
    ],
)
def test_a_body_that_cannot_be_read_is_refused_with_the_cause(make, wrapper, words):
    assert words in refusal(make(), wrapper)


@pytest.mark.parametrize(
    ("body", "wrapper"), [(documents.api(), JSON_WRAPPER), (documents.rss(), FEED_WRAPPER)]
)
def test_no_part_of_a_document_is_read(body, wrapper):
    for length in range(60, len(body), 7):
        assert "cut off" in refusal(body[:length], wrapper), body[:length]


@pytest.mark.parametrize(
    "body",
    [
        documents.table().encode("utf-8-sig"),
        documents.table(delimiter="\t").encode("utf-16"),
        documents.table(delimiter=";", lineterminator="\r"),
        "sep=|\n" + documents.table(delimiter="|"),
        "Car parks,as of,today,,\nby,the,city,of,Ely\n\n" + documents.table(),
        documents.table().replace("\r\n", "\r\n,,,,\r\n\r\n"),
        documents.table() + "\r\nSource: the city",
        documents.table().replace("name,spaces", "Name , SPACES").rstrip(),
    ],
)
def test_csv_is_read_as_publishers_save_it(body):
    assert extract(body, CSV_WRAPPER) == records(kind=str)


def test_a_table_with_too_many_values_is_read_if_few_of_its_columns_are_taken():
    body = "".join(",".join(f"{row}-{n}" for n in range(100)) + "\n" for row in range(4100))
    assert values(body, None, "0-7", format="csv")[-1] == "4099-7"


def test_columns_that_differ_only_in_signs_stay_apart():
    wrapper = {"format": "csv", "fields": {"a": "Cases %", "b": "Cases", "c": "Cases (2)"}}
    assert extract("Cases,Cases %,Cases\n1,2,3\n", wrapper) == [{"a": "2", "b": "1", "c": "3"}]


def test_a_sheet_is_read_below_its_title_with_its_types():
    rows = [["Car parks"], [], [None, "name", "spaces", "since", "open"]]
    rows += [[None, "Quay", 0.1 + 0.2, date(2027, 1, 2), True], [], [None, "007", 12]]
    body = documents.workbook(Notes=[["name"], ["first"]], Lots=rows)
    wrapper = {"format": "xlsx", "fields": {name: name for name in rows[2][1:]}}
    assert extract(body, wrapper)[0]["name"] == "first"
    assert extract(body, wrapper | {"sheet": "Lots"}) == [
        {"name": "Quay", "spaces": 0.3, "since": "2027-01-02", "open": True},
        {"name": "007", "spaces": 12, "since": None, "open": None},
    ]


def test_a_cover_before_the_first_table_is_passed_over():
    body = documents.workbook(Cover=[["Read me"]], Lots=[["name", "spaces"], ["Quay", 12]])
    assert values(body, None, "spaces", format="xlsx") == [12]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "  \n"])
def test_a_calendar_gives_its_events_with_times_in_iso_8601(line_end):
    body = """BEGIN:VCALENDAR
BEGIN:VEVENT
SUMMARY:Budget\\, part
  two
DTSTART;TZID=Europe/Berlin:20270701T180000
CATEGORIES:Finance,Public
BEGIN:VALARM
SUMMARY:Reminder
END:VALARM
END:VEVENT
BEGIN:VEVENT
DTSTART;VALUE=DATE:20271224
END:VEVENT
END:VCALENDAR"""
    wrapper = {"format": "ical", "fields": {"t": "summary", "at": "DTSTART", "c": "CATEGORIES"}}
    assert extract(body.replace("\n", line_end), wrapper) == [
        {"t": "Budget, part two", "at": "2027-07-01T18:00:00+02:00", "c": "Finance"},
        {"t": None, "at": "2027-12-24", "c": None},
    ]


@pytest.mark.parametrize(
    ("markup", "json_in"),
    [
        ('<script id="d" type="application/json">{"a": [{"n": "é"}]}</script>', "script#d"),
        (
            '<script>{"b": 1}</script><script>/*<![CDATA[*/{"a": [{"n": "é"}]}//]]></script>',
            "script",
        ),
        ("<script>app = app || {}; app.x = {a: [{n: 'é',},]}; go();</script>", "script"),
        ("""<script>var s = JSON.parse('{"a": [{"n": "\\xe9"}]}')</script>""", "script"),
        ("<script>var state = {a: [{n: 'é'}]}</script>", "//script[contains(., 'state')]"),
        ("""<div data-page='{"a": [{"n": "é"}]}'></div>""", "div::attr(data-page)"),
    ],
)
def test_json_is_read_from_inside_a_page(markup, json_in):
    assert values(markup, "$.a[*]", "$.n", json_in=json_in) == ["é"]


MARKUP = """<table id="t"><tr class="r"><td>One<script>x</script> <b>1</b></td>
<td><a name="top"></a><a href="../1" @click="go">open</a></td></tr></table><o:p>Word</o:p>"""


@pytest.mark.parametrize(
    ("item", "field", "expected"),
    [
        ("//table[@id='t']/tr", "./td[1]", "One 1"),
        ("//table/tbody/tr", "./td[1]/text()", "One"),
        ("tr.r", ".//a/@href", "https://a.example/1"),
        ("(//TR)[1]", "b", "1"),
        ("//b", "../following-sibling::td", "open"),
        ("//tr", {"path": "normalize-space(.//a[@href])"}, "open"),
        ("/html", ".//o:p", "Word"),
    ],
)
def test_xpath_runs_on_html(item, field, expected):
    assert values(MARKUP, item, field) == [expected]


@pytest.mark.parametrize(
    ("wrapper", "words"),
    [
        ({"format": "rss", "item": "//item"}, 'Use "xml"'),
        ({"item": "$.data[*]"}, 'format = "json"'),
        ({"item": "li", "fields": {"a": "$.name"}}, 'format = "json"'),
        ({"format": "json", "item": "data"}, 'starts with "$"'),
        ({"format": "json", "item": "$[*]", "fields": {"a": "$.my-key"}}, "$['my-key']"),
        ({"format": "json", "item": "$[*]", "fields": {"a": {"css": "b"}}}, "Use `path`"),
        ({"format": "xml", "item": "item"}, '"//item"'),
        ({"format": "xml", "item": "//a[b"}, "not XPath 1.0"),
        ({"item": "//a[ends-with(@href, 'x')]"}, "no ends-with"),
        ({"item": "//a/@href"}, "must select elements"),
        ({"format": "csv", "item": "tr", "fields": {"a": "b"}}, "`item` is not used"),
        ({"format": "csv"}, "Name the columns"),
        ({"format": "csv", "sheet": "a", "fields": {"a": "b"}}, 'needs format = "xlsx"'),
        ({"format": "json", "json_in": "script", "item": "$"}, "Remove `format`"),
    ],
)
def test_a_wrapper_in_the_wrong_language_is_refused_with_the_way_out(wrapper, words):
    assert words in refusal("", wrapper)


@pytest.mark.parametrize(
    "written",
    [
        JSON_WRAPPER,
        FEED_WRAPPER,
        XLSX_WRAPPER | {"sheet": "Lots"},
        {"json_in": "script", "item": "$[?@.a=='b']"},
        {"item": "//tr", "fields": {"a": "./a/@href", "b": {"path": "count(td)"}, "c": "td"}},
    ],
)
def test_a_wrapper_reads_back_as_it_is_written(written):
    wrapper = parse_wrapper(written)
    assert wrapper_from_toml(tomllib.loads(wrapper_toml(wrapper))) == wrapper
    assert Wrapper.from_dict(wrapper.to_dict()) == parse_wrapper(wrapper.to_dict()) == wrapper


def test_an_html_check_imports_no_reader():
    program = (
        "import sys, sentinel.api as api; api.verify('<li>a', {'item': 'li'}, good_html='<li>a');"
        "print({'lxml', 'jsonpath_rfc9535', 'openpyxl', 'icalendar', 'chompjs'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
