"""The readers, one for each format. Each turns a page's text into the same kind of tree."""

from collections.abc import Callable

from selectolax.lexbor import LexborHTMLParser

from sentinel.model import Page

Reader = Callable[[str], LexborHTMLParser]

READERS: dict[str, Reader] = {
    "text/html": LexborHTMLParser,
    "application/xhtml+xml": LexborHTMLParser,
}
"""By media type."""


def reader_for(page: Page) -> Reader:
    """The reader for the page's media type. Servers often mislabel HTML, so it is the default."""
    media_type = (page.content_type or "").partition(";")[0].strip().lower()
    return READERS.get(media_type, READERS["text/html"])
