"""Did numbers keep their unit and scale, and dates their order?"""

import re
from collections.abc import Iterator
from itertools import combinations
from os.path import commonprefix
from statistics import median

from sentinel.detect.agreement import quantity_of
from sentinel.detect.comparison import Comparison
from sentinel.detect.rules.signals import broken, quote
from sentinel.detect.value_types import kind_of
from sentinel.extract.values import dates
from sentinel.extract.values.convert import convert
from sentinel.extract.values.prices import CURRENCIES, may_be_one_currency, unit_of
from sentinel.model import Single, Value, Verdict, Wrapper
from sentinel.sampling import evenly

RESCALED = 8
"""Nearly the step from one decimal place to the next. No sale or market moves all prices so far."""
SAME_FACTOR = 1.5
RESCALED_UNJOINED = 50
"""A list of other records may well be dearer or cheaper, but not by this much."""
FEWEST = 3
"""Fewer values prove nothing about a whole column."""
FEWEST_ORDERED = 6
NEARLY_ALL = 0.8
SAME_WORD = 4
"""Units that share this many letters are the singular and the plural of one word."""
SAMPLE = 40
EPOCHS = ("1970-01-01", "1969-12-31", "1900-01-01", "1899-12-30", "0001-01-01")
EPOCH_YEAR = re.compile(rf"(?<!\d)(?:{'|'.join(day[:4] for day in EPOCHS)})(?:\d{{4}})?(?!\d)")
"""Not inside a longer number: trying a code as a date in every language takes seconds."""
DIGITS = re.compile(r"\D+")


def changed_unit(check: Comparison) -> Iterator[Verdict]:
    """A typed value is published without its unit, so nobody downstream could notice."""
    for name, spec in check.found.wrapper.fields.items():
        last, new = check.last[name], check.new[name]
        if not last.values or not (spec.type in ("number", "price") or last.kind == "amount"):
            continue
        fresh = {value: unit for value in new.distinct - last.distinct if (unit := unit_of(value))}
        known = set(map(unit_of, last.sample))
        if not known.issuperset(fresh.values()):
            known.update(map(unit_of, (*last.distinct, *check.reference[name].distinct)))
        units = list(filter(None, known))
        odd = sorted(v for v, unit in fresh.items() if not any(_is_unit(unit, u) for u in units))
        # Where units are mixed anyway, one more is ordinary.
        if not units or not odd or (len(units) > 1 and 2 * len(odd) < len(new.distinct)):
            continue
        if not any(_is_respelling(check, name, fresh[odd[0]], unit) for unit in units):
            yield broken(
                f"`{name}` is in another currency or unit: {quote(odd[0])} "
                f"where it had {quote(last.sample[0])}."
            )


def _is_unit(one: str, other: str) -> bool:
    return one == other or len(commonprefix([one, other])) >= SAME_WORD


def _is_respelling(check: Comparison, name: str, new: str, old: str) -> bool:
    if new not in CURRENCIES and old not in CURRENCIES:
        return check.is_confirmed(name)
    return may_be_one_currency(new, old) and (
        check.is_confirmed(name) or not check.join.values(name)
    )


def changed_scale(check: Comparison) -> Iterator[Verdict]:
    for name, spec in check.found.wrapper.fields.items():
        last, new = check.last[name], check.new[name]
        numeric = spec.type in ("number", "price") or (last.values and last.kind == "amount")
        if not numeric or not last.values or new.distinct <= last.distinct:
            continue
        if change := _rescaled(check, name) if check.join.pairs else _rescaled_column(check, name):
            was, now = map(quote, change)
            yield broken(f"`{name}` is on another scale: {now} where it had {was}.")


def _rescaled(check: Comparison, name: str) -> tuple[str, str] | None:
    """A known record's value, if the column has moved by one large factor or lost its decimals."""
    moved = [
        (abs(now / was), old, new)
        for old, new, was, now in _converted_changes(check, name)
        if was and now and not isinstance(was, str) and not isinstance(now, str)
    ]
    for factor, old, new in moved:
        digits = DIGITS.sub("", old)
        if digits == DIGITS.sub("", new) and not 1 / RESCALED < factor < RESCALED:
            return old, new
    if len(moved) < max(FEWEST, NEARLY_ALL * min(SAMPLE, len(check.join.values(name)))):
        return None
    usual = median(factor for factor, *_ in moved)
    alike = [each for each in moved if 1 / SAME_FACTOR < each[0] / usual < SAME_FACTOR]
    uniform = len(alike) >= NEARLY_ALL * len(moved)
    return alike[0][1:] if uniform and not 1 / RESCALED < usual < RESCALED else None


def _rescaled_column(check: Comparison, name: str) -> tuple[str, str] | None:
    old, new = (
        sorted((size, value) for value in each.sample if (size := abs(quantity_of(value) or 0)))
        for each in (check.last[name], check.new[name])
    )
    if min(len(old), len(new)) < FEWEST or check.last[name].kind != "amount":
        return None
    (was, old_text), (now, new_text) = old[len(old) // 2], new[len(new) // 2]
    return None if 1 / RESCALED_UNJOINED < now / was < RESCALED_UNJOINED else (old_text, new_text)


def _converted_changes(check: Comparison, name: str) -> list[tuple[str, str, Single, Single]]:
    """The old and new text, and then value, of known records whose text has changed."""
    rows, old_rows, spec = check.found.rows, check.baseline.rows, check.found.wrapper.fields[name]
    changed = [
        (old, new, was, now)
        for now, was in check.join.numbers.items()
        if (old := old_rows[was][name]) and (new := rows[now][name]) and old != new
    ]
    if not (changed and spec.type):
        return [(o, n, quantity_of(o), quantity_of(n)) for o, n, *_ in evenly(changed, SAMPLE)]
    column = [{name: row[name]} for row in old_rows]
    orders, locale = check.baseline.date_orders, check.found.locale
    before = convert(column, Wrapper("", {name: spec}), orders, locale).records
    after = check.found.conversion.records
    return [
        (o, n, _first(before[was][name]), _first(after[now][name]))
        for o, n, was, now in evenly(changed, SAMPLE)
    ]


def _first(value: Value) -> Single:
    return next(iter(value), None) if isinstance(value, list) else value


def default_values(check: Comparison) -> Iterator[Verdict]:
    """What a program shows for a missing value: a price of zero, or the start of its clock."""
    for name in check.names:
        last, reference = check.last[name], check.reference[name]
        if not last.values or last.kind not in ("date", "amount"):
            continue
        # A new record may be free, but a known one does not become so.
        known = {now for was, now in check.join.values(name) if was != now}
        fresh = check.new[name].distinct - last.distinct if last.kind == "date" else known
        found = sorted(filter(_is_default, fresh))
        if found and not any(map(_is_default, last.distinct | reference.distinct)):
            yield broken(f"`{name}` holds {quote(found[0])}, which stands for a missing value.")


def _is_default(value: str) -> bool:
    if kind_of(value) == "amount":
        return not DIGITS.sub("", value).strip("0")
    days = dates.readings(value).values() if EPOCH_YEAR.search(value) else ()
    return any(day.isoformat() in EPOCHS for day in days)


def swapped_day_and_month(check: Comparison) -> Iterator[Verdict]:
    for name, spec in check.found.wrapper.fields.items():
        changes = _converted_changes(check, name) if spec.type in ("date", "datetime") else []
        swapped = [
            (old, new)
            for old, new, was, now in changes
            if isinstance(was, str) and was != now == f"{was[:4]}-{was[8:10]}-{was[5:7]}{was[10:]}"
        ]
        if swapped and 2 * len(swapped) > len(changes):
            was, now = map(quote, swapped[0])
            yield broken(f"Day and month have changed places in `{name}`: {now} was {was}.")


def reversed_order(check: Comparison) -> Iterator[Verdict]:
    """Two unlabelled columns of which one was always the smaller, and now never is."""
    unnamed = [
        name
        for name in check.names
        if not (check.now.fields[name].label or check.is_named(name))
        if check.last[name].values and quantity_of(check.last[name].values[0])
    ]
    for first, second in combinations(unnamed, 2):
        signs = [
            [
                one < other
                for row in evenly(rows, SAMPLE)
                if (one := quantity_of(row[first] or ""))
                and (other := quantity_of(row[second] or ""))
                and one != other
            ]
            for rows in (check.baseline.rows, check.found.rows)
        ]
        steady = all(len(each) >= FEWEST_ORDERED and len(set(each)) == 1 for each in signs)
        if steady and signs[0][0] != signs[1][0]:
            yield broken(
                f"`{first}` and `{second}` have changed places: the smaller is now larger."
            )


def shuffled_values(check: Comparison) -> Iterator[Verdict]:
    """Known records that have each other's prices or links, as when a column slips by a row."""
    for name in check.names if check.join.same_list else ():
        values = check.join.values(name)
        if len(values) <= FEWEST or check.last[name].kind not in ("amount", "link"):
            continue
        old = {was for was, _ in values}
        taken = [(was, now) for was, now in values if now in old and was != now]
        if min(len(taken), len(old)) >= NEARLY_ALL * len(values):
            was, now = map(quote, taken[0])
            yield broken(f"Known records have each other's `{name}`: {now} where one had {was}.")
