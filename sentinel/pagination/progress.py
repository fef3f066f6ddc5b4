"""How far a walk through a list has come, and the ways to its next page."""

from dataclasses import dataclass
from enum import Enum, auto

from sentinel.errors import SentinelError
from sentinel.extract import Document
from sentinel.extract.forms import Submission
from sentinel.model import Page, SourceState, Wrapper


class Incomplete(SentinelError):
    """The pages that were fetched are not the whole list."""


class DeadEnd(Enum):
    """How a page had nothing new."""

    MISSING = auto()
    REPEAT = auto()
    EMPTY_LIST = auto()
    SOMETHING_ELSE = auto()


@dataclass(frozen=True)
class ApiLink:
    """An address that an API gives. It may want the body of the request again."""

    url: str


@dataclass(frozen=True)
class Cursor:
    """A value that an API gives, to be sent back to it."""

    value: str | int


Onward = str | int | ApiLink | Cursor | Submission
"""The way to a page. Text is the address in a page's link, and a number is a page's position."""


@dataclass(frozen=True)
class PageSettings:
    """A source's settings of the same names."""

    next: str | None = None
    first_pages: int | None = None
    max_pages: int = 50
    link_header: bool = False
    cursor_param: str | None = None
    page_param: str | None = None
    page_start: int = 1
    page_step: int = 1

    @property
    def numbered(self) -> bool:
        return not (self.next or self.link_header)

    @property
    def number_key(self) -> str:
        """The setting that says where a page's number goes."""
        return "page_param" if self.page_param else "page_url"

    def selector_for(self, state: SourceState) -> str | None:
        """`next`, or what a repair has made of it."""
        return self.next and ((state.wrapper and state.wrapper.next) or self.next)

    def leads_on_in_data(self, document: Document) -> bool:
        """Whether the page is read as an API's. With `json_in`, `next` may be an HTML link."""
        by_css = self.next and document.format.json_in and not self.next.startswith("$")
        return document.format.is_data and not by_css


@dataclass(frozen=True)
class Walk:
    """The pages of one list that have been read so far, and where to go next."""

    onward: Onward | None = None
    """None at the end."""
    digests: tuple[str, ...] = ()
    """Of the rows of each page that belongs to the list."""
    visited: frozenset[str] = frozenset()
    probe_wrapper: Wrapper | None = None
    """The wrapper whose rows tell one page from another."""
    records: int = 0
    page_size: int = 0
    last: Page | None = None
    last_is_full: bool = False
    selectors: tuple[str, ...] = ()
    """Those that have led from each page to the next, best first."""
    guessed: bool = False
    """Whether `selectors` stand in for one that has failed."""
    label: str | None = None
    empty_pages: int = 0
    """How many in a row had no records, and led on all the same."""
    stalled: bool = False
    """Whether the last page leads on in the very way by which it was reached."""
    hole: str | None = None
    """What is wrong with the list if it has another page."""

    @property
    def pages(self) -> int:
        return len(self.digests)

    def next_for(self, wrapper: Wrapper | None) -> str | None:
        """What `Snapshot.next` is to say."""
        own = wrapper.next if wrapper else None
        return self.selectors[0] if self.selectors and self.selectors[0] != own else None

    def fell_short(self, state: SourceState, settings: PageSettings) -> bool:
        """Whether the last good check had more pages."""
        before = state.baseline.page_count if state.baseline else 0
        return self.pages < min(before, settings.first_pages or before)
