"""How verified rows become the baseline."""

from collections.abc import Iterator, Sequence

from sentinel.detect.rules.fields import rest_of
from sentinel.detect.value_types import kind_of
from sentinel.extract.extraction import Extraction
from sentinel.model import Baseline, Row
from sentinel.sampling import evenly

MOST_ROWS = 400
MOST_REFERENCE_ROWS = 100
FORMATIVE_CHECKS = 5
REMEMBERED_COUNTS = 12
REMEMBERED_LAYOUTS = 16


def start_baseline(found: Extraction, before: Baseline | None = None) -> Baseline:
    """For rows that a person vouches for or a repair found: they define what is good from now."""
    return Baseline(
        wrapper=found.wrapper,
        rows=tuple(evenly(found.rows, MOST_ROWS)),
        reference=tuple(evenly(found.rows, MOST_REFERENCE_ROWS)),
        counts=(len(found.rows),),
        layouts=_with_layout(found, before),
        page_count=len(found.pages),
        date_orders=found.conversion.date_orders,
    )


def extend_baseline(found: Extraction, before: Baseline | None) -> Baseline:
    """For rows that passed verification. A source's first ones start its baseline."""
    if before is None:
        return start_baseline(found)
    reference = list(before.reference)
    if len(before.counts) < FORMATIVE_CHECKS:
        room = MOST_REFERENCE_ROWS - len(reference)
        fresh = [row for row in evenly(found.rows, MOST_REFERENCE_ROWS) if row not in reference]
        reference += list(_unspoilt(fresh, reference))[:room]
    return Baseline(
        wrapper=found.wrapper,
        rows=tuple(evenly(found.rows, MOST_ROWS)),
        reference=tuple(reference),
        counts=(*before.counts, len(found.rows))[-REMEMBERED_COUNTS:],
        layouts=_with_layout(found, before),
        page_count=len(found.pages),
        date_orders=found.conversion.date_orders,
    )


def _unspoilt(rows: Sequence[Row], reference: Sequence[Row]) -> Iterator[Row]:
    """Without known records in which one value has gone blank or become another kind."""

    def kind(value: str | None) -> str | None:
        return kind_of(value) if value else None

    kinds = {
        (name, rest_of(row, name)): kind(value)
        for row in reference
        for name, value in row.items()
        if value and len(row) > 1
    }
    for row in rows:
        if all(kinds.get((n, rest_of(row, n)), kind(v)) == kind(v) for n, v in row.items()):
            yield row


def _with_layout(found: Extraction, before: Baseline | None) -> tuple[str, ...]:
    others = [layout for layout in before.layouts if layout != found.layout] if before else []
    return (*others, found.layout)[-REMEMBERED_LAYOUTS:]
