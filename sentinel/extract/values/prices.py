"""Recognises an amount of money, in any currency."""

import re

from price_parser import _currencies
from price_parser.parser import SAFE_CURRENCY_SYMBOLS

CODES_THAT_ARE_WORDS = frozenset({"ALL", "CUP", "MAD", "PEN", "SOS", "TOP", "TRY", "BOB", "GEL"})
LOCAL_SIGNS = ("kr", "kr.", "Ft", "Lei", "Rs", "Rs.", "RM", "TL", "円", "元", "원", "đ")
"""Common on shop pages, but too short for price-parser to call them safe."""
_SIGNS = {*SAFE_CURRENCY_SYMBOLS, *_currencies.CURRENCY_CODES, *LOCAL_SIGNS} - CODES_THAT_ARE_WORDS
CURRENCIES = frozenset(sign.strip() for sign in _SIGNS)
_PARTS = re.compile(r"-?([^\d\s-]{1,6})?\s?\d[\d.,'’ ]*(?:[.,][-–])?\s?([^\d\s]{1,6})?")
_AROUND_NUMBER = re.compile(
    r"(?:\D*?([^\d\s(−–-]+))??[\s(−–-]*\d(?:[\d.,'’\s]*\d)?(?:[.,][-–])?(?:[kKMB]\b)?\s*([^\d\s]+)?\D*"
)
_PREFIXED_SIGN = re.compile(r"[A-Z]{1,2}[$€£¥]")
_BESIDE_NUMBER = re.compile(r"(?:(?<=\d)|(?<=\d )|(?=[^\d\s]{1,8} ?\d))[^\d\s()/:−–-]+")


def currency_of(text: str) -> str | None:
    """The currency's sign or code, if `text` is one amount of money and nothing else."""
    parts = _PARTS.fullmatch(text)
    signs = [sign for sign in parts.groups() if sign] if parts else []
    known = all(sign in CURRENCIES or _PREFIXED_SIGN.fullmatch(sign) for sign in signs)
    return signs[-1] if signs and known else None


def currencies_in(text: str) -> list[str]:
    """The currency signs and codes that stand beside a number."""
    return [sign for sign in _BESIDE_NUMBER.findall(text) if is_currency(sign)]


def is_currency(sign: str) -> bool:
    spellings = (sign, sign.rstrip(".,;:*"), sign.capitalize())
    return not CURRENCIES.isdisjoint(spellings) or bool(_PREFIXED_SIGN.fullmatch(sign))


def unit_of(text: str) -> str | None:
    """The currency of the one number in `text`, or the word that follows it."""
    parts = _AROUND_NUMBER.fullmatch(text)
    if parts is None:
        return None
    before, after = (part or "" for part in parts.groups())
    signs = (s for s in (after, before) if s in CURRENCIES or _PREFIXED_SIGN.fullmatch(s))
    return next(signs, None) or after.rstrip(".,;:)*+").casefold() or None


def may_be_one_currency(one: str, other: str) -> bool:
    """Whether some currency is written in both ways, as the dollar is with "$" and "USD"."""
    spellings = (
        (code, about.get("s"), about.get("sn"), *about.get("sn2", ()))
        for code, about in _currencies.CURRENCIES.items()
    )
    return (
        one.endswith(other)
        or other.endswith(one)
        or any(one in s and other in s for s in spellings)
    )
