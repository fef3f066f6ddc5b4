"""Why a fetch gave no page, in words for the operator."""

import errno
import os
import re
import socket
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

import httpx

from sentinel.errors import SentinelError

MOVED = " If the page has moved, change `url`, or the list that has its address."
STATUS_HINTS = {
    401: " The page needs a login.",
    403: " The site may be blocking this client.",
    404: MOVED,
    407: " Check the user and password of the proxy.",
    410: MOVED,
    429: " Check less often, or raise `host_delay`.",
}
MALFORMED_HEADER = re.compile(r"""illegal header line: (?:bytearray\()?b['"]([^:='"]{0,60})""")
NOT_HTTP = re.compile("illegal |Content-Length|Transfer-Encoding|continuation line")
"""How h11 words a breach of the protocol, for which it has no error of its own."""


class FetchError(SentinelError):
    """A request that may not be sent, or a response that is no page."""


class RateLimited(FetchError):
    """The site has asked for fewer requests, or for none before `until`."""

    def __init__(self, reason: str, until: datetime | None = None) -> None:
        super().__init__(reason)
        self.until = until


@contextmanager
def as_fetch_error() -> Iterator[None]:
    try:
        yield
    except SentinelError as error:
        raise FetchError(str(error)) from None


def status_text(status: int) -> str:
    return f"{status} {httpx.codes.get_reason_phrase(status)}".strip()


def pause_text(until: datetime) -> str:
    return f"The site asked for no requests until {until:%Y-%m-%d %H:%M:%S %Z}."


def explain(error: BaseException, *, proxied: bool) -> str:
    """The reason for an error of the network. It never holds an address."""
    cause = error
    while earlier := cause.__cause__ or cause.__context__:
        if isinstance(cause, ssl.SSLError):
            break
        cause = earlier
    if isinstance(cause, socket.gaierror):
        whose, key = ("proxy's ", "proxy") if proxied else ("", "url")
        return f"The {whose}host name was not found. Check `{key}` and the network."
    if isinstance(cause, ssl.SSLCertVerificationError):
        return (
            f"The site's certificate is not trusted: {cause.verify_message.rstrip('.')}. "
            "For a private authority, set `ca_file`."
        )
    if isinstance(cause, ssl.SSLError):
        return f"The TLS connection failed: {cause.reason or 'it was closed'}."
    if line := MALFORMED_HEADER.match(str(error)):
        # The header's value may be a cookie.
        return f'The server sent a malformed header line, which starts with "{line[1]}".'
    detail = str(error)[:200].rstrip(".")
    if isinstance(error, httpx.RemoteProtocolError) and NOT_HTTP.search(detail):
        return f"The server's answer is not valid HTTP: {detail}."
    if isinstance(error, httpx.ProxyError):
        return f"The proxy refused the request: {detail}."
    if isinstance(error, httpx.ConnectError):
        code = getattr(cause, "errno", 0)
        detail = f": {os.strerror(code).lower()}" if code in errno.errorcode else ""
        return f"Could not connect to the {'proxy' if proxied else 'server'}{detail}."
    return f"The response broke off: {detail or 'the connection was closed'}."
