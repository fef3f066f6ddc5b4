"""The cookies that sites have set for one source."""

from collections.abc import Iterable, Iterator
from functools import cache
from http.cookiejar import Cookie, CookieJar, DefaultCookiePolicy
from urllib.parse import urlsplit
from urllib.request import Request

import httpx
from publicsuffixlist import PublicSuffixList

from sentinel.fetch.http.ssrf import literal_address

MOST_COOKIES = 300
"""Past this the jar is emptied, so that a site cannot fill the memory."""
SCOPE = "sentinel-scope"


def scope_of(cookie: Cookie) -> str:
    """The one host that gets a cookie or, after a dot, the domain whose hosts all do."""
    return cookie.get_nonstandard_attr(SCOPE, "")


class _Policy(DefaultCookiePolicy):
    """The rules for domains of RFC 6265, section 5.3. The standard library has older ones."""

    def set_ok_domain(self, cookie: Cookie, request: Request) -> bool:
        host = _host_of(request)
        domain = cookie.domain.removeprefix(".") if cookie.domain_specified else ""
        is_shared = bool(domain) and _may_share(host, domain)
        cookie.set_nonstandard_attr(SCOPE, f".{domain}" if is_shared else host)
        return is_shared or domain in ("", host)

    def domain_return_ok(self, domain: str, request: Request) -> bool:
        return True

    def return_ok_domain(self, cookie: Cookie, request: Request) -> bool:
        host, scope = _host_of(request), scope_of(cookie)
        return f".{host}".endswith(scope) if scope.startswith(".") else host == scope


def _host_of(request: Request) -> str:
    return urlsplit(request.full_url).hostname or ""


def _may_share(host: str, domain: str) -> bool:
    """Whether the host is in the domain, and both have one owner, unlike the sites of co.uk."""
    if literal_address(host) or not f".{host}".endswith(f".{domain}"):
        return False
    owned = _public_suffixes().privatesuffix(host)
    return owned is not None and owned == _public_suffixes().privatesuffix(domain)


@cache
def _public_suffixes() -> PublicSuffixList:
    """The list that comes with the package. Nothing is downloaded."""
    return PublicSuffixList()


class SourceCookies:
    """A cookie jar in which a cookie stays with its port, unless the config names both ports."""

    def __init__(self, written: Iterable[httpx.URL]) -> None:
        self._joined = {url.port for url in written}
        self._jars: dict[int | None, CookieJar] = {}

    def __iter__(self) -> Iterator[Cookie]:
        return iter(self._jars.get(0, ()))

    def keep(self, response: httpx.Response) -> None:
        if "set-cookie" in response.headers:
            jar = self._jars.setdefault(self._key(response.request.url), CookieJar(_Policy()))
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
