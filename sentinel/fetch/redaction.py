"""Takes a source's secrets out of whatever is stored or shown. Sites echo them."""

import html
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from http.cookiejar import Cookie
from urllib.parse import quote, quote_plus, unquote, urlsplit

from sentinel.config.fetching.env_vars import SECRET_NAME, named_texts, variable
from sentinel.config.fetching.request import Request
from sentinel.fetch.http.headers import basic_credentials
from sentinel.model import Page

SHORTEST_IN_PAGES = 8
"""A shorter value would also be found in the data by chance."""
HIDDEN = "***"
WORD = re.compile(r"[A-Z]?[a-z]{1,12}")


class Redactor:
    def __init__(self, written: Request, revealed: Request, granted: Iterable[Cookie]) -> None:
        """`granted` are the cookies of a login."""
        tokens = (c.value for c in granted if c.value and SECRET_NAME.search(c.name))
        # These are secret by a guess, and a plain word is more likely to be in the data too.
        guessed = (text for text in (*_written_out(revealed), *tokens) if not WORD.fullmatch(text))
        secrets = dict.fromkeys(guessed, HIDDEN)
        self._in_addresses: dict[str, str] = {}
        for name in written.variables:
            reference = f"${{{name}}}"
            secrets[variable(name)] = reference
            if reference in f"{written.url} {written.page_url}":
                self._in_addresses[quote(variable(name), safe="")] = reference
        spellings = {
            spelling: label
            for secret, label in secrets.items()
            # Every login form has that word in its markup.
            if len(secret) >= SHORTEST_IN_PAGES and secret.lower() != "password"
            for spelling in _spellings(secret)
        }
        # The longest first, since one secret can hold another.
        self._everywhere = sorted(spellings.items(), key=lambda pair: -len(pair[0]))

    def text(self, text: str) -> str:
        for secret, label in self._everywhere:
            text = text.replace(secret, label)
        return text

    def page(self, page: Page) -> Page:
        if not (self._everywhere or self._in_addresses):
            return page
        body = page.body
        for codec in ("utf-16-le", "utf-16-be") if b"\0" in body[:100] else ("utf-8",):
            for secret, label in self._everywhere:
                body = body.replace(secret.encode(codec, "replace"), label.encode(codec))
        scheme, _, host, rest = [*page.url.split("/", 3), ""][:4]
        for secret, label in self._in_addresses.items():
            rest = re.sub(rf"(?<![\w{{]){re.escape(secret)}(?![\w}}])", label, rest)
        content_type = page.content_type and self.text(page.content_type)
        url = f"{scheme}//{host}/{self.text(rest)}"
        return replace(page, body=body, url=url, content_type=content_type)


def _written_out(request: Request) -> Iterator[str]:
    form = request.login.form if request.login else {}
    for values in (request.headers, request.cookies, form):
        for name, text in named_texts(values):
            if SECRET_NAME.search(name):
                yield text.removeprefix("Bearer ")
    for url in (request.url, request.proxy):
        if url and "@" in url:
            yield unquote(urlsplit(url).password or "")
    if request.auth:
        yield request.auth.password
    if credentials := basic_credentials(request):
        yield credentials


def _spellings(secret: str) -> set[str]:
    escaped, in_json = html.escape(secret), json.dumps(secret)[1:-1]
    return {
        secret,
        quote(secret),
        quote(secret, safe=""),
        quote_plus(secret),
        escaped,
        escaped.replace("&#x27;", "&#39;"),
        html.escape(secret, quote=False),
        in_json,
        in_json.replace("/", "\\/"),
    }
