"""A filled form as a request."""

from dataclasses import replace
from urllib.parse import urlencode

import httpx

from sentinel.extract.forms import MULTIPART, PLAIN_TEXT, Submission
from sentinel.fetch.http.headers import is_same_site
from sentinel.fetch.http.send import HttpRequest, HttpResponse, web_address

URLENCODED = "application/x-www-form-urlencoded"


def form_request(form: Submission, shown_in: HttpResponse) -> HttpRequest:
    """The request that submits a form, with the headers that checks against forgery look at."""
    action, page = web_address(form.action), shown_in.url
    origin = f"{page.scheme}://{page.netloc.decode()}"
    headers = {"referer": str(page) if is_same_site(page, action) else f"{origin}/"}
    if not form.posts:
        url = action.copy_with(query=urlencode(form.encoded).encode())
        return HttpRequest(url, shown_in.public, headers=headers)
    headers["origin"] = origin
    return with_form(HttpRequest(action, shown_in.public, "POST", headers=headers), form)


def with_form(outgoing: HttpRequest, form: Submission) -> HttpRequest:
    """The request with the form as its body, in the form's `enctype`."""
    pairs = form.encoded
    if form.enctype == MULTIPART and pairs:
        parts = [
            (name, (None, pair[1])) for (name, _), pair in zip(form.values, pairs, strict=True)
        ]
        built = httpx.Request("POST", outgoing.url, files=parts)
        kind, content = built.headers["content-type"], built.read()
    elif form.enctype == PLAIN_TEXT:
        kind, content = PLAIN_TEXT, b"".join(b"%s=%s\r\n" % pair for pair in pairs)
    else:
        kind, content = URLENCODED, urlencode(pairs).encode()
    headers = {**outgoing.headers, "content-type": kind}
    return replace(outgoing, content=content, headers=headers, form=form)
