"""What a value looks like, apart from what it says."""

import re
from functools import lru_cache
from typing import Literal
from urllib.parse import urlsplit

from sentinel.extract.values.prices import currency_of

Kind = Literal["date", "amount", "link", "text"]

WORD = r"[^\W\d_]{3,12}\.?"
MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
DAY = r"[0-3]?\d(?:st|nd|rd|th|er|\.)?"
YEAR = r"(?:19|20)\d\d"
DATE = re.compile(
    rf"""(?:{WORD},?\s)?(?:
        [0-3]?\d([./-])\s?[0-3]?\d\1\s?(?:{YEAR}|\d\d)
      | {YEAR}\s?[./年년-]\s?[01]?\d\s?[./月월-]\s?[0-3]?\d[日일.]?
      | {DAY}[\s-](?:de\s|of\s)?{WORD},?[\s-](?:de\s)?{YEAR}
      | {WORD}[\s-]{DAY},?[\s-]{YEAR}
      | {MONTH}\s{DAY} | {MONTH},?\s{YEAR} | {DAY}[\s-]{MONTH}(?:-\d\d)?
      | (?:\d+|an?)\s(?:sec|min|hour|day|week|month|year)\w*\sago | today | yesterday
    )(?:[\sT,@-]+(?:at\s)?\d\d?[:.]\d\d[\d:.+-]*\s?(?:[ap]\.?m\.?)?\s?[a-z]{{0,4}}(?:[+-]\d{{4}})?)?""",
    re.IGNORECASE | re.VERBOSE,
)
LONGEST_TYPED_VALUE = 50
LETTERS = re.compile(r"[^\W\d_]+(?:[ '’.,&-]+[^\W\d_]+)*\.?")
DIGITS = re.compile(r"\d+")
EXTENSION = re.compile(r"\.([a-z][a-z0-9]{1,3})$")


@lru_cache(maxsize=16384)
def kind_of(value: str) -> Kind:
    """Dates and amounts are recognised in any format, since formats change harmlessly."""
    if value.startswith(("http://", "https://")) and " " not in value[:12]:
        return "link"
    if len(value) <= LONGEST_TYPED_VALUE:
        if DATE.fullmatch(value):
            return "date"
        if currency_of(value):
            return "amount"
    return "text"


@lru_cache(maxsize=16384)
def shape_of(value: str) -> str:
    """`AB-1234 rev. b` is `a-9 a`: each run of words or of digits is one sign."""
    kind = kind_of(value)
    return DIGITS.sub("9", LETTERS.sub("a", value[:80])) if kind == "text" else kind


def extension_of(link: str) -> str:
    try:
        found = EXTENSION.search(urlsplit(link).path.lower())
    except ValueError:
        return ""
    return found[1] if found else ""
