"""Whether two extractions are the same records, and two texts the same value."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import TypeVar

from sentinel.detect.value_types import WORD, YEAR, kind_of
from sentinel.extract.lists import SEPARATOR, members_of
from sentinel.extract.text import match_key
from sentinel.extract.values import dates, numbers
from sentinel.model import Row

T = TypeVar("T")

SAME_RECORDS = 0.95
"""The F1 from which two extractions count as the same. A stray row in twenty is no rival."""
CLOSE = 1.3
"""The factor by which a price or a rate may well move between two checks."""
SHORTEST_PART = 4
MONTH_OF_A_YEAR = re.compile(rf"{WORD},?\s{YEAR}")
SAME_LIST = 0.5
"""The F1 from which two lists are one list that has gained or lost members."""


def bag_of(rows: Iterable[Row]) -> Counter[tuple[str, ...]]:
    """Rows in a form that ignores order, case and punctuation."""
    return Counter(tuple(match_key(row[name]) for name in sorted(row)) for row in rows)


def agreement(first: Counter[T], second: Counter[T]) -> float:
    """The F1 of two bags of rows."""
    sizes = first.total() + second.total()
    common = sum(min(first[row], second[row]) for row in first.keys() & second.keys())
    return 2 * common / sizes if sizes else 1.0


def same_rows(first: Iterable[Row], second: Iterable[Row]) -> bool:
    return agreement(bag_of(first), bag_of(second)) >= SAME_RECORDS


def is_same_value(old: str, new: str) -> bool:
    shorter, longer = sorted(map(match_key, (old, new)), key=len)
    if shorter == longer:
        return True
    if SEPARATOR in old or SEPARATOR in new:
        return shared_members(old, new) >= SAME_LIST
    if "date" in (kind_of(old), kind_of(new)):
        return _is_same_date(old, new)
    if was := quantity_of(old):
        return was == quantity_of(new)
    return len(shorter) >= SHORTEST_PART and shorter in longer


def _is_same_date(old: str, new: str) -> bool:
    """A month is the same date as any of its days: a site may show the day, or stop showing it."""
    first, second = (set(dates.readings(each).values()) for each in (old, new))
    if bool(first) == bool(second):
        return not first.isdisjoint(second)
    month = new if first else old
    starts = dates.readings(f"1 {month}").values() if MONTH_OF_A_YEAR.fullmatch(month) else ()
    return any(day.replace(day=1) in starts for day in first | second)


def shared_members(old: str | None, new: str | None) -> float:
    """The F1 of two lists."""
    first, second = (Counter(map(match_key, members_of(each))) for each in (old, new))
    return agreement(first, second)


def is_close(old: str, new: str, factor: float = CLOSE) -> bool:
    """Whether they are the same, or numbers of about one size."""
    was, now = quantity_of(old), quantity_of(new)
    return 1 / factor <= now / was <= factor if was and now else is_same_value(old, new)


def quantity_of(text: str) -> float | None:
    """The number in a text that is little more than a number."""
    if kind_of(text) not in ("amount", "text") or sum(map(str.isalpha, text)) > SHORTEST_PART:
        return None
    return numbers.read_number(text, None)
