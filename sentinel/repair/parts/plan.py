"""Splits a wrapper into plain ones: its items' fields, the page's fields, and lists on the page."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from sentinel.extract import Document, extract_rows
from sentinel.extract.lists import members_of
from sentinel.model import WHOLE_PAGE, Baseline, Field, Frame, Reading, Row, Rules, Wrapper
from sentinel.repair.inputs.target import Target, from_baseline, from_wrapper
from sentinel.sampling import evenly

WHOLE_DOCUMENT = {"JSON": "$", "XML": "/*"}
WHOLE_ITEM = " "
"""A name that no field can have, for the item's own text. A search for a list alone would take
its members for the items."""
MOST_OTHER_MEMBERS = 40
"""Enough to show the range of a list's members."""


class Scope(Enum):
    """What a part's search looks for."""

    ITEMS = auto()
    """The items with their fields. Of a list, the first member."""
    PAGE = auto()
    """The fields with `page`, as one record."""
    LIST = auto()
    """One list on the page, with each member as a record."""


@dataclass(frozen=True)
class Part:
    scope: Scope
    target: Target


@dataclass(frozen=True)
class Plan:
    """The searches that together replace `wrapper`, whose last good rows are `rows`."""

    parts: Sequence[Part]
    wrapper: Wrapper | None = None
    rows: Sequence[Row] = ()


def plan_for(
    wrapper: Wrapper, baseline: Baseline | None, good_page: Document | None, frame: Frame
) -> Plan:
    rows = baseline.rows if baseline else ()
    parts = []
    for scope, names in _split(wrapper, rows):
        plain = plain_wrapper(wrapper, scope, names)
        if baseline is None:
            parts.append(Part(scope, from_wrapper(plain)))
            continue
        target = from_baseline(_seen_by(plain, scope, baseline, good_page), good_page, frame)
        for name in names if scope is not Scope.LIST else ():
            if wrapper.fields[name].many and not wrapper.fields[name].replace:
                later = [each for row in rows for each in members_of(row[name])[1:]]
                target.fields[name].earlier += evenly(later, MOST_OTHER_MEMBERS)
        parts.append(Part(scope, target))
    return Plan(parts, wrapper, rows)


def _split(wrapper: Wrapper, rows: Sequence[Row]) -> Iterator[tuple[Scope, list[str]]]:
    read = {name: spec for name, spec in wrapper.fields.items() if spec.value is None}
    once = [name for name, spec in read.items() if wrapper.one_record or spec.page]
    lists = [name for name in once if _is_list_of_nodes(read[name], name, rows)]
    singles = [name for name in once if name not in lists]
    if own := singles if wrapper.one_record else [name for name in read if name not in once]:
        yield Scope.ITEMS, own
    if singles and not wrapper.one_record:
        yield Scope.PAGE, singles
    yield from ((Scope.LIST, [name]) for name in lists)


def _is_list_of_nodes(spec: Field, name: str, rows: Sequence[Row]) -> bool:
    by_css = spec.many and spec.css and not (spec.label or spec.after)
    return bool(by_css and rows and len(members_of(rows[0][name])) > 1)


def plain_wrapper(wrapper: Wrapper, scope: Scope, names: Sequence[str]) -> Wrapper:
    """These fields, each as the bare text of its first match."""
    fields = {name: _plain(spec) for name, spec in wrapper.fields.items() if name in names}
    if scope is Scope.ITEMS:
        lone_list = len(fields) == 1 and wrapper.fields[next(iter(fields))].many
        if lone_list and not (wrapper.one_record or wrapper.format.is_data):
            fields[WHOLE_ITEM] = Field()
        return replace(wrapper, fields=fields)
    if scope is Scope.PAGE:
        whole = WHOLE_DOCUMENT.get(wrapper.format.kind, WHOLE_PAGE)
        return Wrapper(whole, fields, format=wrapper.format)
    ((name, spec),) = fields.items()
    return Wrapper(spec.css or WHOLE_PAGE, {name: replace(spec, css=None)})


def _plain(spec: Field) -> Field:
    # A pattern that follows a replacement, or reads markup, does not fit the bare text.
    pattern = None if spec.replace or spec.html else spec.regex
    path = spec.path
    if spec.many and path and path.startswith("$") and "*" not in path and "?" not in path:
        path += "[*]"
    bare = spec.with_reading_of(Reading()).with_rules_of(Rules())
    return replace(bare, regex=pattern, path=path)


def _seen_by(plain: Wrapper, scope: Scope, baseline: Baseline, page: Document | None) -> Baseline:
    """The baseline that the plain wrapper would have."""
    if plain == baseline.wrapper:
        return baseline
    rows, reference = (
        _cut(each, plain.fields, scope) for each in (baseline.rows, baseline.reference)
    )
    seen = extract_rows(plain, page) if page else []
    if seen and rows and not all(row in seen for row in rows[: min(len(seen), 20)]):
        rows = reference = tuple(seen)
    if scope is Scope.ITEMS:
        return replace(baseline, wrapper=plain, rows=rows, reference=reference)
    return Baseline(plain, rows, reference, (len(rows),))


def _cut(rows: Sequence[Row], fields: Mapping[str, Field], scope: Scope) -> tuple[Row, ...]:
    if scope is Scope.LIST:
        (name,) = fields
        return tuple({name: member} for row in rows[:1] for member in members_of(row[name]))
    rows = rows if scope is Scope.ITEMS else rows[:1]
    return tuple({n: next(iter(members_of(row.get(n))), None) for n in fields} for row in rows)
