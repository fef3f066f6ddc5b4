"""What a person needs to know of a suggested wrapper. It reads each record, in a worker."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sentinel.detect.value_types import kind_of
from sentinel.extract.values.convert import convert
from sentinel.model import Candidate, FieldType, Record, Row, Value, Wrapper
from sentinel.repair.suggest import values_missed

# A leading zero or a long run of digits is a code, and a number would not keep it.
NUMBER = re.compile(r"[-+−]?(0|[1-9]\d{0,2}([.,\s]?\d{3}){0,2})([.,]\d+)?")
TIME_OF_DAY = re.compile(r"\d:\d\d")


@dataclass(frozen=True)
class ProposedType:
    type: FieldType
    text: str
    """The field's first value."""
    value: Value
    """What the type makes of it."""


@dataclass(frozen=True)
class Offer:
    candidate: Candidate
    not_found: list[str]
    """The examples' values that its records lack."""
    types: dict[str, ProposedType]
    feed: str | None = None
    """The address of the page's feed, if the wrapper reads that."""


def describe(candidate: Candidate, examples: Sequence[Row], feed: str | None = None) -> Offer:
    types = propose_types(candidate.wrapper, candidate.records)
    return Offer(candidate, values_missed(candidate, examples), types, feed)


def propose_types(wrapper: Wrapper, records: Sequence[Record]) -> dict[str, ProposedType]:
    """For each field whose every value can be read as one type, and in one way only."""
    proposed = {}
    for name, field in wrapper.fields.items():
        values = [record[name] for record in records if record[name] not in (None, "")]
        texts = [value for value in values if isinstance(value, str)]
        kinds = set(map(_type_of, texts)) if texts == values and not field.type else set()
        if len(kinds) == 1 and (kind := kinds.pop()):
            typed = replace(wrapper, fields={name: replace(field, type=kind)})
            read = convert([{name: text} for text in texts], typed)
            if not (read.problems or read.notes):
                proposed[name] = ProposedType(kind, texts[0], read.records[0][name])
    return proposed


def _type_of(text: str) -> FieldType | None:
    kind = kind_of(text)
    if kind == "date":
        return "datetime" if TIME_OF_DAY.search(text) else "date"
    return "price" if kind == "amount" else "number" if NUMBER.fullmatch(text) else None
