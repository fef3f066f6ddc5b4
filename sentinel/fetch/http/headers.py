"""Which of a source's headers go to which address."""

import re
from base64 import b64encode

import httpx

from sentinel.config.fetching.env_vars import SECRET_NAME, names_in
from sentinel.config.fetching.request import Request
from sentinel.fetch.http.cookies import merged
from sentinel.fetch.http.send import web_address

GENERAL = re.compile(
    r"user-agent|from|accept(-charset|-encoding|-language)?|cache-control|pragma|dnt"
    r"|upgrade-insecure-requests|sec-(ch|fetch)-.*|sec-gpc"
)
"""These describe the client, and a browser says them to every site."""
ACCEPTED_TYPES = {
    "json": "application/json",
    "xml": "application/xml,text/xml,application/rss+xml,application/atom+xml",
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "ical": "text/calendar",
}
"""Many APIs answer with a page for people when they are asked for HTML."""


def is_same_site(start: httpx.URL, url: httpx.URL) -> bool:
    """Whether `url` may get what was written for `start`: its origin, or that over https."""
    upgraded = url.scheme == "https" and start.port is None
    return (url.host, url.port) == (start.host, start.port) and (
        url.scheme == start.scheme or upgraded
    )


def basic_credentials(request: Request) -> str | None:
    """The value for HTTP Basic authentication, from `auth` or from the URL."""
    if request.auth:
        pair = f"{request.auth.user}:{request.auth.password}"
    elif "@" in request.url and (url := httpx.URL(request.url)).userinfo:
        pair = f"{url.username}:{url.password}"
    else:
        return None
    return b64encode(pair.encode(errors="surrogateescape")).decode()


class SourceHeaders:
    """The headers and cookies of a source's config. Names are in lower case."""

    def __init__(self, written: Request, revealed: Request) -> None:
        self.origins = [web_address(revealed.url)]
        """Those that the config names. Only they get secrets."""
        if revealed.page_url:
            self.origins.append(web_address(revealed.url_of_page(1)))
        self._all = {name.lower(): text for name, text in revealed.headers.items()}
        if revealed.format in ACCEPTED_TYPES:
            self._all.setdefault("accept", f"{ACCEPTED_TYPES[revealed.format]},*/*;q=0.8")
        if credentials := basic_credentials(revealed):
            self._all["authorization"] = f"Basic {credentials}"
        pairs = "; ".join(f"{name}={value}" for name, value in revealed.cookies.items())
        self.cookies = merged(self._all.pop("cookie", ""), pairs)
        filled_in = {name.lower() for name, text in written.headers.items() if names_in(text)}
        self._plain = {
            name: text
            for name, text in self._all.items()
            if not (name in filled_in or name == "host" or SECRET_NAME.search(name))
        }
        self.general = {name: text for name, text in self._plain.items() if GENERAL.fullmatch(name)}
        """What any site may get. A header that we do not know may be a secret all the same."""

    def is_own_origin(self, url: httpx.URL) -> bool:
        return any(is_same_site(origin, url) for origin in self.origins)

    def sent_to(self, url: httpx.URL) -> dict[str, str]:
        """All but the cookies."""
        if self.is_own_origin(url):
            return self._all
        is_twin = any(
            (origin.host == f"www.{url.host}" or url.host == f"www.{origin.host}")
            and is_same_site(origin.copy_with(host=url.host), url)
            for origin in self.origins
        )
        return self._plain if is_twin else self.general
