"""Sees the HTTP answers that Apprise gets, of which it reports no status and no `Retry-After`.

Its plugins call `requests` directly, so this wraps the method that all those calls go through.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

import requests


@dataclass
class LastAnswer:
    """To the requests of one attempt to send."""

    was_asked: bool = False
    """False for a service that does not speak HTTP, such as mail."""
    status: int | None = None
    retry_after: str = ""


_current: ContextVar[LastAnswer] = ContextVar("last_answer")
_send = requests.Session.send


@contextmanager
def watching() -> Iterator[LastAnswer]:
    token = _current.set(answer := LastAnswer())
    try:
        yield answer
    finally:
        _current.reset(token)


def _send_and_note(self: requests.Session, request: Any, **options: Any) -> requests.Response:
    if (answer := _current.get(None)) is None:
        return _send(self, request, **options)
    answer.was_asked, answer.status = True, None
    response = _send(self, request, **options)
    answer.status, answer.retry_after = (
        response.status_code,
        response.headers.get("retry-after", ""),
    )
    if response.status_code == HTTPStatus.TOO_MANY_REQUESTS:
        # Some plugins would sleep and then send again, long after the outbox has done so too.
        raise requests.HTTPError("429")
    return response


requests.Session.send = _send_and_note  # type: ignore[method-assign]
