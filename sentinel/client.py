"""A client that pushes pages to a running daemon. `sentinel.api` makes it public."""

import ssl
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Self
from urllib.parse import quote

import httpx

from sentinel.errors import SentinelError
from sentinel.model import Record

USUAL_WAIT_SECONDS = 1
"""For a 429 that names no time, as a proxy's may not."""


@dataclass(frozen=True)
class PushResult:
    """What the daemon made of one page."""

    outcome: str
    records: list[Record] | None = field(repr=False)
    """This page's verified records. None if it was not verified."""
    reasons: list[str]
    wrapper_version: int | None
    review: int | None


class Client:
    """A connection to the daemon at `address`. Threads may share one."""

    def __init__(self, address: str, token: str | None = None, *, timeout: float = 120) -> None:
        """`timeout` is the seconds to wait for an answer, and for a busy daemon to have room."""
        token = (token or "").strip()
        if not (token.isascii() and token.isprintable()):
            raise SentinelError("A token has printable ASCII only.")
        self._address, self._timeout = _parsed(address), timeout
        self._http = httpx.Client(
            base_url=self._address,
            headers={"Authorization": f"Bearer {token}"} if token else {},
            timeout=timeout,
            verify=ssl.create_default_context(),
            # A crawler's HTTP_PROXY is for the sites, and must not see the token.
            trust_env=False,
        )

    def push(
        self,
        source: str,
        url: str,
        body: str | bytes,
        *,
        content_type: str | None = None,
        fetched_at: datetime | None = None,
    ) -> PushResult:
        """Send the page at `url`, as the site served it at `fetched_at` (default: now)."""
        if isinstance(body, str):
            body = body.encode(errors="replace")
            content_type = f"{(content_type or 'text/html').partition(';')[0]}; charset=utf-8"
        elif not isinstance(body, bytes):
            raise SentinelError(f"A page must be str or bytes, not {type(body).__name__}.")
        served = (fetched_at or datetime.now(UTC)).astimezone(UTC)
        response = self._send(
            self._http.build_request(
                "POST",
                f"api/v1/sources/{quote(source, safe='')}/pages",
                params={"url": url, "fetched_at": served.isoformat()},
                headers={b"Content-Type": content_type.encode()} if content_type else None,
                content=body,
            )
        )
        return self._result_in(response)

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _send(self, request: httpx.Request) -> httpx.Response:
        """The first answer that is no 429, or the last one within the timeout."""
        deadline = time.monotonic() + self._timeout
        while True:
            try:
                response = self._http.send(request)
            except httpx.HTTPError as error:
                raise SentinelError(f"{self._name} does not answer: {error}") from error
            asked = response.headers.get("retry-after", "")
            wait = int(asked) if asked.isdecimal() else USUAL_WAIT_SECONDS
            is_busy = response.status_code == httpx.codes.TOO_MANY_REQUESTS
            if not is_busy or time.monotonic() + wait > deadline:
                return response
            time.sleep(wait)

    def _result_in(self, response: httpx.Response) -> PushResult:
        status = response.status_code
        try:
            said = response.json()
            if response.is_success:
                return PushResult(**{key: said[key] for key in PushResult.__dataclass_fields__})
            problem = f"refused the page ({status}): {said['error']['message']}"
        except (ValueError, LookupError, TypeError):
            problem = f"answered {status}, and not as Sentinel does. Check the address."
        raise SentinelError(f"{self._name} {problem}")

    @property
    def _name(self) -> str:
        return f"The daemon at {self._address.copy_with(userinfo=b'')}"


def _parsed(address: str) -> httpx.URL:
    problem = 'The daemon\'s address must be like "http://127.0.0.1:8470".'
    try:
        parsed = httpx.URL(address)
    except (httpx.InvalidURL, TypeError) as error:
        raise SentinelError(problem) from error
    if parsed.scheme not in ("http", "https") or not parsed.host:
        raise SentinelError(problem)
    return parsed
