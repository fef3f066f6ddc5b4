"""What is learned of a source from its verified pages."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from sentinel.model.values import Record, Row
from sentinel.model.wrapper import DateOrder, Wrapper


@dataclass(frozen=True)
class Frame:
    """What a source's page shares with the other pages of its template."""

    texts: frozenset[str] = frozenset()
    """The template's text nodes, white space collapsed."""


@dataclass(frozen=True)
class PageIdentity:
    """What says which page this is."""

    url: str = ""
    """The final address, after redirects."""
    title: str = ""
    heading: str = ""
    closed: bool = False
    """Whether it has its end tags."""
    left_open: int = 0
    """If it has not: how many elements that need an end tag lack theirs."""


@dataclass(frozen=True)
class FieldContext:
    """What says what one field's values mean."""

    label: str = ""
    """The column's header, or the label before each value."""
    other_labels: tuple[str, ...] = ()
    """Those that only some records have."""
    section: str = ""
    """On a page that is one record: the heading above the value."""
    paths: tuple[str, ...] = ()
    """The markup from the item down to a value, such as `div.buy span.price`."""
    struck: str = ""
    """A value that is struck out, if there is one."""
    rival_price: str = ""
    """A second price beside a value, if there is one."""
    lazy: str = ""
    """An address that only stands in for the real one, if there is one."""


@dataclass(frozen=True)
class Note:
    """A short element just before or after a list."""

    name: str
    text: str = ""
    after: bool = False
    login: bool = False
    """Whether it asks for a password."""
    as_entry: bool = False
    """Whether it stands in the list itself, in an element like those of the entries."""


@dataclass(frozen=True)
class Context:
    """Where a wrapper finds its records, and what the page says about them."""

    wrapper: Wrapper
    page: PageIdentity = PageIdentity()
    fields: Mapping[str, FieldContext] = field(default_factory=dict)
    headers: tuple[str, ...] = ()
    """Of all columns, also those that no field takes."""
    sections: tuple[str, ...] = ()
    """The headings above the records."""
    places: tuple[str, ...] = ()
    """The markup from the body down to an item."""
    notes: tuple[Note, ...] = ()
    followed: bool = False
    """Whether any text comes after the element that holds the records."""
    blanks: int = 0
    """How many items are built like records, and are empty."""
    second_page: PageIdentity | None = None

    def is_for(self, wrapper: Wrapper) -> bool:
        own = self.wrapper
        return own == wrapper or replace(own, next=wrapper.next).selects_like(wrapper)


@dataclass(frozen=True)
class Edit:
    """What a person has changed in a wrapper since a baseline was learned."""

    vouched: Wrapper | None = None
    """The edited wrapper, if it is right wherever the baseline's own wrapper still holds."""
    moved: tuple[str, ...] = ()
    """The fields that had values, and now look elsewhere."""
    other_records: bool = False
    """Whether `item`, `next`, `json_in` or `sheet` was changed."""
    written: Wrapper | None = None
    """If so, the wrapper without the repairs that were merged into it."""


@dataclass(frozen=True)
class Baseline:
    """What good data looks like for one source. Only verified rows go in."""

    wrapper: Wrapper
    """The wrapper that extracted `rows`."""
    rows: tuple[Row, ...]
    """The last good rows; an even sample of a long list."""
    reference: tuple[Row, ...]
    """Rows from the first checks and from pages a person vouched for. Drift never moves them."""
    counts: tuple[int, ...]
    """Record counts of the latest good checks, oldest first."""
    layouts: tuple[str, ...] = ()
    """Short hashes of the pieces of markup that good records have come in, oldest first."""
    page_count: int = 1
    date_orders: Mapping[str, DateOrder] = field(default_factory=dict)
    """For each date field, the order of day and month that its values have proved."""
    contexts: tuple[Context, ...] = ()
    """That of `rows`, and then the last one of each earlier wrapper. Format 1 stored none."""
    movement: Mapping[str, float] = field(default_factory=dict)
    """How often each aspect, such as the title, has lately changed between good checks."""
    undone: tuple[Record, ...] = ()
    """Some of the records that a rollback took back. A person must see any repair like them."""
    edit: Edit | None = None
    """Until the next good check. All else is then only about the fields that were left in place."""
