"""The settings of a fetch, in the file and from the API."""

import pytest

from sentinel.config import ConfigError, load_config, untrusted_source

URL = "http://shop.test/"
UNLEARNED = {"item": None, "fields": None, "examples": ["Tea"]}


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"url": "file:///etc/hosts"}, "`url` is no web address"),
        ({"url": "https://${HOST}/"}, "variable in its scheme or host"),
        ({"headers": {"X-Key": "${1}"}}, "names no variable"),
        ({"headers": {"X-Key": "a\r\nX-More: b"}}, "line break"),
        ({"cookies": {"a": "1; b=2"}}, "semicolon"),
        ({"auth": "ada:secret"}, "`auth` must be a table"),
        ({"login": {"url": URL}}, "`login.form` is missing"),
        ({"post_form": {"a": "1"}, "post_json": {"a": 1}}, "Keep one"),
        ({"submit_form": {"a": "1"}, "post_json": {"a": 1}}, "Keep one"),
        ({"submit_form": {"a": True}}, "`submit_form.a` must be text"),
        ({"url": URL + "${today}"}, "For the day, write ${today:%Y-%m-%d}"),
        ({"url": URL + "${today-7d}"}, '`url` has "${today-7d}", which is no day'),
        ({"url": URL + "${today-1w:%Y}"}, "which is no day"),
        ({"url": URL + "${TODAY:%Y}"}, "which is no day"),
        ({"url": URL + "${today:%Y"}, "which is no day"),
        ({"url": URL + "${today+9999999d:%Y}"}, "which is no day"),
        ({"post_json": {"on": ["${today:YYYY-MM-DD}"]}}, "format has no directive"),
        ({"url": URL + "${today:%m%2F%d}"}, '"%2" is no directive'),
        ({"url": "https://${today:%Y}.test/"}, "in its scheme or host"),
        ({"headers": {"X-Day": "${today:%F}"}}, "only in `url`, `page_url` or a body"),
        ({"proxy": "proxy.test:3128"}, "`proxy` is no proxy address"),
        ({"page_url": URL}, "needs {page}"),
        ({"page_url": URL + "{page}", "next": "a"}, "Keep one"),
        ({"next": "a", "link_header": True}, "both `next` and `link_header`"),
        ({"page_param": ""}, "`page_param` is empty"),
        ({"cursor_param": "after"}, "needs a `next` such as"),
        ({"cursor_param": "after", "next": "a"}, "needs a `next` into JSON or XML"),
        ({"next": "$.next"}, 'For JSONPath, set format = "json"'),
        ({**UNLEARNED, "format": "json", "next": "next"}, '`next` ("next") is not JSONPath'),
        ({**UNLEARNED, "format": "csv", "next": "a"}, "`next` cannot be used with CSV"),
        ({"page_param": "offset", "page_step": 50}, "counts records. Set `page_start`"),
        ({"page_param": "p", "url": URL + "?p=0"}, 'has 0 for "p", and `page_start` is 1'),
        ({"page_param": "a.p", "post_json": {"a": {"p": 0}}}, "`page_start` is 1"),
        ({"page_param": "a.p", "post_json": {"a": "text"}}, "`post_json` has no table"),
        ({"page_param": "p", "post_json": [1]}, "`post_json` has no table"),
        ({"next": "a", "first_pages": 51}, "above `max_pages`"),
        ({"wait_for": "p"}, "needs `render = true`"),
        ({"max_size": "big"}, '`max_size` must be a size, such as "10MB"'),
        ({"public_only": True}, "unknown key"),
        ({"headers": {"X-Key": "${NO_SUCH_KEY}"}}, "NO_SUCH_KEY is not set"),
        ({"ca_file": "none.pem"}, "none.pem) cannot be read"),
        ({"ca_file": "sentinel.toml"}, "holds no PEM or DER certificate"),
    ],
)
def test_validate_names_the_source_and_the_cause(project, settings, cause):
    project.declare(**settings)
    message = project.refusal("validate")
    assert 'source "books"' in message
    assert cause in message


def test_the_limits_have_their_stated_defaults(project):
    project.declare()
    config = load_config(project.config)
    source, process = config.sources["books"], config.process
    assert (source.max_size, source.timeout.seconds, source.max_records) == (10**7, 30, 50_000)
    assert (process.parse_timeout.seconds, process.parse_memory) == (30, 10**9)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "windows-1252"])
@pytest.mark.parametrize("separator", ",;\t")
def test_examples_from_a_spreadsheet_read_the_same(project, encoding, separator):
    table = "title|price\r\nCrème brûlée à Genève|4.20 €\r\n|\r\n".replace("|", separator)
    (project.folder / "some.csv").write_bytes(table.encode(encoding))
    project.declare(item=None, fields=None, examples_file="some.csv")
    (line,) = project.lines("validate")
    assert line["examples"] == [{"title": "Crème brûlée à Genève", "price": "4.20 €"}]


def from_the_api(project, **settings):
    defaults = {"headers": {"X-Key": "${HOME}", "Accept-Language": "en"}, "cookies": {"a": "1"}}
    project.write(defaults=defaults)
    return untrusted_source(project.source(**settings), load_config(project.config))


def test_a_source_from_the_api_gets_no_secret_and_no_private_address(project):
    source = from_the_api(project, url=URL + "${HOME}").revealed()
    assert (source.url, source.public_only) == (URL + "${HOME}", True)
    assert (source.headers, source.cookies) == ({"Accept-Language": "en"}, {})


@pytest.mark.parametrize(
    "settings",
    [
        {"proxy": URL},
        {"ca_file": "ca.pem"},
        {"examples_file": "some.csv"},
        {"headers": {"Authorization": "Bearer 1"}},
        {"url": "http://ada:secret@shop.test/"},
        {"max_size": "1GB"},
    ],
)
def test_some_settings_are_for_the_file_alone(project, settings):
    with pytest.raises(ConfigError, match="Only a source in the config file"):
        from_the_api(project, **settings)
