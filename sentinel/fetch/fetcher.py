"""One fetch: the request, its redirects, and a plain reason if no page comes of it."""

import asyncio
import errno
import os
import socket
import ssl
import time
from collections.abc import Mapping
from contextlib import aclosing, suppress
from dataclasses import dataclass, field
from datetime import timedelta
from email.utils import parsedate_to_datetime
from http.cookiejar import CookieJar, DefaultCookiePolicy
from importlib.metadata import version

import httpx

from sentinel.config.settings import Request
from sentinel.fetch.body import Refused, read_body
from sentinel.fetch.hosts import Spacing
from sentinel.model import Failure, Page, Snapshot

MOST_CONNECTIONS = 100
MOST_REDIRECTS = 10
HEADERS = {
    "User-Agent": f"Sentinel/{version('wrapper-sentinel')}",
    "Accept": "text/html,application/xhtml+xml,*/*;q=0.8",
    "Accept-Encoding": "gzip, deflate, br, zstd",
}
STATUS_HINTS = {
    401: " The page needs a login.",
    403: " The site may be blocking this client.",
    404: " If the page has moved, change `url`.",
    410: " If the page has moved, change `url`.",
    429: " Check less often, or raise `host_delay`.",
}


@dataclass(frozen=True)
class Fetched:
    snapshot: Snapshot
    validators: Mapping[str, str] = field(default_factory=dict)
    """Given to the next fetch, these let the server answer that nothing has changed."""


@dataclass(frozen=True)
class NotModified:
    """The page is the one that the validators came with."""


class Fetcher:
    def __init__(self) -> None:
        self._client = httpx.AsyncClient(
            timeout=None,
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=20),
            # All sources share this client, so it must keep no cookies.
            cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
            # A proxy from the environment cannot reach this machine's loopback.
            mounts={"all://127.0.0.1": None, "all://localhost": None},
        )
        # The pool's own queue gets slower with every waiting request.
        self._connections = asyncio.Semaphore(MOST_CONNECTIONS)
        self._spacing = Spacing()

    async def aclose(self) -> None:
        await self._client.aclose()

    async def fetch(
        self, request: Request, validators: Mapping[str, str] | None = None
    ) -> Fetched | NotModified | Failure:
        try:
            return await self._follow(request, validators or {})
        except Refused as refusal:
            return Failure(str(refusal))
        except TimeoutError:
            seconds = request.timeout.total_seconds()
            return Failure(f"The page did not arrive within the `timeout` of {seconds:g}s.")
        except (httpx.InvalidURL, ValueError, OverflowError):
            return Failure("The address, or one that it redirects to, is not valid.")
        except (httpx.HTTPError, OSError) as error:
            return Failure(_explain(error))

    async def _follow(
        self, request: Request, validators: Mapping[str, str]
    ) -> Fetched | NotModified:
        start = httpx.URL(request.url)
        url = start.copy_with(userinfo=b"")
        login = httpx.BasicAuth(start.username, start.password) if start.userinfo else None
        cookies = httpx.Cookies()
        time_left = request.timeout.total_seconds()
        for _ in range(MOST_REDIRECTS + 1):
            trusted = _is_same_site(start, url)
            conditions = {} if validators.get("url") != str(url) else _conditions(validators)
            headers = httpx.Headers(HEADERS | conditions)
            headers.update(request.headers if trusted else {})
            message = httpx.Request("GET", url, headers=headers, cookies=cookies)
            # Waiting for a turn is not the site's fault, so it is outside the deadline.
            await self._spacing.wait_turn(str(url), request.host_delay)
            async with self._connections, asyncio.timeout(time_left):
                sent = time.monotonic()
                response = await self._client.send(
                    message, stream=True, auth=login if trusted else None
                )
                async with aclosing(response):
                    if response.status_code == httpx.codes.NOT_MODIFIED and conditions:
                        return NotModified()
                    if response.next_request is None:
                        page = await _read_page(response, request)
                        return Fetched(Snapshot((page,)), _validators(response))
            time_left -= time.monotonic() - sent
            cookies.extract_cookies(response)
            url = response.next_request.url.copy_with(userinfo=b"")
            if url.scheme not in ("http", "https"):
                raise Refused("The page redirects to an address that is not http or https.")
        raise Refused(f"The page redirects more than {MOST_REDIRECTS} times, perhaps in a loop.")


def _is_same_site(start: httpx.URL, url: httpx.URL) -> bool:
    """Whether `url` may get the headers and the password that were written for `start`."""
    upgraded = url.scheme == "https" and start.port is None
    return (url.host, url.port) == (start.host, start.port) and (
        url.scheme == start.scheme or upgraded
    )


async def _read_page(response: httpx.Response, request: Request) -> Page:
    status = response.status_code
    if not response.is_success or status in (httpx.codes.NO_CONTENT, httpx.codes.PARTIAL_CONTENT):
        answer = f"{status} {httpx.codes.get_reason_phrase(status)}".strip()
        raise Refused(f"The server answered {answer}.{STATUS_HINTS.get(status, '')}")
    body = await read_body(response, request.max_size)
    if not body.strip():
        raise Refused("The server sent an empty page.")
    content_type = response.headers.get("content-type")
    kind = (content_type or "text/html").partition(";")[0].strip().lower()
    if "html" not in kind and not body.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
        raise Refused(f"The server sent {kind[:60]}, not HTML.")
    return Page(body, str(response.url), content_type, request.encoding)


def _validators(response: httpx.Response) -> dict[str, str]:
    headers = response.headers
    if (etag := headers.get("etag")) and etag.isascii():
        return {"url": str(response.url), "etag": etag}
    with suppress(KeyError, ValueError, TypeError, OverflowError):
        modified = headers["last-modified"]
        age = parsedate_to_datetime(headers["date"]) - parsedate_to_datetime(modified)
        # The date has whole seconds: a page that has just changed can change again unseen.
        if age > timedelta(seconds=1) and modified.isascii():
            return {"url": str(response.url), "last_modified": modified}
    return {}


def _conditions(validators: Mapping[str, str]) -> dict[str, str]:
    if "etag" in validators:
        return {"If-None-Match": validators["etag"]}
    return {"If-Modified-Since": validators["last_modified"]}


def _explain(error: BaseException) -> str:
    cause = error
    while earlier := cause.__cause__ or cause.__context__:
        if isinstance(cause, ssl.SSLError):
            break
        cause = earlier
    if isinstance(cause, socket.gaierror):
        return "The host name was not found. Check `url` and the network."
    if isinstance(cause, ssl.SSLCertVerificationError):
        return f"The site's certificate is not trusted: {cause.verify_message}."
    if isinstance(cause, ssl.SSLError):
        return f"The TLS connection failed: {cause.reason or 'it was closed'}."
    if isinstance(error, httpx.ConnectError):
        code = getattr(cause, "errno", 0)
        detail = f": {os.strerror(code).lower()}" if code in errno.errorcode else ""
        return f"Could not connect to the server{detail}."
    return f"The response broke off: {str(error)[:200].rstrip('.') or 'the connection was closed'}."
