"""A page from a file or an address, parsed, for commands that look at just one."""

import asyncio
import re
from collections.abc import Callable
from contextlib import aclosing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sentinel.errors import SentinelError
from sentinel.extract import Document
from sentinel.extract.readers import guess_format
from sentinel.extract.syntax.paths import FORMAT_KEYS
from sentinel.extract.syntax.wrappers import checked_format
from sentinel.files.text import read_bytes
from sentinel.model import Failure, Page

if TYPE_CHECKING:
    from sentinel.config.settings import ProcessSettings

ADDRESS = re.compile(r"\s*[a-z][a-z0-9+.-]+://", re.IGNORECASE)


def open_page(
    place: str, note: Callable[[str], None], *, base_url: str | None = None, **settings: Any
) -> Document:
    """Parse a file or URL. `settings` are as in the config, and a file heeds only `encoding`.

    With no `format` among them, the page shows its own.
    """
    settings = {name: value for name, value in settings.items() if value is not None}
    written = {key: settings.pop(key) for key in FORMAT_KEYS if key in settings}
    form = checked_format({"format": "xlsx"} | written if "sheet" in written else written)
    if ADDRESS.match(place):
        page = fetch_page(place, **settings, format=form.name, any_format=not written)
    else:
        page = Page(read_bytes(Path(place), workbook=True), encoding=settings.get("encoding"))
    form = form if written else guess_format(replace(page, url=page.url or place))
    document = Document(replace(page, url=base_url) if base_url else page, form)
    if document.problem:
        raise SentinelError(f"{page.url or place}: {document.problem}")
    if document.garbled & set(document.tree.text):
        note("Some of the page's text could not be decoded. Give its encoding with --encoding.")
    return document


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
