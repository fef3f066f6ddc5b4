"""Pages that are nothing but a `<meta http-equiv="refresh">` to another address."""

import re
from urllib.parse import urldefrag

from sentinel.extract import Document
from sentinel.fetch.http.send import HttpResponse
from sentinel.model import Page

SIGN = re.compile(rb"""http-equiv\s*=\s*["']?refresh""")
"""For a body in lower case. Ignoring case would make the scan ten times slower."""
CONTENT = re.compile(
    r"""\s*([0-9]{1,6})[0-9.]*(?:\s*[;,]\s*|\s+)(?:url\s*=\s*)?(?:'([^']*)|"([^"]*)|(.*))""",
    re.IGNORECASE | re.DOTALL,
)
SAYS_SO = re.compile(r"redirect|forward|moved|weitergeleitet|redirig", re.IGNORECASE)
LARGEST_BODY = 100_000
"""In bytes. Larger pages are not parsed a second time to find out."""
LONGEST_TEXT = 400
"""A few sentences. A page with more is there to be read."""
UNSEEN_SECONDS = 1
"""Nobody reads a page that goes this soon."""
LONGEST_DELAY_SECONDS = 30
"""A later refresh ends a session, or turns the pages of a display."""


def may_refresh(response: HttpResponse) -> bool:
    """A quick look that spares nearly every page the trip to a worker."""
    is_html = "html" in response.raw.headers.get("content-type", "html").lower()
    is_small = len(response.body) <= LARGEST_BODY
    is_page = response.status == 200 and is_html and is_small
    return is_page and bool(SIGN.search(response.body.lower()))


def refresh_target(page: Page) -> str | None:
    """Where the page forwards to, if it does nothing else. It parses, so it runs in a worker."""
    document = Document(page)
    metas = document.matches('meta[http-equiv="refresh" i]')
    found = CONTENT.match(metas[0].attributes.get("content") or "") if metas else None
    target = found and document.attribute_value("href", found[2] or found[3] or found[4])
    if not (found and target) or urldefrag(target).url == urldefrag(page.url).url:
        return None
    delay, text = int(found[1]), document.tree.text
    if delay > LONGEST_DELAY_SECONDS or len(text) > LONGEST_TEXT:
        return None
    if len(document.matches("li, tr")) > 1:
        return None
    links = (document.value_of(link, "href") for link in document.matches("a[href]"))
    announced = not text or SAYS_SO.search(text) or target in links
    return target if delay <= UNSEEN_SECONDS or announced else None
