"""A source's `where` and `unless`: which of the verified records are published."""

import json
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import regex

from sentinel.model import Policy, Record, Value


def filtered(records: Sequence[Record], policy: Policy) -> tuple[Record, ...]:
    if not policy.filters:
        return tuple(records)
    where, unless = (
        [(name, regex.compile(pattern)) for name, pattern in table.items()]
        for table in (policy.where, policy.unless)
    )
    return tuple(
        record
        for record in records
        if all(_matches(pattern, record.get(name)) for name, pattern in where)
        and not any(_matches(pattern, record.get(name)) for name, pattern in unless)
    )


def _matches(pattern: "regex.Pattern[str]", value: Value) -> bool:
    """A list matches if a member does. A missing value is the empty text."""
    if isinstance(value, list):
        return any(_matches(pattern, member) for member in value or [None])
    text = value if isinstance(value, str) else "" if value is None else json.dumps(value)
    return bool(pattern.search(text))


def filter_problem(table: Any, fields: Collection[str]) -> str | None:
    """What is wrong with a `where` or `unless` table, as the rest of a sentence about it."""
    if not isinstance(table, Mapping) or not all(isinstance(p, str) for p in table.values()):
        return "must be a table of field = regular expression, as in { status = '^Open' }."
    for name, pattern in table.items():
        if name not in fields:
            return f'names "{name}", which is no field. Use {", ".join(fields)}.'
        try:
            regex.compile(pattern)
        except regex.error as error:
            return f"has no regular expression for `{name}`: {error}."
    return None
