"""Rows to records: typed fields get values that do not depend on the page's format."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date

from sentinel.extract.lists import members_of
from sentinel.extract.values import dates, numbers, times
from sentinel.extract.values.dates import Locale
from sentinel.model import DateOrder, Field, Record, Scalar, Single, Wrapper


@dataclass
class Conversion:
    """Rows as typed records, with the problems found on the way."""

    records: list[Record]
    problems: list[str] = field(default_factory=list)
    """Why the records must not be published."""
    notes: list[str] = field(default_factory=list)
    date_orders: dict[str, DateOrder] = field(default_factory=dict)


def convert(
    rows: Sequence[Mapping[str, str | list[str] | None]],
    wrapper: Wrapper,
    known_orders: Mapping[str, DateOrder] | None = None,
    locale: Locale = dates.NO_LOCALE,
) -> Conversion:
    """`known_orders` is what earlier pages in the same layout proved about day and month."""
    result = Conversion([{} for _ in rows])
    for name, spec in wrapper.fields.items():
        if spec.value is not None or not (spec.type or spec.many or spec.html):
            for record, row in zip(result.records, rows, strict=True):
                text = row[name] if spec.value is None else spec.value
                assert not isinstance(text, list)
                record[name] = text.value if isinstance(text, Scalar) else text
            continue
        cells = [_texts(row[name], spec) for row in rows]
        found = [text for cell in cells for text in cell]
        values = _values(name, spec, found, (known_orders or {}).get(name), locale, result)
        for record, cell in zip(result.records, cells, strict=True):
            typed = [values[text] if spec.type else _untyped(text) for text in cell]
            record[name] = typed if spec.many else next(iter(typed), None)
        unread = [text for text in found if values[text] is None]
        if unread and not any(f"`{name}`" in problem for problem in result.problems):
            fatal = spec.required or 2 * len(unread) > len(found)
            (result.problems if fatal else result.notes).append(
                f"{len(unread)} of {len(found)} values of `{name}` cannot be read as a "
                f'{spec.type}, such as "{unread[0][:60]}".'
            )
    return result


def _texts(cell: str | list[str] | None, spec: Field) -> list[str]:
    if isinstance(cell, list):
        return cell
    return members_of(cell) if spec.many or not cell else [cell]


def _untyped(text: str) -> Single:
    return text.value if isinstance(text, Scalar) else text


def _values(
    name: str,
    spec: Field,
    found: list[str],
    known: DateOrder | None,
    locale: Locale,
    result: Conversion,
) -> Mapping[str, Single]:
    """The value of each text."""
    texts = list(dict.fromkeys(found))
    if spec.type is None:
        return {text: text for text in texts}
    if spec.type in ("number", "price"):
        return _numbers(name, spec, texts, result)
    if spec.type == "date":
        days = _dates(name, spec, texts, known, locale, result)
        return {text: day.isoformat() if day else None for text, day in days.items()}
    parts = {text: times.split(text, locale.timezone) for text in texts}
    day_texts = list(dict.fromkeys(part.day for part in parts.values() if part))
    days = _dates(name, spec, day_texts, known, locale, result)
    return {
        text: part.on(day) if part and (day := days[part.day]) else None
        for text, part in parts.items()
    }


def _dates(
    name: str,
    spec: Field,
    texts: list[str],
    known: DateOrder | None,
    locale: Locale,
    result: Conversion,
) -> dict[str, date | None]:
    proven = dates.proven_order(texts)
    allowed = [orders for orders in map(dates.orders_allowed, texts) if orders]
    order = spec.date_order or proven or (known if all(known in a for a in allowed) else None)
    if order:
        result.date_orders[name] = order
    locale = dates.with_proven_language(locale, texts)
    values: dict[str, date | None] = {}
    doubt = None
    for text in texts:
        found = dates.readings(text, locale)
        if None in found or order in found:
            meant = {found[None if None in found else order]}
        elif order and found:
            meant = set()
            doubt = doubt or f'`{name}` has "{text[:60]}", which is no date in the order {order}.'
        else:
            meant = {day for assumed, day in found.items() if assumed != "YMD"}
        if len(meant) > 1:
            doubt = doubt or f'`{name}` has "{text[:60]}", where day and month could be either way.'
        values[text] = meant.pop() if len(meant) == 1 else None
    if doubt:
        result.problems.append(f'{doubt} Set the field\'s `date_order` to "DMY", "MDY" or "YMD".')
    return values


def _numbers(name: str, spec: Field, texts: list[str], result: Conversion) -> dict[str, Single]:
    price = spec.type == "price"
    typed: dict[str, Single] = {
        text: text.value for text in texts if isinstance(text, Scalar) and text[-1].isdigit()
    }
    texts = [text for text in texts if text not in typed]
    decimal = spec.decimal or numbers.proven_decimal(texts, price=price)
    unclear = [] if decimal else [text for text in texts if numbers.is_ambiguous(text, price=price)]
    if unclear:
        result.problems.append(
            f'`{name}` has "{unclear[0][:60]}", where the dot could mark decimals or thousands. '
            'Set the field\'s `decimal` to "." or ",".'
        )
    read = {text: numbers.read_number(text, decimal, price=price) for text in texts}
    counts = numbers.bracketed_counts(texts)
    if grouped := [text for text in texts if counts and text not in counts and read[text]]:
        result.problems.append(
            f'`{name}` has "{grouped[0][:60]}" and "{counts[0]}", where the brackets could mark a '
            "count or a loss. Take them off with `replace`, or turn the first into a minus."
        )
    read |= {text: numbers.read_number(text.strip("()"), decimal) for text in counts}
    return {**typed, **read, **dict.fromkeys(unclear)}
