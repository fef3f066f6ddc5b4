"""Reads dates, and never guesses which number is the day."""

import re
from collections.abc import Iterable
from datetime import date
from functools import lru_cache

from sentinel.model import DateOrder

NUMERIC = re.compile(
    r"(?<![\d.:/-])(\d{4}|\d{1,2})\s?([./-]|年|년)\s?(\d{1,2})\s?(?:\2|月|월)\s?(\d{4}|\d{1,2})(?![\d/])"
)
LABEL = re.compile(r"^[^\d:]+:")
LONGEST_DATE = 80
"""A longer text is prose, on which the date parser is slow."""


def readings(text: str, *, words: bool = True) -> dict[DateOrder | None, date]:
    """Each date that `text` could mean, by the order it assumes. None: it needs no order."""
    found = NUMERIC.findall(text)
    if not found:
        spelled = _spelled_out(text) if words and len(text) <= LONGEST_DATE else None
        return {None: spelled} if spelled else {}
    if len(found) > 1:
        return {}
    first, _, second, third = found[0]
    parts: dict[DateOrder | None, tuple[str, str, str]]
    if len(first) == 4:
        parts = {None: (first, second, third)}
    else:
        parts = {"DMY": (third, second, first), "MDY": (third, first, second)}
        if len(third) < 4:
            parts["YMD"] = (first, second, third)
    dates = {order: _date(*ymd) for order, ymd in parts.items()}
    return {order: day for order, day in dates.items() if day}


def proven_order(texts: Iterable[str]) -> DateOrder | None:
    """The one order in which all of `texts` are dates. Year first is never inferred."""
    orders: set[DateOrder] = {"DMY", "MDY"}
    for text in texts:
        if allowed := orders_allowed(text):
            orders &= allowed
    return orders.pop() if len(orders) == 1 else None


def orders_allowed(text: str) -> set[DateOrder]:
    return {order for order in readings(text, words=False) if order in ("DMY", "MDY") and order}


def _date(year: str, month: str, day: str) -> date | None:
    number = int(year)
    if len(year) < 4:
        number += 1900 if number >= 69 else 2000  # as POSIX reads two digits
    try:
        return date(number, int(month), int(day))
    except ValueError:
        return None


@lru_cache(maxsize=8192)
def _spelled_out(text: str) -> date | None:
    if not re.search(r"\d{4}", text):
        return None
    # Imported late: it loads slowly, and most sources have no typed date.
    from dateparser import parse

    # No relative dates: "yesterday" would make a record depend on the clock.
    for languages in (["en"], None):
        found = parse(
            LABEL.sub("", text),
            languages=languages,
            settings={"PARSERS": ["absolute-time"], "STRICT_PARSING": True},
        )
        if found:
            return found.date()
    return None
