"""Where else an HTML page offers its data: as JSON in a script, or as a feed."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from urllib.parse import urlsplit

from selectolax.lexbor import LexborNode

from sentinel.extract.document import Document
from sentinel.extract.text import match_key
from sentinel.model import Format, Page, Row
from sentinel.sampling import evenly

FEED_TYPES = ("application/rss+xml", "application/atom+xml", "application/feed+json")
MOST_FEEDS = 2
"""Further ones are the same in another dialect, or hold comments."""
MOST_SCRIPTS = 12
"""The longest are read. Data is seldom in a shorter one."""
MOST_SOUGHT = 40
ENOUGH = 0.5
"""The share of the values that a document must hold."""
SHORTEST_TELLING = 4
ASSIGNED = re.compile(r"([\w$]{3,})[\"'\]]*\s*=\s*(?:[\[{]|JSON\.parse)")
PLAIN = re.compile(r"[A-Za-z_][\w-]*")


def embedded_holding(page: Page, rows: Iterable[Row]) -> Document | None:
    """The page, read as the JSON in the script that holds most of these values."""
    scripts = [node for node in Document(page).matches("script:not([src])") if "{" in node.text()]
    longest = sorted(scripts, key=lambda node: -len(node.text()))[:MOST_SCRIPTS]
    selectors = dict.fromkeys(filter(None, map(_selector, longest)))
    sought = _sought(rows)
    shares = [
        (_share(d, sought), d) for d in (Document(page, Format(json_in=s)) for s in selectors)
    ]
    share, best = max(shares, key=lambda pair: pair[0], default=(0.0, None))
    return best if share >= ENOUGH else None


def holds(document: Document, rows: Iterable[Row]) -> bool:
    return _share(document, _sought(rows)) >= ENOUGH


def feeds_of(document: Document) -> list[str]:
    """The addresses of the page's feeds on its own origin, to which its settings may be sent."""
    return list(islice(dict.fromkeys(_feeds(document)), MOST_FEEDS))


def _feeds(document: Document) -> Iterator[str]:
    origin = "/".join(document.page.url.split("/")[:3])
    for link in document.matches('link[rel~="alternate" i][href]'):
        url = document.value_of(link, "href") or ""
        is_feed = (link.attributes.get("type") or "").lower() in FEED_TYPES
        # In a source's address, `${NAME}` would stand for a secret of this machine.
        if is_feed and url.startswith(f"{origin}/") and urlsplit(url).netloc and "${" not in url:
            yield url


def _selector(script: LexborNode) -> str | None:
    name, kind = (script.attributes.get(each) or "" for each in ("id", "type"))
    if PLAIN.fullmatch(name):
        return f"script#{name}"
    if re.fullmatch(r"[\w/+.-]*json", kind):
        return f'script[type="{kind}"]'
    assigned = ASSIGNED.search(script.text())
    return f"//script[contains(., '{assigned[1]}')]" if assigned else None


def _sought(rows: Iterable[Row]) -> list[str]:
    keys = (match_key(value) for row in rows for value in row.values() if value)
    telling = [key for key in keys if len(key) >= SHORTEST_TELLING and not key.startswith("http")]
    return list(evenly(list(dict.fromkeys(telling)), MOST_SOUGHT))


def _share(document: Document, sought: list[str]) -> float:
    text = match_key(document.rough_text)
    return sum(key in text for key in sought) / max(1, len(sought))
