"""One page, now, for commands that need no config."""

import asyncio
from contextlib import aclosing
from typing import TYPE_CHECKING, Any

from sentinel.errors import SentinelError
from sentinel.model import Failure, Page

if TYPE_CHECKING:
    from sentinel.config.settings import ProcessSettings


def fetch_page(url: str, process: "ProcessSettings | None" = None, **settings: Any) -> Page:
    """Fetch one page. `settings` are a source's request settings, written as in the config."""
    # Every command and worker imports this package, and most of them never fetch.
    from pydantic import ValidationError

    from sentinel.config.problems import explain
    from sentinel.config.settings import Request
    from sentinel.fetch import Fetched, Fetcher, NotModified

    try:
        request = Request.model_validate({"url": url, "host_delay": "0s", **settings})
    except ValidationError as error:
        key, problem = next(iter(explain(error)))
        raise SentinelError(problem if key else f"The request cannot be sent: {problem}") from error

    async def fetch() -> Fetched | NotModified | Failure:
        async with aclosing(Fetcher(process)) as fetcher:
            return await fetcher.fetch(request)

    result = asyncio.run(fetch())
    if isinstance(result, Failure):
        raise SentinelError(f"{request.public_url}: {result.reason}")
    assert isinstance(result, Fetched), "the request was not conditional"
    return result.snapshot.pages[0]
