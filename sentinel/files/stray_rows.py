"""Rows of a spreadsheet that are no examples: a second header row, units, or totals."""

import re
from collections.abc import Iterator, Sequence
from math import isclose

from sentinel.extract.formats.csv_table import Sheet
from sentinel.extract.values.numbers import read_number
from sentinel.extract.values.prices import is_currency

TOTAL = re.compile(
    r"(?:grand |sub-?)?(?:totals?|totale?|totaal|sum|summe|suma|somme|gesamt\w*|razem|celkem"
    r"|average|итого|всего|合计|合計|总计|합계)(?: \(.*\))?\W*",
    re.IGNORECASE,
)
UNIT = re.compile(r"[(\[].*[)\]]|in \S+|%|[kmc]?[gml]|lbs?|oz|pcs|h|min|°[CF]|[YMD./-]{6,}", re.I)
HEADER_WORD = re.compile(r"price|amount|date|number|no\.|count|quantity|net|gross|min|max", re.I)
UNNAMED = re.compile(r"column\d+")


def stray_rows(sheet: Sheet) -> Iterator[tuple[int, str]]:
    """The index of each such row, and what it seems to be."""
    rows = sheet.rows
    if len(sheet.columns) < 2 or len(rows) < 2:
        return
    if _is_header(sheet.columns, rows[0], rows[1:]):
        yield 0, "a second header row or a row of units"
    for number, row in enumerate(rows):
        if number and _is_total(row, rows[:number], is_last=number == len(rows) - 1):
            yield number, "a row of totals"


def _has_digits(cell: str) -> bool:
    return any(map(str.isdigit, cell))


def _is_header(names: Sequence[str], row: Sequence[str], rest: Sequence[Sequence[str]]) -> bool:
    below = [[cell for cell in column if cell] for column in zip(*rest, strict=True)]
    numeric = [n for n, cells in enumerate(below) if cells and all(map(_has_digits, cells))]
    words = [row[n] for n in numeric if row[n]]
    if any(_has_digits(cell) and not UNIT.fullmatch(cell) for cell in row):
        return False
    # A cell that is merged over two columns leaves the second without a name.
    merged = any(
        UNNAMED.fullmatch(name) and cell for name, cell in zip(names[1:], row[1:], strict=True)
    )
    named = any(UNIT.fullmatch(w) or is_currency(w) or HEADER_WORD.fullmatch(w) for w in words)
    return merged or named or (bool(words) and (not row[0] or len(set(words)) > 1))


def _is_total(row: Sequence[str], above: Sequence[Sequence[str]], *, is_last: bool) -> bool:
    words = [cell for cell in row if cell and not _has_digits(cell)]
    if len(words) > 1 or not any(map(_has_digits, row)):
        return False
    if words and TOTAL.fullmatch(words[0]):
        return True
    if not is_last or len(above) < 2:
        return False
    sums = [
        isclose(total, sum(read_number(each[n], None) or 0 for each in above))
        for n, cell in enumerate(row)
        if (total := read_number(cell, None))
    ]
    # With a name, one number that equals a sum may do so by chance, as 3 does after 1 and 2.
    return bool(sums) and all(sums) and (not words or len(above) > 2 or len(sums) > 1)
