import codecs
from datetime import timedelta
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sentinel.config import ConfigError, load_config, parse_config, wrapper_toml
from sentinel.model import Field, Policy, Wrapper

HEAD = '[[sources]]\nname = "tea"\nurl = "https://shop.example/tea"\n'
SOURCE = HEAD + 'item = "li"\n'
PATH = Path("sentinel.toml")


def source(text):
    return parse_config(text, PATH).sources["tea"]


def problem(text):
    with pytest.raises(ConfigError) as caught:
        parse_config(text, PATH)
    return str(caught.value)


def test_settings_become_the_policy():
    text = (
        'allow_empty = true\nconfirm = 3\nmin_confidence = 1\nmin_records = 5\npatience = "1h30m"'
    )
    assert source(SOURCE + text).policy == Policy(True, 3, 1.0, 5, timedelta(minutes=90))
    assert source(SOURCE).policy == Policy()


def test_examples_are_texts_or_tables():
    assert source(HEAD + 'examples = ["a\\u00a0 b"]').examples == ({"text": "a b"},)
    tables = source(HEAD + 'examples = [{ x = "1", y = "2" }, { y = "3" }]').examples
    assert tables == ({"x": "1", "y": "2"}, {"x": None, "y": "3"})


def test_a_source_overrides_defaults_and_adds_to_their_headers():
    defaults = '[defaults]\nevery = "5m"\nconfirm = 4\nheaders = { A = "1", B = "2" }\n'
    tea = source(defaults + SOURCE + 'cron = "@daily"\nheaders = { b = "3" }')
    assert (tea.every, tea.cron, tea.confirm) == (None, "0 0 * * *", 4)
    assert tea.headers == {"A": "1", "b": "3"}


def test_the_database_lies_beside_the_config(tmp_path):
    path = tmp_path / "sentinel.toml"
    assert parse_config("", path).database == f"sqlite:///{tmp_path}/sentinel.db"
    assert parse_config('database = "sqlite:////var/a.db"', path).database == "sqlite:////var/a.db"
    assert parse_config('listen = "[::1]:80"', path).listen == ("::1", 80)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (SOURCE + 'evry = "1m"', 'source "tea": unknown key `evry`. Did you mean `every`?'),
        (SOURCE + SOURCE, 'source "tea": an earlier source has this `name`'),
        (HEAD + 'item = "table/tr"', 'source "tea": `item` looks like XPath'),
        (SOURCE + 'fields = { a = "p[a" }', 'source "tea": `fields.a` ("p[a") has a bracket'),
        (SOURCE + 'every = "soon"', '`every` is "soon", which is no duration'),
        (SOURCE + "every = 15", "`every` is 15, which is no duration"),
        (SOURCE + 'every = "-5m"', "no duration"),
        (SOURCE + 'every = "500ms"', '`every` is too short. Use "1s" or more.'),
        (SOURCE + 'every = "99999999999999w"', "Use at most"),
        (SOURCE + 'every = "1m"\ncron = "* * * * *"', "both `every` and `cron`"),
        (SOURCE + 'cron = "61 * * * *"', "bad minute"),
        (SOURCE + 'timezone = "Berlin"', '`timezone` is "Berlin", which is unknown'),
        (SOURCE + 'encoding = "klingon"', '`encoding` is "klingon"'),
        (SOURCE + "confirm = 0", "`confirm` should be greater than or equal to 1"),
        (SOURCE + 'allow_empty = "no"', "`allow_empty` must be true or false"),
        (SOURCE + 'max_size = "huge"', "`max_size` must be a size"),
        (SOURCE + 'key = ["sku"]', '`key` names "sku", which is no field. Use text.'),
        (SOURCE + 'listen = "a:1"', "Move it to the top of the file"),
        (SOURCE + '[sources.fields]\nevery = "5m"', "move it above [sources.fields]"),
        (HEAD, "neither `item` nor `examples`"),
        (HEAD + 'examples = "Tea"', "`examples` must be a list"),
        (HEAD + "examples = [{ price = 4.20 }]", "Quote it as the page writes it"),
        (SOURCE.replace("https://", ""), "`url` is no web address"),
        (SOURCE.replace("https", "file"), "`url` is no web address"),
        (SOURCE.replace('"tea"', '"a/b"'), "`name` must be"),
        (SOURCE.replace('name = "tea"\n', ""), "source number 1: `name` is missing"),
        (SOURCE.replace("[[sources]]", "[sources]"), "Start each with [[sources]]"),
        (SOURCE.replace('"li"', "“li”"), "line 4, column 8). Replace the curly quotes"),
        ('[defaults]\nevery = "x"\n' + SOURCE, "[defaults]: `every`"),
        ('database = "tea.db"', "`database` must name a file"),
        ("listen = 8470", "`listen` must be an address and a port"),
    ],
)
def test_an_error_names_the_file_the_place_and_the_cause(text, expected):
    assert problem(text).startswith("sentinel.toml: ")
    assert expected in problem(text)


def test_every_bad_source_is_reported_at_once():
    text = SOURCE + "confirm = 0\n" + SOURCE.replace("tea", "jam") + "every = 1"
    assert [line.split('"')[1] for line in problem(text).splitlines()] == ["tea", "jam"]


def test_an_error_does_not_repeat_a_secret():
    message = problem(SOURCE + 'headers = { Authorization = "hunter2\\nX: y" }')
    assert "`Authorization`" in message
    assert "hunter2" not in message


@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_a_file_from_windows_reads_the_same(tmp_path, codec, line_end):
    text = HEAD + 'examples = ["Café"]\n'
    path = tmp_path / "sentinel.toml"
    path.write_bytes(text.replace("\n", line_end).encode(codec))
    assert load_config(path).sources["tea"] == source(text)


@pytest.mark.parametrize(
    "raw",
    [
        "# Café".encode("cp1252"),
        "# Tea".encode("utf-16-le"),
        "# Tea".encode("utf-32"),
        codecs.BOM_UTF16_LE + b"a",
    ],
)
def test_another_encoding_is_named_as_the_cause(tmp_path, raw):
    path = tmp_path / "sentinel.toml"
    path.write_bytes(raw)
    with pytest.raises(ConfigError, match="Save the file as UTF-8"):
        load_config(path)


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.text(min_size=1).filter(str.strip), st.text(min_size=1).filter(str.strip))
def test_a_printed_wrapper_can_be_pasted_back(name, label):
    fields = {name: Field(label=label, required=True), "own text": Field(), "link": Field("a")}
    wrapper = Wrapper('li[title="it\'s"] .md\\:flex', fields)
    assert source(HEAD + wrapper_toml(wrapper)).wrapper == wrapper
