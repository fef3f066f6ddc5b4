"""Years of other calendars, which would otherwise pass for Gregorian ones."""

import re

ERAS = {"令和": 2018, "平成": 1988, "昭和": 1925, "大正": 1911, "民國": 1911, "民国": 1911}
"""The year before each era's first. Their months and days are the Gregorian ones."""
ERA_YEAR = re.compile(rf"({'|'.join(ERAS)}) ?(\d{{1,3}}|元)(?!\d)")
ERA_LETTER = re.compile(r"(?<![A-Za-z])[RHS] ?\d\d?[./年]")
YEAR = re.compile(r"(?<![\d+:])\d{4}(?!\d)")
THAI_OR_LAO = re.compile("[\u0e00-\u0eff]")
BUDDHIST_YEARS, BUDDHIST_OFFSET = range(2400, 2700), 543
BUDDHIST_ERA = re.compile(r"พ\.? ?ศ\.?|\bB\.?E\b\.?")
ARABIC = re.compile("[\u0600-\u06ff]|\\bA\\.?H\\b")
HIJRI_YEARS = range(1300, 1500)
OWN_MONTHS = re.compile("[\u1200-\u137f]|\\bB\\.?S\\b")
"""Ethiopian and Nepali years are near the Gregorian ones, and have other months."""
NEPALI_YEARS = range(2050, 2150)


def gregorian(text: str, language: str) -> str | None:
    """The text with a Gregorian year. None if its calendar has other months or is not certain."""
    text = ERA_YEAR.sub(lambda era: str(ERAS[era[1]] + int(era[2].replace("元", "1"))), text)
    year = next(map(int, YEAR.findall(text)), 0)
    if language in ("th", "lo") or THAI_OR_LAO.search(text) or BUDDHIST_ERA.search(text):
        if year in BUDDHIST_YEARS:
            return YEAR.sub(str(year - BUDDHIST_OFFSET), BUDDHIST_ERA.sub(" ", text), count=1)
        return text if year else None
    if year in HIJRI_YEARS:
        # No Gregorian date of those centuries is written 1405/01/15.
        hijri = language in ("ar", "fa", "ps", "ur") or ARABIC.search(text) or "/" in text
        return None if hijri else text
    if language == "ne" and year in NEPALI_YEARS:
        return None
    return None if OWN_MONTHS.search(text) or ERA_LETTER.search(text) else text
