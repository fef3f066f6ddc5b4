"""Reads numbers and prices, whichever sign marks the decimals."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from price_parser.parser import parse_number

from sentinel.extract.values.prices import is_currency

DIGITS = re.compile(r"([.,]?\d(?:[.,]?\d|[ '’]\d{3}(?!\d))*)((?<=\d)[eE][+-]\d\d?(?!\d))?")
WELL_GROUPED = re.compile(
    r"\d*(?:[.,]\d+)?|\d{1,3}(?:([.,'’ ])\d{3}(?:\1\d{3})*|(?:,\d\d)+(,)\d{3})(?:(?!\1|\2)[.,]\d+)?"
    r"|\d+[.,](?:\d{3} )+\d{3}"
)
"""In threes, or as in India. Anything else, such as 12.03.2027, is a date or a version."""
THREE_DECIMALS_OR_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
WHOLE_IN_BRACKETS = re.compile(r"\( ?\d+(?:[ ,.]\d{3})* ?%?\)")
LONGEST_NUMBER = 40
"""A longer run of digits is an identifier, not a quantity."""
LONGEST_SIGN = 4
SAME_SIGNS = str.maketrans("−–—‒‐‑﹣－٫٬", "--------.,")
RAISED_DIGITS = "[⁰¹²³⁴-⁹]"
WORD_BEFORE = re.compile(r"([^\d\s()/:+~-]{1,8})[ (-]{0,3}$")
RANGE = re.compile(r"[-~^]*|to|and|or|bis|à|au?|al?|do|tot|till?|до", re.IGNORECASE)
MAGNITUDES = {
    r"[kK]| ?(?i:thousand|tausend|tsd|тыс\w*|tys|ribu|rb)": 10**3,
    r"M| ?(?i:mio|mln|mn|млн|juta|mill?[ij]?[oó]e?n\w*|milh(?:ão|ões)|миллион\w*)": 10**6,
    r"B| ?(?:[bB]n|[bB]illions?|BILLIONS?|(?i:mrd|mld|bln|млрд|mill?[ij]ard\w*|миллиард\w*))": 10
    ** 9,
    r" ?(?i:tn|trn|trillions?|трлн)": 10**12,
    r" ?(?i:lakhs?|lacs?)": 10**5,
    r" ?(?i:crores?)": 10**7,
}
MAGNITUDES_OF_MONEY = {r" ?[kK]": 10**3, r" ?(?:[mM]|MM)": 10**6, r" ?[bB]": 10**9}
MAGNITUDES_OF_MONEY |= {r" ?T": 10**12, r" ?(?i:cr)": 10**7}
"""Without a currency before them, these are metres, bytes and other units."""
EAST_ASIAN = {"千": 10**3, "万": 10**4, "萬": 10**4, "億": 10**8, "亿": 10**8, "兆": 10**12}
EAST_ASIAN |= {"천": 10**3, "만": 10**4, "억": 10**8, "百": 100, "백": 100}
EITHER_MAGNITUDE = re.compile(r" ?(?:mil|mill|bil|bio|bill?[oó]n\w*|billionen)\b", re.IGNORECASE)
"""These mean one factor in one language and another in the next."""
UNIT_OR_MAGNITUDE = re.compile(r"(?: [KM]|T)\b")
"""Kelvins or thousands, tonnes or trillions."""


class Number(NamedTuple):
    """A run of digits, and the text between it and its neighbours."""

    before: str
    digits: str
    exponent: str
    after: str

    @property
    def currency_before(self) -> bool:
        word = WORD_BEFORE.search(self.before)
        return bool(word and is_currency(word[1]))

    @property
    def currency_after(self) -> bool:
        words = self.after.lstrip(",.-").split()[: 2 if _magnitude(self) != 1 else 1]
        return any(is_currency(re.split("[/()]", word)[0]) for word in words)


def proven_decimal(texts: Iterable[str], *, price: bool = False) -> str | None:
    """The decimal sign, if some of `texts` show it and none shows the other."""
    found = (_number_in(text, price) for text in texts)
    signs = {_decimal_sign(number.digits) for number in found if number} - {None}
    return signs.pop() if len(signs) == 1 else None


def is_ambiguous(text: str, *, price: bool = False) -> bool:
    """Whether `text` is like 1.234. A comma there is read as grouping, its far commoner use."""
    found = _number_in(text, price)
    digits = found.digits if found and not found.exponent else ""
    return "." in digits and bool(THREE_DECIMALS_OR_THOUSANDS.fullmatch(digits))


def bracketed_counts(texts: Collection[str]) -> list[str]:
    """The texts like (12), if the column has nothing but whole numbers in brackets.

    Beside plain numbers or amounts, brackets mark a loss. Alone they hold a count or a year.
    """
    numbers = [text for text in texts if DIGITS.search(text)]
    only = all(WHOLE_IN_BRACKETS.fullmatch(text) for text in numbers)
    return [text for text in numbers if only and not re.search(r"\d[ ,.]\d", text)]


def read_number(text: str, decimal: str | None, *, price: bool = False) -> int | float | None:
    """The one number in `text`. `decimal` settles only what the number leaves open."""
    found = _number_in(text, price)
    if found is None:
        return None
    sign = _decimal_sign(found.digits) or decimal or "."
    amount: Decimal | None = parse_number(re.sub("[ '’]", "", found.digits), sign)
    if amount is None or _has_unclear_magnitude(found):
        return None
    amount *= _magnitude(found) * Decimal(f"1{found.exponent}")
    if _is_negative(found):
        amount = -amount
    return int(amount) if amount == amount.to_integral_value() else float(amount)


@lru_cache(maxsize=4096)
def _number_in(text: str, price: bool) -> Number | None:
    """The only number or, for a price, the only one with a currency."""
    plain = _plain(text, price)
    half = plain[: len(plain) // 2].strip()
    # Pages write a value twice, once for screen readers. "55" is no such case.
    if plain == f"{half} {half}" or (plain == half * 2 and not (half[:1] + half[-1:]).isalnum()):
        plain = half if len(DIGITS.findall(plain)) > 1 else plain
    parts = DIGITS.split(plain)
    found = [
        Number(parts[n - 1], parts[n], parts[n + 1] or "", parts[n + 2])
        for n in range(1, len(parts), 3)
    ]
    if price and len(found) > 1:
        found = _priced(found)
    if len(found) != 1 or len(found[0].digits) > LONGEST_NUMBER:
        return None
    return found[0] if WELL_GROUPED.fullmatch(found[0].digits) else None


def _plain(text: str, price: bool) -> str:
    if not text.isascii():
        if price:
            text = re.sub(
                rf"(?<![\d.,])(\d+(?:,\d{{3}})*)\.?(?={RAISED_DIGITS}{{2}})", r"\1.", text
            )
        # After a letter or after cents it is a unit's power or a footnote, and else an exponent.
        text = re.sub(rf"(?:(?<=[^\W\d⁰¹²³⁴-⁹])|(?<=[.,]\d\d)){RAISED_DIGITS}+", "", text)
        text = re.sub(rf"(?<=\d)(?={RAISED_DIGITS})", "^", text)
        text = unicodedata.normalize("NFKC", text.translate(SAME_SIGNS))
        text = "".join(sign for sign in text if unicodedata.category(sign) != "Cf")
    if price:
        text = re.sub(r"^(\d+)([€$£])(\d\d)$", r"\1,\3\2", text)
    # The full stop of "Rs.99" belongs to the word.
    return re.sub(r"(?<=[^\W\d])\.", " ", text).strip()


def _priced(found: list[Number]) -> list[Number]:
    """Those with a currency. None of them, if one is an end of a range or has loose cents."""
    priced = []
    for n, number in enumerate(found):
        # A currency between two numbers is that of the one that it touches.
        before = number.currency_before and not (n and number.before.endswith("("))
        taken = (
            n + 1 < len(found) and found[n + 1].currency_before and number.after[-1] not in " (-"
        )
        if _is_share(number) or not (before or (number.currency_after and not taken)):
            continue
        followed = n + 1 < len(found) and not _is_share(found[n + 1])
        for gap in [number.before] * (n > 0) + [number.after] * followed:
            words = (word for word in re.split(r"[ -]+", gap) if not is_currency(word))
            if RANGE.fullmatch("".join(words)):
                return []
        priced.append(number)
    return priced


def _is_share(number: Number) -> bool:
    return number.after.lstrip().startswith("%")


def _has_unclear_magnitude(number: Number) -> bool:
    letter = UNIT_OR_MAGNITUDE.match(number.after) and not number.currency_before
    return bool(letter or EITHER_MAGNITUDE.match(number.after))


def _magnitude(number: Number) -> int:
    after = number.after
    if not any(map(str.isalpha, after[:2])):
        return 1
    factor = 1
    for sign in after.lstrip():
        if sign not in EAST_ASIAN:
            break
        factor *= EAST_ASIAN[sign]
    # 千克 and 千米 are a kilogram and a kilometre.
    if factor > 1 and not re.match(" ?千[克米瓦卡]", after):
        return factor
    # There are no half bytes.
    if re.match(r" ?[bB]\b", after) and re.search(r"[.,]\d\d?$", number.digits):
        return 10**9
    words = MAGNITUDES | (MAGNITUDES_OF_MONEY if number.currency_before else {})
    return next((n for word, n in words.items() if re.match(rf"(?:{word})(?![^\W\d])", after)), 1)


def _is_negative(number: Number) -> bool:
    if "-" not in number.before + number.after and "(" not in number.before:
        return False
    before, after = number.before, number.after.strip()
    head, dash, tail = before.rpartition("-")
    # What stands between a leading minus and the digits is a currency, known or not.
    unknown = not head and len(tail.strip()) <= LONGEST_SIGN and not tail.startswith(" ")
    if dash and (unknown or not tail.strip() or is_currency(tail.strip())):
        word = head.split()[-1] if head.strip() else ""
        # After a word, a dash is a hyphen as in "COVID-19", or a separator as in "Tea - $5".
        opens = not word or word.endswith((":", "(", "=")) or is_currency(word)
        return opens or (head.endswith(" ") and not tail.startswith(" "))
    if after.startswith("-") and re.search(r"[.,]\d\d?$", number.digits):
        return _is_bare(after[1:])
    # Accountants write a loss in brackets.
    outside, bracket, inside = before.partition("(")
    unit, closed, rest = after.partition(")")
    unit = "" if _magnitude(number) > 1 else unit
    return bool(bracket and closed) and all(map(_is_bare, (outside, inside, unit, rest)))


def _is_bare(text: str) -> bool:
    """Whether it is at most a currency or a per cent sign."""
    return text.strip() in ("", "%") or is_currency(text.strip())


def _decimal_sign(digits: str) -> str | None:
    signs = re.findall("[.,]", digits)
    if not signs or THREE_DECIMALS_OR_THOUSANDS.fullmatch(digits):
        return None
    if len(signs) > 1 and len(set(signs)) == 1:
        return "," if signs[0] == "." else "."
    last: str = signs[-1]
    return last
