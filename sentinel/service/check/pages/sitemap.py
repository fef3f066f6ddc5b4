"""Reads the addresses in a sitemap or a sitemap index. It runs in a worker process."""

import re
from dataclasses import dataclass
from io import BufferedReader, BytesIO

from sentinel.errors import UnreadableDocument
from sentinel.extract.encoding import decode
from sentinel.extract.formats.xml_tree import parse_xml
from sentinel.files.text import unpacked
from sentinel.model import Page

ENTRIES = {"urlset": "url", "sitemapindex": "sitemap"}


@dataclass(frozen=True)
class Sitemap:
    addresses: list[str]
    is_index: bool
    """Whether the addresses are those of further sitemaps."""


def read_sitemap(page: Page, match: str | None, max_size: int) -> Sitemap:
    """`match` narrows the pages, and not the sitemaps of an index. Raises UnreadableDocument."""
    try:
        body = unpacked(BufferedReader(BytesIO(page.body)), max_size)
    except OSError as error:
        raise UnreadableDocument("It is damaged gzip data.") from error
    if len(body) > max_size:
        raise UnreadableDocument("It is larger than `max_size` once it is unpacked.")
    # The protocol prescribes UTF-8.
    root = parse_xml(decode(Page(body, encoding="utf-8")))
    kind = root.tag.rpartition("}")[2]
    if kind not in ENTRIES:
        raise UnreadableDocument(f"It is no sitemap: its root element is <{kind[:40]}>.")
    written = (entry.findtext("{*}loc") for entry in root.iterfind(f"{{*}}{ENTRIES[kind]}"))
    addresses = [address.strip() for address in written if address]
    if kind == "urlset" and match:
        addresses = list(filter(re.compile(match).search, addresses))
    return Sitemap(addresses, kind == "sitemapindex")
