"""A form and its button say how it is sent, for a login and a search alike."""

from email import message_from_bytes

import pytest

from tests.fetch.fetching import fetch, text
from tests.support import shop

LATIN = {"Content-Type": "text/html; charset=iso-8859-1"}


def parts_of(seen):
    whole = f"Content-Type: {seen.headers['Content-Type']}\r\n\r\n".encode() + seen.body
    return [
        (part.get_param("name", header="content-disposition"), part.get_payload(decode=True))
        for part in message_from_bytes(whole).get_payload()
    ]


@pytest.fixture(params=["login", "submit_form"])
def send(request, site):
    """Sends the form with these attributes and this button, and gives what the site got."""

    def submit(attributes="", button="", headers=None, **more):
        page = f"<form id=f method=post action=/go {attributes}><input name=q>{button}</form>"
        url, values = site.serve("/", page, headers=headers), {"q": "thé", **more}
        target = site.serve("/go", "<p>Tea")
        site.serve("/other", "<p>Tea")
        if request.param == "login":
            assert text(fetch(target, login={"url": url, "form": values})) == "<p>Tea"
        else:
            fetch(url, submit_form=values)
        return site.requests[1]

    return submit


@pytest.mark.parametrize(
    ("attributes", "headers", "body"),
    [
        ("", None, b"q=th%C3%A9"),
        ("", LATIN, b"q=th%E9"),
        ("accept-charset=ISO-8859-1", None, b"q=th%E9"),
        ("accept-charset=UTF-8", LATIN, b"q=th%C3%A9"),
        ("accept-charset='unknown hex latin1,utf-8'", None, b"q=th%E9"),
        ("accept-charset=utf-16", LATIN, b"q=th%C3%A9"),
        ("accept-charset=koi8-r", None, b"q=th%26%23233%3B"),
    ],
)
def test_the_values_are_in_the_forms_encoding(send, attributes, headers, body):
    assert send(attributes, headers=headers).body == body


def test_the_field_for_it_names_the_encoding(send):
    seen = send("accept-charset=latin1", "<input type=hidden name=_charset_>")
    assert seen.body == b"_charset_=WINDOWS-1252&q=th%E9"


@pytest.mark.parametrize(
    ("button", "values", "path"),
    [
        ("<button formaction=/other>Go</button>", {}, "/other"),
        ("<button formaction=''>Go</button>", {}, "/"),
        ("</form><button form=f formaction=/other>Go</button>", {}, "/other"),
        ("<button form=g formaction=/other>No</button><button>Go</button>", {}, "/go"),
        ("<button name=a value=1></button><button name=a value=2 formaction=/other>", {}, "/go"),
        (
            "<button name=a value=1></button><button name=a value=2 formaction=/other>",
            {"a": "2"},
            "/other",
        ),
    ],
)
def test_the_pressed_button_may_name_the_address(send, button, values, path):
    seen = send(button=button, **values)
    assert (seen.method, seen.path) == ("POST", path)


def test_a_button_cannot_send_the_values_to_another_origin(site, other_site):
    url = site.serve("/", f"<form><input name=q><button formaction={other_site.url()}></form>")
    assert "another origin" in fetch(url, login={"url": url, "form": {"q": "a"}}).reason
    assert "another origin" in fetch(url, submit_form={"q": "a"}).reason
    assert not other_site.requests


def test_a_button_may_name_the_method_but_a_password_stays_out_of_the_address(send, request):
    seen = send(button="<button formmethod=GET formenctype=text/plain>Go</button>")
    is_login = request.node.callspec.params["send"] == "login"
    assert (seen.method, seen.path) == (("POST", "/go") if is_login else ("GET", "/go?q=th%C3%A9"))


@pytest.mark.parametrize(
    ("attributes", "button"),
    [("enctype=Multipart/Form-Data", ""), ("", "<button formenctype=multipart/form-data>")],
)
def test_a_form_may_be_multipart(send, attributes, button):
    seen = send(attributes, f"<input type=hidden name=t value='a\nb'>{button}", LATIN)
    assert parts_of(seen) == [("t", b"a\r\nb"), ("q", b"th\xe9")]


def test_a_form_may_be_plain_text(send):
    seen = send("enctype=text/plain")
    assert (seen.headers["Content-Type"], seen.body) == ("text/plain", "q=thé\r\n".encode())


def test_a_multipart_search_is_paged(project, site):
    pages = iter([shop.table(shop.BOOKS[:3]), shop.table(shop.BOOKS[3:]), shop.table([])])
    site.route("/go", lambda handler: handler.reply(next(pages)))
    form = "<form method=post action=/go enctype=multipart/form-data><input name=q></form>"
    project.declare(url=site.serve("/form", form), submit_form={"q": "a"}, page_param="page")
    assert (project.check()["outcome"], project.records()) == ("ok", shop.records())
    assert parts_of(site.hits("/go")[1]) == [("q", b"a"), ("page", b"2")]
