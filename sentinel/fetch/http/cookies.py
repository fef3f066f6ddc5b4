"""The cookies that sites have set for one source."""

from collections.abc import Iterable, Iterator
from http.cookiejar import Cookie, CookieJar
from urllib.request import Request

import httpx

MOST_COOKIES = 300
"""Past this the jar is emptied, so that a site cannot fill the memory."""


class SourceCookies:
    """A cookie jar in which a cookie stays with its port, unless the config names both ports."""

    def __init__(self, written: Iterable[httpx.URL]) -> None:
        self._joined = {url.port for url in written}
        self._jars: dict[int | None, CookieJar] = {}

    def __iter__(self) -> Iterator[Cookie]:
        return iter(self._jars.get(0, ()))

    def keep(self, response: httpx.Response) -> None:
        if "set-cookie" in response.headers:
            jar = self._jars.setdefault(self._key(response.request.url), CookieJar())
            if len(jar) > MOST_COOKIES:
                jar.clear()
            httpx.Cookies(jar).extract_cookies(response)

    def header_for(self, url: httpx.URL) -> str:
        if not (jar := self._jars.get(self._key(url))):
            return ""
        request = Request(str(url))
        jar.add_cookie_header(request)
        return request.get_header("Cookie", "")

    def _key(self, url: httpx.URL) -> int | None:
        return 0 if url.port in self._joined else url.port


def pairs_in(header: str) -> list[str]:
    return [pair.strip() for pair in header.split(";") if pair.strip()]


def merged(*headers: str) -> str:
    """One Cookie header from several. A name in a later one replaces it in the earlier ones."""
    pairs: list[str] = []
    for header in headers:
        own = pairs_in(header)
        names = {pair.partition("=")[0] for pair in own}
        pairs = [pair for pair in pairs if pair.partition("=")[0] not in names] + own
    return "; ".join(pairs)
