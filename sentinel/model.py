"""The frozen values that every layer shares."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any, Literal, Self

Row = dict[str, str | None]
"""One item's values as the page writes them. A list is one text: see `extract.lists`."""

Single = str | int | float | bool | None
Value = Single | list[Single]
Record = dict[str, Value]
"""A row as it is published: typed fields are converted."""

FieldType = Literal["number", "price", "date", "datetime"]
DateOrder = Literal["DMY", "MDY", "YMD"]

WHOLE_PAGE = "html"
"""The item selector that makes the page one record."""
ROWS = ""
"""The item of a table, whose records are its rows."""

PLACE_KEYS = ("css", "after", "above", "label", "column", "jsonld", "path", "page")
"""The keys of a field that lead to a node."""

FormatName = Literal["html", "json", "xml", "csv", "xlsx", "ical"]


class Scalar(str):
    """The text of a value that its document types as a number or a boolean."""

    __slots__ = ()

    @property
    def value(self) -> int | float | bool:
        if self in ("true", "false"):
            return self == "true"
        return int(self) if self.lstrip("-").isdigit() else float(self)


@dataclass(frozen=True)
class Format:
    """How a source's bytes are read."""

    name: FormatName = "html"
    json_in: str | None = None
    """The selector of the node of an HTML page that holds the JSON."""
    sheet: str | None = None

    @property
    def kind(self) -> str:
        """What the selectors apply to, in a user's words."""
        return "JSON" if self.json_in else self.name.upper().replace("ICAL", "iCalendar")

    @property
    def is_data(self) -> bool:
        """Whether values have keys or column names, and no markup."""
        return self.name != "html" or self.json_in is not None

    @property
    def is_table(self) -> bool:
        return self.name in ("csv", "xlsx", "ical")

    def to_dict(self) -> dict[str, str]:
        written = {"format": self.name, "json_in": self.json_in, "sheet": self.sheet}
        return {k: v for k, v in written.items() if v and (k, v) != ("format", "html")}


HTML = Format()


def hashable(value: Value) -> Single | tuple[Single, ...]:
    return tuple(value) if isinstance(value, list) else value


@dataclass(frozen=True)
class Locator:
    """Where a field's value is. A repair changes this and nothing else.

    The search starts at the item, or where one of `after`, `above`, `label` and `column` leads.
    Then `css` goes down from there, `attr` reads an attribute, and `regex` keeps a part.
    """

    css: str | None = None
    attr: str | None = None
    after: str | None = None
    above: str | None = None
    label: str | None = None
    column: str | None = None
    jsonld: str | None = None
    regex: str | None = None
    lazy: bool = False
    """Whether an address that waits for a script, as in `data-src`, comes before `attr`."""
    path: str | None = None
    """In place of `css`: JSONPath in JSON, and else XPath."""


@dataclass(frozen=True)
class Rules:
    """What a field's value must be. Only a person changes these."""

    type: FieldType | None = None
    date_order: DateOrder | None = None
    decimal: Literal[".", ","] | None = None
    required: bool = False
    value: Single = None
    """A constant, which is published in every record and is in no row."""


_RULES = tuple(rule.name for rule in fields(Rules))


@dataclass(frozen=True)
class Reading:
    """How what a locator finds becomes a value. A repair keeps these."""

    many: bool = False
    page: bool = False
    """Whether the locator starts at the page, and not at the item."""
    html: bool = False
    visible: bool = False
    replace: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class Field(Rules, Reading, Locator):
    """A locator with its reading and rules: one flat table in the config and the store."""

    @property
    def is_own(self) -> bool:
        """Whether the value comes from the item, so that it can make the item a record."""
        return self.value is None and not self.page

    def is_where(self, other: "Field") -> bool:
        """Whether both look at the same place, however they read it."""
        same = all(getattr(self, key) == getattr(other, key) for key in PLACE_KEYS)
        return same and (self.value is None) == (other.value is None)

    def with_changes(self, old: "Field", new: "Field") -> Self:
        """This field, with each key that differs between the two as `new` has it."""
        return replace(self, **{k: v for k, v in vars(new).items() if v != getattr(old, k)})

    def with_reading_of(self, other: Reading) -> Self:
        return replace(self, **{key.name: getattr(other, key.name) for key in fields(Reading)})

    def with_rules_of(self, other: Rules) -> Self:
        rules = {name: getattr(other, name) for name in _RULES}
        is_same = all(getattr(self, name) is rule for name, rule in rules.items())
        return self if is_same else replace(self, **rules)

    def to_dict(self) -> dict[str, Any]:
        written = asdict(self) | {"replace": [list(pair) for pair in self.replace]}
        constant = {} if self.value is None else {"value": self.value}
        return {key: value for key, value in written.items() if value} | constant

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        pairs = tuple((old, new) for old, new in data.get("replace", ()))
        return cls(**{**data, "replace": pairs})


@dataclass(frozen=True)
class Wrapper:
    """How to get records from a page: one for each match of `item`."""

    item: str
    fields: Mapping[str, Field]
    next: str | None = None
    """The selector of the link to the next page."""
    format: Format = HTML

    @property
    def one_record(self) -> bool:
        return self.item in (WHOLE_PAGE, "body", ":root", "$", "/", "/*", "/html")

    def has_fields_of(self, other: "Wrapper | None") -> bool:
        return other is not None and self.fields.keys() == other.fields.keys()

    def with_rules_of(self, other: "Wrapper | None") -> "Wrapper":
        """These locators, with the rules and the order that `other` gives the same fields."""
        if other is None or other is self:
            return self
        shared = {
            name: self.fields[name].with_rules_of(rules)
            for name, rules in other.fields.items()
            if name in self.fields
        }
        own = {name: spec for name, spec in self.fields.items() if name not in shared}
        return replace(self, fields=shared | own)

    def selects_like(self, other: "Wrapper") -> bool:
        """Whether the two differ at most in types and `required`."""
        return self == other or self.with_rules_of(other) == other

    def to_dict(self) -> dict[str, Any]:
        """The wrapper as the config writes it."""
        pager = {"next": self.next} if self.next else {}
        fields = {name: spec.to_dict() for name, spec in self.fields.items()}
        return {**self.format.to_dict(), "item": self.item, **pager, "fields": fields}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """The inverse of `to_dict`. For a user's input, see `extract.parse_wrapper`."""
        fields = {name: Field.from_dict(spec) for name, spec in data["fields"].items()}
        form = Format(data.get("format", "html"), data.get("json_in"), data.get("sheet"))
        return cls(data.get("item", ROWS), fields, data.get("next"), form)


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


class Health(StrEnum):
    """How an extraction compares with the baseline."""

    HEALTHY = "healthy"
    DOUBTFUL = "doubtful"
    """Unusual, but a break only if something else on the page fits the baseline better."""
    BROKEN = "broken"


@dataclass(frozen=True)
class Verdict:
    """The result of verification, with its reasons in a user's words."""

    health: Health
    reasons: tuple[str, ...] = ()
    wrong_page: bool = False
    """Broken because the page is incomplete or another one, and not by the wrapper's fault."""

    @property
    def healthy(self) -> bool:
        return self.health is Health.HEALTHY


@dataclass(frozen=True)
class Candidate:
    """A possible repair, with the records that it gives."""

    wrapper: Wrapper
    records: tuple[Record, ...]
    confidence: float
    """The estimated probability that `records` are right."""
    reasons: tuple[str, ...] = ()


class Outcome(StrEnum):
    """How a check ended."""

    OK = "ok"
    REPAIRED = "repaired"
    SUSPECT = "suspect"
    REVIEW = "review"
    UNAVAILABLE = "unavailable"

    @property
    def publishes(self) -> bool:
        return self in (Outcome.OK, Outcome.REPAIRED)


@dataclass(frozen=True)
class Policy:
    """The per-source settings that bear on a decision."""

    allow_empty: bool = False
    confirm: int = 2
    min_confidence: float = 0.9
    min_records: int = 0
    patience: timedelta = timedelta(hours=6)
    """How long a source may be unavailable before a person is asked."""
    examples: tuple[Row, ...] = ()
    """For a source with no wrapper. A bare string is `{"text": string}`."""
    key: tuple[str, ...] = ()
    """The fields that identify a record."""
    timezone: str = "UTC"
    """Of the times that the page writes without one."""
    where: Mapping[str, str] = field(default_factory=dict)
    unless: Mapping[str, str] = field(default_factory=dict)

    @property
    def filters(self) -> bool:
        return bool(self.where or self.unless)

    def lacked_by(self, wrapper: Wrapper) -> dict[str, str]:
        """The fields that a setting names and the wrapper has not, each with that setting."""
        named = {"where": self.where, "unless": self.unless, "key": self.key}
        return {n: key for key, names in named.items() for n in names if n not in wrapper.fields}

    format: Format = HTML
    """For a source with no wrapper."""


@dataclass(frozen=True)
class Findings:
    """What a search found. It stands in for the next ones while the page keeps its layout."""

    proposals: tuple[Candidate, ...] | None = None
    """The shortlist before verification, without records. None if none was asked for."""
    objections: Mapping[str, str] = field(default_factory=dict)
    """For the digest of each doubt that went against its wrapper, the reason."""
    not_shown: tuple[str, ...] | None = None
    """Of a source with no wrapper: the fields whose examples are not on the page."""
    made_at: datetime | None = None
    layout: str = ""
    """A digest of the first page's markup, and of what was looked for."""
    snapshot: str = ""
    """The same of the very bytes that were searched."""
    outcome: Outcome | None = None
    """That of the latest check that they served."""


@dataclass(frozen=True)
class Trouble:
    """An unbroken run of checks that published nothing."""

    since: datetime
    breaks: int = 0
    """How many of them saw a page with a break, as opposed to no page or no data."""
    proposal: Wrapper | None = None
    sightings: int = 0
    """How many fetches in a row have agreed on `proposal`."""
    findings: Findings | None = None


@dataclass(frozen=True)
class SourceState:
    """Everything that a decision may know about a source."""

    wrapper: Wrapper | None
    baseline: Baseline | None = None
    """None for a new source and after an edit of every field: the next extraction is trusted."""
    policy: Policy = Policy()
    good_page: Page | None = None
    """The first page of the snapshot that `baseline.rows` came from."""
    earlier: tuple[Wrapper, ...] = ()
    """Versions that a repair replaced, newest first. A layout may come back."""
    rejected: tuple[Wrapper, ...] = ()
    trouble: Trouble | None = None
    frame: Frame = Frame()
    shared: tuple[Wrapper, ...] = ()
    """What other sources of its preset use or have just found. Not loaded while healthy."""

    @property
    def format(self) -> Format:
        return self.wrapper.format if self.wrapper else self.policy.format


@dataclass(frozen=True)
class Decision:
    """What a check found, and what to store."""

    outcome: Outcome
    reasons: tuple[str, ...] = ()
    records: tuple[Record, ...] = ()
    """To publish, if `outcome.publishes`."""
    wrapper: Wrapper | None = None
    """What extracted `records`: new if `repaired`, else the current or an earlier version."""
    baseline: Baseline | None = None
    """The new baseline, whose snapshot is the new good page. None keeps both as they are."""
    confidence: float | None = None
    """Of the repair, if `repaired`."""
    candidates: tuple[Candidate, ...] = ()
    """Best first."""
    trouble: Trouble | None = None
    """Replaces the stored one."""
    by_person: bool = False
    asked_before: bool = False
    """Whether the source's review, open or rejected, has asked the same already."""
    in_doubt: bool = False
    """Of one page among many: held for a doubt that no search has settled."""
    may_be_right: bool = False
    """Of one page among many: it has whole records, and has looked like another past `patience`."""
