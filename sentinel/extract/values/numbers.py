"""Reads numbers and prices, whichever sign marks the decimals."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal

from price_parser.parser import parse_number

DIGITS = re.compile(r"[.,]?\d(?:[.,]?\d|[ '’]\d{3}(?!\d))*")
MINUS = re.compile(r"(?:^|[\s:$€£¥])[-−]\s?[$€£¥]?$")
MULTIPLIER = re.compile(r"([kK]|M)(?![^\W\d])")
MULTIPLES = {"k": 1000, "K": 1000, "M": 1000000}
THREE_DECIMALS_OR_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
LONGEST_NUMBER = 40
"""A longer run of digits is an identifier, not a quantity."""


def proven_decimal(texts: Iterable[str]) -> str | None:
    """The decimal sign, if some of `texts` show it and none shows the other."""
    signs = {_decimal_sign(found[0]) for found in map(_digits, texts) if found} - {None}
    return signs.pop() if len(signs) == 1 else None


def is_ambiguous(text: str) -> bool:
    """Whether `text` is like 1.234. A comma there is read as grouping, its far commoner use."""
    found = _digits(text)
    return bool(found and "." in found[0] and THREE_DECIMALS_OR_THOUSANDS.fullmatch(found[0]))


def read_number(text: str, decimal: str | None) -> int | float | None:
    """The one number in `text`. `decimal` settles only what the number leaves open."""
    found = _digits(text)
    if found is None:
        return None
    sign = _decimal_sign(found[0]) or decimal or "."
    amount: Decimal | None = parse_number(re.sub("[ '’]", "", found[0]), sign)
    if amount is None:
        return None
    if multiplier := MULTIPLIER.match(found.string, found.end()):
        amount *= MULTIPLES[multiplier[1]]
    if MINUS.search(found.string[: found.start()]) or re.fullmatch(r"\(\W?[\d.,]+\.\d\d\)", text):
        amount = -amount
    return int(amount) if amount == amount.to_integral_value() else float(amount)


def _digits(text: str) -> re.Match[str] | None:
    plain = unicodedata.normalize("NFKC", text.replace("²", "").replace("³", ""))
    # The full stop of "Rs.99" belongs to the word.
    found = list(DIGITS.finditer(re.sub(r"(?<=[^\W\d])\.", " ", plain)))
    return found[0] if len(found) == 1 and len(found[0][0]) <= LONGEST_NUMBER else None


def _decimal_sign(digits: str) -> str | None:
    signs = re.findall("[.,]", digits)
    if not signs or THREE_DECIMALS_OR_THOUSANDS.fullmatch(digits):
        return None
    if len(signs) > 1 and len(set(signs)) == 1:
        return "," if signs[0] == "." else "."
    last: str = signs[-1]
    return last
