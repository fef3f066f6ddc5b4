"""Makes a page's links absolute."""

import re
from functools import cached_property
from urllib.parse import urljoin

STEP = r"[^\x00-\x20/?#:;.][^\x00-\x1f/?#:;]*"
# With nothing that `urljoin` would drop or fold, such as ".." or an empty query.
PLAIN = re.compile(
    rf"(?!\s)(/?){STEP}(?:/{STEP})*/?(?:\?[^\x00-\x1f#]+)?(?:#[^\x00-\x1f]+)?(?<!\s)"
)


class Links:
    """Gives what `urljoin` does, which takes longer than all the rest of a list's extraction."""

    def __init__(self, base: str) -> None:
        self._base = base

    def absolute(self, link: str) -> str:
        if self._starts and (plain := PLAIN.fullmatch(link)):
            return self._starts[plain[1]] + link
        return join(self._base, link)

    @cached_property
    def _starts(self) -> dict[str, str]:
        """What goes before a link from the root, and before one from the page's folder."""
        if not self._base.startswith(("https://", "http://")):
            return {}
        return {start: join(self._base, f"{start}x")[: -len(start) - 1] for start in ("/", "")}


def join(base: str, link: str) -> str:
    if link.startswith(("https://", "http://")) and link.isprintable() and "/." not in link:
        return link
    try:
        return urljoin(base, link.strip())
    except ValueError:
        return link
