"""Forms that must be fetched before they are submitted."""

from urllib.parse import parse_qsl

import pytest

from tests.fetch.fetching import fetch, text
from tests.support import shop

SEARCH = """
<form action="/subscribe" method="post"><input name="email"></form>
<form action="results" method="POST">
<input type="hidden" name="token" value="{token}"><input name="q" value="Search...">
<select name="shelf"><option>all<option selected value="new">New</select>
<select name="tags" multiple><option>a<option>b</select>
<input type="checkbox" name="used"><input type="checkbox" name="stocked" checked>
<input type="submit" name="clear" value="Clear"><button name="go" value="1">Go</button></form>
"""


def sent(site):
    return parse_qsl(site.requests[-1].body.decode(), keep_blank_values=True)


@pytest.fixture
def url(site):
    """Each token is good once, and only with the cookie that came with it."""
    tokens = set()

    def form(handler):
        tokens.add(token := f"t+{len(site.requests)}=")
        handler.reply(SEARCH.format(token=token), headers={"Set-Cookie": f"csrf={token}"})

    def results(handler):
        token = dict(sent(site)).get("token")
        if token in tokens and handler.headers["Cookie"] == f"csrf={token}":
            tokens.remove(token)
            handler.reply(shop.table(), headers={"ETag": '"1"'})
        else:
            handler.reply("forged", 403)

    site.route("/results", results)
    return site.route("/search", form)


def test_it_is_sent_as_a_browser_would(site, url):
    assert "403" in fetch(site.url("/results"), post_form={"q": "tea"}).reason
    assert text(fetch(url, submit_form={"q": "thé", "go": "1"})) == shop.table()
    own = [("token", "t+2="), ("shelf", "new"), ("stocked", "on")]
    assert sent(site) == [*own, ("q", "thé"), ("go", "1")]
    headers = site.requests[-1].headers
    assert (headers["Referer"], headers["Origin"]) == (url, site.url(""))


def test_the_first_button_is_pressed_unless_another_or_a_postback_is_named(site, url):
    fetch(url, submit_form={"tags": ["a", "b"]})
    assert sent(site)[-3:] == [("clear", "Clear"), ("tags", "a"), ("tags", "b")]
    fetch(url, submit_form={"q": ""}, post_form={"__EVENTTARGET": "find"})
    assert sent(site)[-3:] == [("stocked", "on"), ("__EVENTTARGET", "find"), ("q", "")]


def test_every_check_gets_a_new_token(project, site, url):
    project.declare(url=url, submit_form={"q": "tea"})
    assert (project.check(times=3)["outcome"], project.records()) == ("ok", shop.records())
    assert [each.headers["If-None-Match"] for each in site.hits("/results")] == [None] * 3


def test_a_form_may_use_get_and_the_encoding_of_its_page(site):
    form = "<form action='/find?old=1'><input name=q><input type=image name=go></form>"
    url = site.serve("/", form, headers={"Content-Type": "text/html; charset=windows-1252"})
    site.serve("/find?go.x=1&go.y=1&q=th%E9", shop.table())
    assert text(fetch(url, submit_form={"q": "thé"})) == shop.table()


@pytest.mark.parametrize(
    ("page", "values", "cause"),
    [
        (SEARCH, {"q": "a", "rack": "b"}, 'no field "rack", which `submit_form` names. It has: cl'),
        (SEARCH, {}, "The page has 2 forms"),
        (shop.notice(), {"q": "a"}, "The page has no form"),
    ],
)
def test_a_form_that_does_not_fit_is_not_sent(site, page, values, cause):
    assert cause in fetch(site.serve("/", page), submit_form=values).reason
    assert len(site.requests) == 1


def test_a_failure_of_the_forms_page_is_the_reason(site):
    assert "503" in fetch(site.serve("/", SEARCH, 503), submit_form={"q": "a"}).reason


def test_the_values_go_to_no_other_origin(site, other_site):
    url = site.serve("/", f"<form method=post action='{other_site.url()}'><input name=q></form>")
    assert "another origin" in fetch(url, submit_form={"q": "a"}).reason
    assert not other_site.requests


def test_a_secret_in_it_is_sent_and_not_kept(site, monkeypatch):
    monkeypatch.setenv("MEMBER", "m-12345678")
    site.serve("/?id=m-12345678", "<p>Loans of m-12345678</p>")
    fetched = fetch(
        site.serve("/", "<form><input name=id></form>"), submit_form={"id": "${MEMBER}"}
    )
    assert text(fetched) == "<p>Loans of ${MEMBER}</p>"
    assert fetched.snapshot.pages[0].url == site.url("/?id=${MEMBER}")
