"""What a fetch gives."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Page:
    """One response's body, as it came."""

    body: bytes
    url: str = ""
    """The final address, after redirects. Links resolve against it."""
    content_type: str | None = None
    encoding: str | None = None
    """Overrides what the header and the page declare."""


KeptEncodings = Mapping[str, Mapping[str, str]]
"""For each misleading Content-Type of a site, the `content_type` or `encoding` of its pages."""


@dataclass(frozen=True)
class Snapshot:
    """All pages of one fetch, in order."""

    pages: tuple[Page, ...]
    next: str | None = None
    """The selector that led from page to page, where it is not the wrapper's own."""
    stated_ends: bool = field(default=True, compare=False)
    """Whether the server said where each body ends. If not, a cut looks like the end."""


@dataclass(frozen=True)
class Failure:
    """A fetch that gave no snapshot."""

    reason: str
