"""How verified rows become the baseline."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from sentinel.detect.comparison import Comparison
from sentinel.detect.movement import next_movement
from sentinel.detect.rules.records import rest_of
from sentinel.detect.value_types import kind_of
from sentinel.extract import Document
from sentinel.extract.extraction import Extraction
from sentinel.model import Baseline, Context, Row, Wrapper
from sentinel.sampling import evenly

MOST_ROWS = 400
MOST_REFERENCE_ROWS = 100
FORMATIVE_CHECKS = 5
REMEMBERED_COUNTS = 12
REMEMBERED_LAYOUTS = 256
REMEMBERED_CONTEXTS = 11
"""The current wrapper's, and one for each earlier version."""


def start_baseline(found: Extraction, past: Comparison | None = None) -> Baseline:
    """For rows that a person vouches for or a repair found: they define what is good from now."""
    before = past.baseline if past else None
    others = [each for each in before.contexts if not each.is_for(found.wrapper)] if before else []
    layouts = [each for each in before.layouts if each not in found.layout] if before else []
    return Baseline(
        wrapper=found.wrapper,
        rows=tuple(evenly(found.rows, MOST_ROWS)),
        reference=tuple(evenly(found.rows, MOST_REFERENCE_ROWS)),
        counts=(len(found.rows),),
        layouts=(*layouts, *sorted(found.layout))[-REMEMBERED_LAYOUTS:],
        page_count=len(found.pages),
        date_orders=found.conversion.date_orders,
        contexts=(_with_intent(found.context, past), *others)[:REMEMBERED_CONTEXTS],
        movement=next_movement(past) if past else {},
    )


def extend_baseline(found: Extraction, past: Comparison | None) -> Baseline:
    """For rows that passed verification. A source's first ones start its baseline."""
    started = start_baseline(found, past)
    if past is None:
        return started
    before = past.baseline
    reference = list(before.reference)
    if len(before.counts) < FORMATIVE_CHECKS:
        room = MOST_REFERENCE_ROWS - len(reference)
        fresh = [row for row in started.reference if row not in reference]
        reference += list(_unspoilt(fresh, reference))[:room]
    counts = (*before.counts, len(found.rows))[-REMEMBERED_COUNTS:]
    return replace(started, reference=tuple(reference), counts=counts, undone=before.undone)


def is_outdated(baseline: Baseline, wrapper: Wrapper | None) -> bool:
    """Whether it is of store format 1, or the fields or their types have since been edited."""
    old = baseline.wrapper.fields
    fields = wrapper.fields.items() if wrapper else ()
    is_unread = not (baseline.contexts and baseline.layouts)
    return is_unread or any(n in old and old[n].type != f.type for n, f in fields)


def read_again(baseline: Baseline, wrapper: Wrapper | None, good_page: Document) -> Baseline:
    """The baseline as the good page reads now, so that a corrected reading is no alarm."""
    found = Extraction(baseline.wrapper.with_rules_of(wrapper), [good_page])
    baseline = replace(
        baseline,
        wrapper=found.wrapper,
        contexts=(found.context, *baseline.contexts[1:]),
        layouts=(*baseline.layouts, *sorted(found.layout))[-REMEMBERED_LAYOUTS:]
        if baseline.contexts
        else tuple(sorted(found.layout)),
    )
    rows = tuple(evenly(found.rows, MOST_ROWS))
    # The baseline of several pages has the first one's rows, or a sample that starts with them.
    whole = len(baseline.rows) == baseline.counts[-1]
    same = all(row in baseline.rows for row in (rows if whole else rows[:1]))
    if same or not rows:
        return baseline
    counts = (len(found.rows),) if baseline.page_count == 1 else baseline.counts
    reference = tuple(evenly(rows, MOST_REFERENCE_ROWS))
    return replace(baseline, rows=rows, reference=reference, counts=counts)


def _with_intent(context: Context, past: Comparison | None) -> Context:
    """A struck-out value that was once published was wanted, so the next sale is no alarm."""
    if not (past and past.proven):
        return context
    fields = {
        name: replace(
            new, struck=new.struck or old.struck, rival_price=new.rival_price or old.rival_price
        )
        for name, new in context.fields.items()
        if (old := past.before.fields[name])
    }
    return replace(context, fields=fields)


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
