"""Rows to records: typed fields get values that do not depend on the page's format."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from sentinel.extract.values import dates, numbers
from sentinel.model import DateOrder, Field, Record, Row, Scalar, Value, Wrapper


@dataclass
class Conversion:
    """Rows as typed records, with the problems found on the way."""

    records: list[Record]
    problems: list[str] = field(default_factory=list)
    """Why the records must not be published."""
    notes: list[str] = field(default_factory=list)
    date_orders: dict[str, DateOrder] = field(default_factory=dict)


def convert(
    rows: Sequence[Row], wrapper: Wrapper, known_orders: Mapping[str, DateOrder] | None = None
) -> Conversion:
    """`known_orders` is what earlier pages in the same layout proved about day and month."""
    result = Conversion([dict(row) for row in rows])
    for name, spec in wrapper.fields.items():
        if spec.type is None:
            for record in result.records if wrapper.format.is_data else ():
                if isinstance(text := record[name], Scalar):
                    record[name] = text.value
            continue
        texts = list(dict.fromkeys(text for row in rows if (text := row[name])))
        if spec.type == "date":
            values = _dates(name, spec, texts, (known_orders or {}).get(name), result)
        else:
            values = _numbers(name, spec, texts, result)
        for record, row in zip(result.records, rows, strict=True):
            record[name] = values.get(row[name] or "")
        unread = [text for row in rows if (text := row[name]) and values[text] is None]
        if unread and not any(f"`{name}`" in problem for problem in result.problems):
            filled = sum(bool(row[name]) for row in rows)
            fatal = spec.required or 2 * len(unread) > filled
            (result.problems if fatal else result.notes).append(
                f"{len(unread)} of {filled} values of `{name}` cannot be read as a {spec.type}, "
                f'such as "{unread[0][:60]}".'
            )
    return result


def _dates(
    name: str, spec: Field, texts: list[str], known: DateOrder | None, result: Conversion
) -> dict[str, Value]:
    proven = dates.proven_order(texts)
    allowed = [orders for orders in map(dates.orders_allowed, texts) if orders]
    order = spec.date_order or proven or (known if all(known in a for a in allowed) else None)
    if order:
        result.date_orders[name] = order
    values: dict[str, Value] = {}
    doubt = None
    for text in texts:
        found = dates.readings(text)
        if None in found or order in found:
            meant = {found[None if None in found else order]}
        elif order and found:
            meant = set()
            doubt = doubt or f'`{name}` has "{text[:60]}", which is no date in the order {order}.'
        else:
            meant = {day for assumed, day in found.items() if assumed != "YMD"}
        if len(meant) > 1:
            doubt = doubt or f'`{name}` has "{text[:60]}", where day and month could be either way.'
        values[text] = meant.pop().isoformat() if len(meant) == 1 else None
    if doubt:
        result.problems.append(f'{doubt} Set the field\'s `date_order` to "DMY", "MDY" or "YMD".')
    return values


def _numbers(name: str, spec: Field, texts: list[str], result: Conversion) -> dict[str, Value]:
    typed: dict[str, Value] = {
        text: text.value for text in texts if isinstance(text, Scalar) and text[-1].isdigit()
    }
    texts = [text for text in texts if text not in typed]
    decimal = spec.decimal or numbers.proven_decimal(texts)
    unclear = [] if decimal else [text for text in texts if numbers.is_ambiguous(text)]
    if unclear:
        result.problems.append(
            f'`{name}` has "{unclear[0][:60]}", where the dot could mark decimals or thousands. '
            'Set the field\'s `decimal` to "." or ",".'
        )
    read = {text: numbers.read_number(text, decimal) for text in texts}
    return typed | read | dict.fromkeys(unclear)
