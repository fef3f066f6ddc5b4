"""`many`, `page`, `html`, `visible`, `value`, `replace`, `where` and `unless`."""

import json
import tomllib

import pytest

from sentinel.api import SentinelError, extract
from sentinel.config.toml.writer import wrapper_from_toml, wrapper_toml
from sentinel.extract import parse_wrapper
from sentinel.model import Wrapper

URL = "https://hall.example/events/"
PAGE = """<h1>Spring term</h1><ul>
<li><h3>Pottery</h3><a href="a">Clay</a> <a href="b" hidden>Draft</a> <a href="c">Wheel</a>
  <em>£12</em><em>£7.50</em><em>ask</em></li>
<li><h3>Test run</h3></li>
<li></li></ul>"""


def values(spec, page=PAGE, item="li", **settings):
    wrapper = {"item": item, "fields": {"name": "h3", "v": spec}, **settings}
    return [record["v"] for record in extract(page, wrapper, url=URL)]


@pytest.mark.parametrize(
    ("spec", "first"),
    [
        ({"css": "a"}, ["Clay", "Draft", "Wheel"]),
        ({"css": "a, a[href]", "visible": True}, ["Clay", "Wheel"]),
        ({"css": "a::attr(href)"}, [f"{URL}a", f"{URL}b", f"{URL}c"]),
        ({"path": "./a/@href"}, [f"{URL}a", f"{URL}b", f"{URL}c"]),
        ({"css": "em", "type": "price"}, [12, 7.5, None]),
        ({"css": "em", "regex": r"\d+"}, ["12", "7"]),
    ],
)
def test_a_list_has_every_match_and_is_empty_without_one(spec, first):
    assert values(spec | {"many": True}) == [first, []]


def test_a_list_may_follow_a_label_or_the_item():
    page = "<li><h3>A</h3><dl><dt>Tutors<dd>Ana<dd>Bo<dt>Room<dd>4</dl></li>"
    assert values({"label": "Tutors", "many": True}, page) == [["Ana", "Bo"]]
    page = "<dl><dt><h3>A</h3><dd>1<dd>2<dt><h3>B</h3><dt><h3>C</h3><dd>3</dl>"
    assert values({"after": "dd", "many": True}, page, "dt") == [["1", "2"], [], ["3"]]


def test_a_value_of_the_page_or_a_constant_makes_no_empty_item_a_record():
    assert values({"css": "h1", "page": True}) == ["Spring term"] * 2
    assert values({"css": "h3", "page": True, "many": True}) == [["Pottery", "Test run"]] * 2
    assert values({"value": "Hall"}) == ["Hall"] * 2
    assert values({"value": 0}) == [0, 0]


def test_inner_html_has_absolute_links_and_nothing_that_runs():
    page = """<li><h3>A</h3><div> <p onclick="x()">1 &lt; 2 <a href="../map">map</a></p><script>x()
    </script><a href=" java\tscript:x()">go</a><img srcset="s.png 1x, /l.png 2x"> </div></li>"""
    assert values({"css": "div", "html": True}, page) == [
        '<p>1 &lt; 2 <a href="https://hall.example/map">map</a></p><a>go</a>'
        f'<img srcset="{URL}s.png 1x, https://hall.example/l.png 2x">'
    ]


def test_visible_leaves_out_hidden_parts_and_ruby_readings():
    page = """<li><h3>A</h3><p hidden>Old</p><p><ruby>東京<rp>(</rp><rt>とうきょう</rt></ruby>駅<i
    style="color:red; DISPLAY : none">x</i></p></li>"""
    assert values({"css": "p", "visible": True}, page) == ["東京駅"]
    assert values({"css": "p + p"}, page) == ["東京(とうきょう駅x"]


def test_a_type_reads_a_hidden_node_only_if_it_is_the_only_match():
    page = "<li><h3>A</h3><b hidden>5</b><b>4</b></li><li><h3>B</h3><b hidden>3</b></li>"
    assert values({"css": "b", "type": "number"}, page) == [4, 3]


def test_replacements_apply_in_order_and_before_the_pattern():
    spec = {"css": "h3", "replace": [["(?i)t+", "-"], [r"(\w+)-(\w+)", r"\2 \1"]], "regex": r"\w+"}
    assert values(spec) == ["ery", "es"]


@pytest.mark.parametrize(
    ("settings", "kept"),
    [
        ({"unless": {"name": "(?i)^test"}}, 1),
        ({"where": {"v": "^Wheel$"}}, 1),
        ({"where": {"v": "^$"}}, 1),
        ({"where": {"name": "t", "v": "."}, "unless": {"name": "Pot"}}, 0),
    ],
)
def test_a_record_must_match_every_where_and_no_unless(settings, kept):
    assert len(values({"css": "a", "many": True}, **settings)) == kept


def test_the_keys_work_on_json_and_in_a_feed():
    data = {
        "term": "Spring",
        "all": [{"sizes": [1, 2.5, "1", True], "at": 1784053800, "on": False}],
    }
    fields = {
        "sizes": {"path": "$.sizes[*]", "many": True},
        "term": {"path": "$.term", "page": True, "replace": [["S", "s"]]},
        "at": {"path": "$.at", "type": "datetime"},
        "on": "$.on",
        "hall": {"value": "East"},
    }
    wrapper = {"format": "json", "item": "$.all[*]", "fields": fields, "where": {"on": "false"}}
    assert json.dumps(list(extract(json.dumps(data), wrapper)[0].values())) == json.dumps(
        [[1, 2.5, "1", True], "spring", "2026-07-14T18:30:00+00:00", False, "East"]
    )
    feed = """<rss><channel><title>Hall</title><item><category>a</category><category>b</category>
    <description><![CDATA[<a href="x">More</a><script>x()</script>]]></description>
    </item></channel></rss>"""
    fields = {
        "tags": {"path": "./category", "many": True},
        "feed": {"path": "//channel/title", "page": True},
        "body": {"path": "./description", "html": True},
    }
    assert extract(feed, {"format": "xml", "item": "//item", "fields": fields}, url=URL) == [
        {"tags": ["a", "b"], "feed": "Hall", "body": f'<a href="{URL}x">More</a>'}
    ]


def test_the_keys_work_in_a_table_and_a_calendar():
    fields = {"fee": {"column": "Fee", "replace": [["free", "0"]], "type": "price"}}
    wrapper = {"format": "csv", "fields": fields | {"hall": {"value": "East"}}}
    assert extract("Name,Fee\nPottery,free\n", wrapper) == [{"fee": 0, "hall": "East"}]
    lines = "BEGIN:VCALENDAR BEGIN:VEVENT CATEGORIES:a,b DTSTART:20260714T183000 END:VEVENT"
    fields = {
        "tags": {"column": "CATEGORIES", "many": True},
        "start": {"column": "DTSTART", "type": "datetime"},
    }
    wrapper = {"format": "ical", "fields": fields, "timezone": "Europe/Oslo"}
    assert extract("\r\n".join([*lines.split(), "END:VCALENDAR"]), wrapper) == [
        {"tags": ["a", "b"], "start": "2026-07-14T18:30:00+02:00"}
    ]


def test_a_wrapper_with_these_keys_reads_back_as_it_was_written():
    fields = {
        "tags": {"css": "a", "many": True, "visible": True, "replace": [[r"^\W", ""], ["'", '"']]},
        "term": {"css": "h1", "page": True, "html": True},
        "hall": {"value": "East"},
        "open": {"value": False},
        "rate": {"value": 0.5},
    }
    wrapper = parse_wrapper({"item": "li", "fields": fields})
    assert wrapper.to_dict()["fields"] == fields
    assert Wrapper.from_dict(wrapper.to_dict()) == wrapper
    assert wrapper_from_toml(tomllib.loads(wrapper_toml(wrapper))) == wrapper


@pytest.mark.parametrize(
    ("spec", "settings", "message"),
    [
        ({"css": "a", "many": "yes"}, {}, "true or false"),
        ({"css": "a", "value": "x"}, {}, "constant, so it can have no `css`"),
        ({"value": ["x"]}, {}, "must be text in quotes, a number"),
        ({"css": "a::attr(href)", "html": True}, {}, "both `html` and `attr`"),
        ({"column": "Fee", "page": True}, {}, "both `page` and `column`"),
        ({"replace": ["a", "b"]}, {}, "list of pairs"),
        ({"replace": [["(", ""]]}, {}, "no regular expression"),
        ({"replace": [["a", r"\1"]]}, {}, "cannot put in"),
        ({}, {"where": {"nme": "x"}}, '`where` names "nme", which is no field'),
        ({}, {"unless": {"name": "("}}, "`unless` has no regular expression for `name`"),
        ({}, {"where": "x"}, "must be a table"),
        ({}, {"timezone": "Mars"}, "`timezone` is"),
    ],
)
def test_a_mistake_in_a_key_is_named(spec, settings, message):
    with pytest.raises(SentinelError, match=message):
        values(spec, **settings)
