"""Reads dates, and never guesses which number is the day."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date, datetime
from functools import cache, lru_cache
from importlib import import_module
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from sentinel.extract.values.calendars import gregorian
from sentinel.model import DateOrder

NUMERIC = re.compile(
    r"(?<![\d.:/-])(\d{4}|\d{1,2})\s?([./-]|年|년)\s?(\d{1,2})\s?(?:\2|月|월)\s?(\d{4}|\d{1,2})(?![\d/])"
)
LOOSELY_NUMERIC = re.compile(
    r"\D*?(\d{4}|\d{1,2})(?:[^\w:]|_){1,3}(\d{1,2})(?:[^\w:]|_){1,3}(\d{4}|\d{1,2})"
    r"(?:\D+\d\d?:\d\d.*|\D*)"
)
"""Three numbers with any signs between them, and no other but a time."""
COMPACT = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)(?:T\d{4,6}Z?)?")
TIMESTAMP = re.compile(r"(?:/Date\()?(?:(\d{9,10}(?:\.\d+)?)|(\d{12,13}))(?:(?:[+-]\d{4})?\)/)?")
LAST_TIMESTAMP = 4_102_444_800
"""The year 2100. A larger number is an identifier or a telephone number."""
LABEL = re.compile(r"^[^\d:]+:")
WORD = re.compile(r"[^\W\d_]{3,}")
MONTHS = """january february march april may june july august september october november
    december""".split()  # noqa: SIM905
LONGEST_DATE = 80
"""A longer text is prose, on which the date parser is slow."""
COMMON_LANGUAGES = 50
"""The parser's first. A rarer one that uses "mar" for another month raises no doubt."""
LAST_YEAR = 2200
"""A later year is one of another calendar, unless it is 9999, which stands for "never"."""

Readings = dict[DateOrder | None, date]


class Locale(NamedTuple):
    """What a page's dates leave unsaid."""

    language: str = ""
    timezone: str = "UTC"


NO_LOCALE = Locale()


def readings(text: str, locale: Locale = NO_LOCALE, *, words: bool = True) -> Readings:
    """Each date that `text` could mean, by the order it assumes. None: it needs no order."""
    if moment := timestamp(text, locale.timezone):
        return {None: moment.date()}
    plain = gregorian(text, locale.language)
    if plain is None:
        return {}
    found = _numeric(plain)
    if found is None:
        spelled = words and len(plain) <= LONGEST_DATE
        found = _spelled_out(plain, locale.language) if spelled else {}
    return {order: day for order, day in found.items() if not LAST_YEAR < day.year < date.max.year}


def timestamp(text: str, timezone: str) -> datetime | None:
    """The moment that a Unix time in seconds or milliseconds stands for."""
    found = TIMESTAMP.fullmatch(text)
    seconds = found and (float(found[1]) if found[1] else int(found[2]) / 1000)
    if not seconds or seconds > LAST_TIMESTAMP:
        return None
    return datetime.fromtimestamp(seconds, ZoneInfo(timezone))


def _numeric(text: str) -> Readings | None:
    """None if the date is not written in numbers."""
    found = {(first, second, third) for first, _, second, third in NUMERIC.findall(text)}
    if not found:
        loose = COMPACT.fullmatch(text) or LOOSELY_NUMERIC.fullmatch(text)
        sizes = set(map(len, loose.groups())) if loose else set()
        # With no year in full, "1 3/4" is no date, and "03 04 27" is one only by itself.
        if not loose or not (4 in sizes or (sizes == {2} and not WORD.search(text))):
            return None
        found = {(loose[1], loose[2], loose[3])}
    if len(found) > 1:
        return {}
    first, second, third = found.pop()
    parts: dict[DateOrder | None, tuple[str, str, str]]
    if len(first) == 4 or "年" in text or "년" in text:
        parts = {None: (first, second, third)}
    else:
        parts = {"DMY": (third, second, first), "MDY": (third, first, second)}
        if len(third) < 4:
            parts["YMD"] = (first, second, third)
    if not NUMERIC.search(text) and any(word in _months() for word in _words(text)):
        return None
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


def with_proven_language(locale: Locale, texts: Sequence[str]) -> Locale:
    """Where the page names no language that has these months: the one that has them all."""
    foreign = [text for text in texts if _numeric(text) is None and not _parsed(text, "en")]
    having = [
        set(found) for text in foreign for word in _words(text) if (found := _months().get(word))
    ]
    languages = set.intersection(*having) if having else set()
    if not languages or locale.language in languages:
        return locale
    words = {word for text in foreign for word in _words(text) if word in _months()}
    agreed = all(len({_months()[word][each] for each in languages}) == 1 for word in words)
    return (
        locale._replace(language=min(languages))
        if agreed and any(map(_is_unclear, words))
        else locale
    )


def _date(year: str, month: str, day: str) -> date | None:
    number = int(year)
    if len(year) < 4:
        number += 1900 if number >= 69 else 2000  # as POSIX reads two digits
    try:
        return date(number, int(month), int(day))
    except ValueError:
        return None


@lru_cache(maxsize=8192)
def _spelled_out(text: str, language: str) -> Readings:
    for tried in dict.fromkeys(("en", language, "")):
        if not tried and any(map(_is_unclear, _words(text))):
            break
        if day := _parsed(text, tried):
            # The parser takes a number for the month as readily as a name.
            numbers = [int(each) for each in re.findall(r"(?<![\d:])\d\d?(?![\d:])", text)]
            if day.month in numbers and day.day in numbers and len(numbers) > 1:
                one, other = (_parsed(text, tried, order) for order in ("DMY", "MDY"))
                if one and other and one != other:
                    return {"DMY": one, "MDY": other}
            return {None: day}
    return {}


@lru_cache(maxsize=8192)
def _parsed(text: str, language: str, order: DateOrder | None = None) -> date | None:
    """The date in that language or, with none, in the first that can read it."""
    if len(text) > LONGEST_DATE or not re.search(r"\d{4}", text):
        return None
    # Imported late: it loads slowly, and most sources have no typed date.
    from dateparser import parse
    from dateparser.data.languages_info import language_order

    if language and language not in language_order:
        return None
    # No relative dates: "yesterday" would make a record depend on the clock.
    settings: Any = {"PARSERS": ["absolute-time"], "STRICT_PARSING": True}
    settings |= {"DATE_ORDER": order} if order else {}
    # Marks are dropped only if the text cannot be read with them: they tell Thai months apart.
    for without_marks in (True,) if text.isascii() else (False, True):
        found = parse(
            LABEL.sub("", text),
            languages=[language] if language else None,
            settings=settings | {"NORMALIZE": without_marks},
        )
        if found:
            return found.date()
    return None


def _words(text: str) -> list[str]:
    return WORD.findall(LABEL.sub("", text).lower())


def _is_unclear(word: str) -> bool:
    """Whether it names one month in one language, and another in the next."""
    return len(set(_months().get(word, {}).values())) > 1


@cache
def _months() -> dict[str, dict[str, int]]:
    """For each name of a month, its number in each language that has it."""
    from dateparser.data.languages_info import language_order

    found: dict[str, dict[str, int]] = defaultdict(dict)
    for language in language_order[:COMMON_LANGUAGES]:
        names = import_module(f"dateparser.data.date_translation_data.{language}").info
        for number, month in enumerate(MONTHS, 1):
            for name in names.get(month, ()):
                found[name.lower()][language] = number
    return dict(found)
