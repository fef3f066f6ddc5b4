"""Wrappers, their fields, and the formats that they read."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, Literal, Self

from sentinel.model.values import Single

FieldType = Literal["number", "price", "date", "datetime"]
DateOrder = Literal["DMY", "MDY", "YMD"]

WHOLE_PAGE = "html"
"""The item selector that makes the page one record."""
ROWS = ""
"""The item of a table, whose records are its rows."""

PLACE_KEYS = ("css", "after", "above", "label", "column", "jsonld", "path", "page")
"""The keys of a field that lead to a node."""

FormatName = Literal["html", "json", "xml", "csv", "xlsx", "ical"]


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
