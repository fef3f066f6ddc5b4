from pathlib import Path

import pytest

from sentinel.config import ConfigError, load_config, untrusted_source

PRESET = """
[presets.shop]
item = "li"
every = "5m"
tags = ["shop"]
headers = { Accept-Language = "de", X-Api-Key = "${SHOP_KEY}" }
[presets.shop.fields]
title = "h3"
price = { css = "b", type = "price" }
"""


def source(name, more=""):
    return (
        f'[[sources]]\nname = "{name}"\nurl = "https://{name}.example"\npreset = "shop"\n{more}\n'
    )


@pytest.fixture
def load(tmp_path, monkeypatch):
    def load(main, **others):
        for name, text in {"sentinel": main, **others}.items():
            file = tmp_path / f"{name}.toml"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text)
        return load_config(Path("sentinel.toml"))

    monkeypatch.chdir(tmp_path)
    return load


def test_a_preset_lies_between_the_defaults_and_the_source(load):
    own = 'cron = "@daily"\ntags = "eu"\nheaders = { accept-language = "fr" }'
    defaults = '[defaults]\nevery = "1d"\nconfirm = 3\ntags = ["all"]\n'
    a, b = load(defaults + PRESET + source("a") + source("b", own)).sources.values()
    assert (a.every.seconds, a.confirm, a.tags, a.preset) == (300, 3, ("all", "shop"), "shop")
    assert (b.every, b.cron, b.tags) == (None, "0 0 * * *", ("all", "shop", "eu"))
    assert b.headers == {"accept-language": "fr", "X-Api-Key": "${SHOP_KEY}"}
    assert a.wrapper == b.wrapper


def test_a_source_replaces_adds_and_leaves_out_a_presets_fields_one_by_one(load):
    text = source("a", 'fields = { title = "h2", stock = "i" }')
    a, b = load(PRESET + text + source("b", "fields.price = false")).sources.values()
    assert {n: f.css for n, f in a.wrapper.fields.items()} == {
        "title": "h2",
        "price": "b",
        "stock": "i",
    }
    assert list(b.wrapper.fields) == ["title"]


def test_a_source_of_the_api_gets_a_presets_wrapper_and_none_of_its_secrets(load):
    made = untrusted_source(
        {"name": "a", "url": "https://a.example", "preset": "shop"}, load(PRESET)
    )
    assert (made.wrapper.item, made.headers) == ("li", {"Accept-Language": "de"})


def test_included_files_are_read_once_in_order_with_paths_from_their_own_folder(load, tmp_path):
    (tmp_path / "more/deep").mkdir(parents=True)
    (tmp_path / "more/deep/urls.txt").write_text("https://c.example/1\n")
    files = {
        "more/b": source("b"),
        "more/a": source("a") + PRESET,
        "more/.#a": "an editor's lock",
        "more/deep/c": '[[sources]]\nname = "c"\nurls_file = "urls.txt"\npreset = "shop"',
    }
    config = load('include = ["more/**/*.toml", "more/a.toml", "*.toml"]\n' + source("z"), **files)
    assert list(config.sources) == ["z", "a", "b", "c"]
    assert config.sources["c"].urls == ("https://c.example/1",)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("[[sources]", "more/a.toml: not valid TOML"),
        (source("a", 'every = "soon"'), 'more/a.toml: source "a": `every`'),
        (source("z"), 'more/a.toml: source "z": an earlier source, in sentinel.toml, has this'),
        (PRESET, "more/a.toml: [presets.shop]: sentinel.toml has it too"),
        ('[defaults]\nevery = "1h"', "`defaults`. Only sentinel.toml can have it."),
        ('[presets]\nitem = "li"', "more/a.toml: a preset needs a name"),
        ('[presets.b]\nevry = "1h"', "more/a.toml: [presets.b]: unknown key `evry`"),
        (source("a").replace("shop", "shops"), 'is no preset. Did you mean "shop"?'),
        (source("a", 'tags = ["a b"]'), "`tags` must each be"),
        (source("a", "fields = { title = false, price = false }"), "leaves out every field"),
        (
            '[presets.b]\nitem = "p"\nevery = "x"\n' + source("a").replace("shop", "b"),
            "more/a.toml: [presets.b]: `every`",
        ),
    ],
)
def test_an_error_names_the_file_that_has_it(load, text, problem):
    with pytest.raises(ConfigError) as raised:
        load('include = ["more/*.toml"]\n' + PRESET + source("z"), **{"more/a": text})
    assert problem in str(raised.value)


@pytest.mark.parametrize(
    ("pattern", "problem"),
    [
        ("mroe/*.toml", "names mroe, which does not exist"),
        ("more/b.toml", "names more/b.toml, which does not exist"),
        ("more/", 'Write "more/*.toml"'),
    ],
)
def test_a_mistyped_include_is_refused(load, pattern, problem):
    with pytest.raises(ConfigError) as raised:
        load(f'include = "{pattern}"', **{"more/a": ""})
    assert problem in str(raised.value)
