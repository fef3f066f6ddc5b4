"""Wrappers and baselines with only some of their fields, as an edit leaves them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from sentinel.model import Baseline, Row, Wrapper


def part_of_wrapper(wrapper: Wrapper, names: Mapping[str, str]) -> Wrapper:
    """`names` leads from the name that a field is to have to the one that it has."""
    return replace(wrapper, fields={name: wrapper.fields[was] for name, was in names.items()})


def part_of_baseline(baseline: Baseline, names: Mapping[str, str]) -> Baseline | None:
    """What is known of these fields alone. None if that is nothing to verify records by."""
    wrapper, rows = part_of_wrapper(baseline.wrapper, names), _part_of_rows(baseline.rows, names)
    if wrapper == baseline.wrapper:
        return baseline
    if not rows or not (wrapper.one_record or any(f.is_own for f in wrapper.fields.values())):
        return None
    contexts = (
        replace(
            each,
            wrapper=part_of_wrapper(each.wrapper, names),
            fields={name: each.fields[was] for name, was in names.items()},
        )
        for each in baseline.contexts
    )
    share = len(rows) / len(baseline.rows)
    return replace(
        baseline,
        wrapper=wrapper,
        rows=rows,
        reference=_part_of_rows(baseline.reference, names) or rows,
        # An item with none of these fields is no longer a record.
        counts=tuple(max(1, round(count * share)) for count in baseline.counts),
        # They are hashed with the selectors, so the good page must be read again.
        layouts=(),
        date_orders={
            n: order for n, was in names.items() if (order := baseline.date_orders.get(was))
        },
        contexts=tuple(contexts),
        undone=tuple({n: each.get(was) for n, was in names.items()} for each in baseline.undone),
    )


def _part_of_rows(rows: Sequence[Row], names: Mapping[str, str]) -> tuple[Row, ...]:
    parts = ({name: row.get(was) for name, was in names.items()} for row in rows)
    return tuple(row for row in parts if any(row.values()))
