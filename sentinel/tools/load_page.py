"""A page from a file or an address, parsed, for commands that look at just one."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from sentinel.extract import Document
from sentinel.files.text import read_bytes
from sentinel.model import Page
from sentinel.tools.fetch_page import fetch_page

ADDRESS = re.compile(r"\s*[a-z][a-z0-9+.-]+://", re.IGNORECASE)


def open_page(
    place: str, note: Callable[[str], None], *, base_url: str | None = None, **settings: Any
) -> Document:
    """Parse a file or URL. `settings` are as in the config, and a file heeds only `encoding`."""
    settings = {name: value for name, value in settings.items() if value is not None}
    if ADDRESS.match(place):
        page = fetch_page(place, **settings)
    else:
        page = Page(read_bytes(Path(place)), encoding=settings.get("encoding"))
    document = Document(replace(page, url=base_url) if base_url else page)
    if document.garbled & set(document.tree.text):
        note("Some of the page's text could not be decoded. Give its encoding with --encoding.")
    return document
