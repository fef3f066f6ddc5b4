"""The verdict on one extraction."""

from collections.abc import Iterable, Iterator, Sequence

from sentinel.detect.field_profile import Profile
from sentinel.detect.rules.fields import (
    broken,
    doubtful,
    field_signals,
    loss_signals,
    quote,
    row_signals,
    swap_signals,
)
from sentinel.extract.extraction import Extraction
from sentinel.model import Baseline, Frame, Health, Policy, Row, Verdict
from sentinel.sampling import evenly


def verify(found: Extraction, baseline: Baseline | None, policy: Policy, frame: Frame) -> Verdict:
    """With no baseline, only the rules that the user has set apply."""
    if not found.rows:
        return broken(found.why_empty())
    signals = list(_rule_signals(found, policy))
    if baseline and baseline.rows:
        signals += _baseline_signals(found, baseline, frame)
    return _worst(signals)


def _worst(signals: Sequence[Verdict]) -> Verdict:
    ordered = sorted(signals, key=lambda signal: signal.health is not Health.BROKEN)
    health = ordered[0].health if ordered else Health.HEALTHY
    return Verdict(health, tuple(reason for signal in ordered for reason in signal.reasons))


def _rule_signals(found: Extraction, policy: Policy) -> Iterator[Verdict]:
    rows = found.rows
    if len(rows) < policy.min_records:
        yield broken(f"Found {len(rows)} records, and `min_records` is {policy.min_records}.")
    for name, spec in found.wrapper.fields.items():
        if spec.required and (missing := sum(not row[name] for row in rows)):
            yield broken(f"`{name}` is required, and {missing} of {len(rows)} records lack it.")
    for number, page_rows in enumerate(found.pages, 1):
        if not page_rows:
            yield broken(f"Page {number} of {len(found.pages)} has no records.")
    yield from map(broken, found.conversion.problems)
    if signs := {sign for document in found.documents for sign in document.garbled}:
        values = (value for row in rows for value in row.values())
        if garbled := next((value for value in values if value and signs & set(value)), None):
            yield broken(
                f"The page's bytes do not fit its encoding: {quote(garbled)}. "
                "Set the source's `encoding`."
            )


def _baseline_signals(found: Extraction, baseline: Baseline, frame: Frame) -> Iterator[Verdict]:
    names = found.wrapper.fields
    new = {name: Profile(found.rows, name) for name in names}
    last = {name: Profile(baseline.rows, name) for name in names}
    reference = {name: Profile(baseline.reference, name) for name in names}
    yield from row_signals(found.rows, baseline, frame)
    for name in names:
        yield from field_signals(name, new[name], reference[name], last[name])
    full = (name for name in names if reference[name].fill == 1)
    yield from loss_signals(found.rows, baseline.reference, full)
    yield from swap_signals(new, last)
    yield from _later_page_signals(found)
    if found.layout not in baseline.layouts:
        yield doubtful("The markup around the data has changed.")
    elif len(found.rows) < baseline.counts[-1] and _dropped_but_shown(found, baseline.rows):
        yield doubtful("Records that are no longer extracted are still on the page.")


def _later_page_signals(found: Extraction) -> Iterator[Verdict]:
    """One page in another layout would be lost in the average over all pages."""
    first, *later = found.pages
    for name in found.wrapper.fields if later else ():
        usual = Profile(first, name)
        for number, rows in enumerate(later, 2):
            signals = (
                field_signals(name, Profile(rows, name), usual, usual) if len(rows) > 2 else ()
            )
            for signal in signals:
                if signal.health is Health.BROKEN:
                    yield broken(f"On page {number}: {signal.reasons[0]}")


def _dropped_but_shown(found: Extraction, old_rows: Iterable[Row]) -> bool:
    values = {value for row in found.rows for value in row.values()}
    dropped = [v for row in old_rows for v in row.values() if v and len(v) > 7 and v not in values]
    text = found.documents[0].rough_text if dropped else ""
    return any(value in text for value in evenly(dropped, 12))
