"""One page, now, for commands that need no config."""

import asyncio
from contextlib import aclosing
from typing import Any

from pydantic import ValidationError

from sentinel.config.settings import Machine, Request
from sentinel.errors import SentinelError
from sentinel.model import Failure, Page


def fetch_page(url: str, machine: Machine | None = None, **settings: Any) -> Page:
    """`settings` are a source's request settings, written as in the config."""
    try:
        request = Request.model_validate({"url": url, "host_delay": "0s", **settings})
    except ValidationError as error:
        first = error.errors()[0]
        problem = first["msg"].removeprefix("Value error, ")
        place = f"`{first['loc'][0]}`" if first["loc"] else "The request cannot be sent:"
        raise SentinelError(f"{place} {problem}") from error
    return asyncio.run(_fetch(request, machine))


async def _fetch(request: Request, machine: Machine | None) -> Page:
    # Every command imports this package, and most of them never fetch.
    from sentinel.fetch import Fetched, Fetcher

    async with aclosing(Fetcher(machine)) as fetcher:
        result = await fetcher.fetch(request)
    if isinstance(result, Failure):
        raise SentinelError(f"{request.public_url}: {result.reason}")
    assert isinstance(result, Fetched), "the request was not conditional"
    return result.snapshot.pages[0]
