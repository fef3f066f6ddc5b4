import tomllib

import pytest

from sentinel.config.toml.editor import TomlText

PRICE = ("sources", 1, "fields", "price")
FIRST = '''[[sources]]  # [not] a = "header"
name = """a
[[sources]]
price = 1"""
urls = [  # ]
  'x#',
]
[[notify]]
name = "apart"

[[ sources ]]
'''
LAST = "\n# About the next one.\n[[sources]]\nname = 'c'"


def edited(text, place, value):
    editor = TomlText(text)
    editor.delete(place) if value is None else editor.set(place, value)
    tomllib.loads(str(editor))
    return str(editor)


@pytest.mark.parametrize(
    ("before", "value", "after"),
    [
        (
            "[sources.fields]\n  price   = 'a'  # why\n",
            "b",
            '[sources.fields]\n  price   = "b"  # why\n',
        ),
        ("[sources.fields]\nprice = 'a'\n", "a", "[sources.fields]\nprice = 'a'\n"),
        ('fields . "price" = "a"\n', {"css": "b"}, 'fields . "price" = { css = "b" }\n'),
        (
            "fields = { a = 'a', price = 'a' } # c\n",
            "b",
            "fields = { a = 'a', price = \"b\" } # c\n",
        ),
        (
            "[sources.fields.price]\ncss = 'a' # c\nregex = 'x'\ntype = 'price'\n",
            {"type": "price", "css": "b", "attr": "c"},
            '[sources.fields.price]\ncss = "b" # c\ntype = \'price\'\nattr = "c"\n',
        ),
        ("fields.price.css = 'a'\n", {"label": "L"}, 'fields.price.label = "L"\n'),
        ("[sources.fields]\n\ta = 'a'\n", "b", "[sources.fields]\n\ta = 'a'\n\tprice = \"b\"\n"),
        ("fields.a = 'a'\nx = 1\n", "b", "fields.a = 'a'\nfields.price = \"b\"\nx = 1\n"),
        ("[sources.login]\nx = 1\n", {}, "[sources.login]\nx = 1\n[sources.fields]\nprice = {}\n"),
        ("[sources.fields.price]\ncss = 'a'\n", False, "[sources.fields]\nprice = false\n"),
        ("[sources.fields]\nprice = 'a'\nb = 'b'\n", None, "[sources.fields]\nb = 'b'\n"),
    ],
)
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_only_the_value_changes_however_it_is_written(before, value, after, end):
    text, expected = ((FIRST + each + LAST).replace("\n", end) for each in (before, after))
    assert edited(text, PRICE, value) == expected


def test_a_key_follows_a_last_line_that_has_no_line_end():
    assert edited("[a]\nb = 1", ("a", "c d"), "e") == '[a]\nb = 1\n"c d" = "e"\n'


def test_sources_that_are_one_inline_list_keep_their_comments():
    text = "sources = [\r\n  { name = 'a' }, # one\r\n  { name = 'b' }, # two\r\n]\r\n"
    result = edited(text, PRICE, {"css": "b"})
    assert result.startswith(text.partition("  { name = 'b'")[0])
    assert result.endswith("}, # two\r\n]\r\n")
    assert tomllib.loads(result)["sources"][1] == {"name": "b", "fields": {"price": {"css": "b"}}}


@pytest.mark.parametrize(
    ("fields", "left"),
    [
        ("[sources.fields]\nprice = 'a'\n", ""),
        ("fields = { price = 'a' }\n", ""),
        ("fields = {b = 'b', price = 'a'}\n", "b"),
    ],
)
def test_a_table_goes_with_its_last_key(fields, left):
    editor = TomlText(FIRST + fields)
    editor.delete(PRICE)
    editor.delete_if_empty(PRICE[:-1])
    source = tomllib.loads(str(editor))["sources"][1]
    assert source == ({"fields": {left: left}} if left else {})
